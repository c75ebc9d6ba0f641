"""The renderer that mixes waveforms: a plan becomes two channels of sound, with their turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from antiphon.audio import FRAME, RATE, Samples, frames_in
from antiphon.conversation import Role, Turn, Word
from antiphon.synth.acoustics import Setting, at_level, gain, shift_pitch
from antiphon.synth.plan import Placement, Utterance

SPEECH_LEVEL = -23.0  # dB relative to full scale: the agent, and a user in no room
FADE = RATE // 100  # so that a cut does not click


@dataclass(frozen=True)
class Track:
    samples: Samples  # whole frames
    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Echo:
    """The agent's voice, from the user's loudspeaker into the user's microphone."""

    delay: int  # samples
    level: float  # dB, against the user's own speech


def utter(samples: Samples, role: Role, turn: Turn, pitch: float = 1.0) -> Utterance[Samples]:
    """A trimmed clip at unit level, for the planner. `turn` has its labels and any word times."""
    sound = at_level(samples if pitch == 1 else shift_pitch(samples, pitch), 0)
    stretch = len(sound) / len(samples)
    words = tuple(Word(w.text, w.start * stretch, w.end * stretch) for w in turn.words)
    return Utterance(sound, role, len(sound), replace(turn, words=words))


def mix(
    placements: Sequence[Placement[Samples]],
    random: Generator,
    setting: Setting | None = None,
    echo: Echo | None = None,
    tail: float = 0.8,
) -> tuple[Track, Track]:
    """The agent, who is always clean, and the user in `setting`; then `tail` seconds more."""
    last = max(placed.end for placed in placements) + (echo.delay if echo else 0)
    length = frames_in(last + round(tail * RATE)) * FRAME
    answers = [placed for placed in placements if placed.utterance.role == "agent"]
    questions = [placed for placed in placements if placed.utterance.role == "user"]
    agent, user = _lay(answers, length), _lay(questions, length)
    said, heard = [placed.turn for placed in answers], [placed.turn for placed in questions]
    if echo:
        user[echo.delay :] += agent[: length - echo.delay] * gain(echo.level)
        heard += [Turn("echo", t.start, t.end, t.text).moved(echo.delay / RATE) for t in said]
        heard.sort(key=lambda turn: turn.start)
    if setting:
        spans = [(round(turn.start * RATE), round(turn.end * RATE)) for turn in heard]
        user = setting.record(user, spans, random)
    else:
        user *= gain(SPEECH_LEVEL)
    agent *= gain(SPEECH_LEVEL)
    return Track(agent, tuple(said)), Track(user, tuple(heard))


def _lay(placements: Sequence[Placement[Samples]], length: int) -> Samples:
    track = np.zeros(length, np.float32)
    for placed in placements:
        source, offset = placed.utterance.source, placed.utterance.offset
        piece = source[offset : offset + placed.end - placed.start].copy()
        ramp = np.linspace(0, 1, min(FADE, len(piece)), dtype=np.float32)
        if offset:
            piece[: len(ramp)] *= ramp
        if offset + len(piece) < len(source):
            piece[len(piece) - len(ramp) :] *= ramp[::-1]
        track[placed.start : placed.end] += piece
    return track
