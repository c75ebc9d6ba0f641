"""Ways to replace what the model hears, while its own speech stays as it is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME_RATE
from antiphon.bench.samples import strangers
from antiphon.bench.subject import Subject, spliced
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.text.words import words_of

OTHER, SILENCE, TIMED = "other conversation", "silence", "timed swap"
SAME_VOICE, SAME_WORDS, PAUSES = "same voice", "same words", "silent pauses"
SWAPS = OTHER, SILENCE, TIMED, SAME_VOICE, SAME_WORDS, PAUSES
WHY_NOT = {
    SAME_VOICE: "no user has two different turns of about the same length",
    SAME_WORDS: "no two users say the same words in a turn",
}
MAX_STRETCH = 1.5  # of a turn that stands in for another
OPENING_FRAMES, OPENING_PAUSE = 25, 0.5  # a turn's first 2 s, after this many seconds of silence

Mask = NDArray[np.bool_]


class Swapped(NamedTuple):
    conversation: Conversation
    counted: Mask  # the frames that follow a turn which was replaced


class _Said(NamedTuple):
    channel: Channel
    rows: NDArray[np.int64]
    voice: str
    words: tuple[str, ...]


class Partners:
    def __init__(self, subject: Subject, dialogues: Sequence[Conversation], seed: int) -> None:
        self.subject, self.dialogues = subject, dialogues
        self.donors = strangers([c.user.speaker for c in dialogues], seed)
        self._said = [_said_in(conversation) for conversation in dialogues]
        self._by_voice: dict[str, list[_Said]] = defaultdict(list)
        self._by_words: dict[tuple[str, ...], list[_Said]] = defaultdict(list)
        for said in (said for turns in self._said for said in turns):
            self._by_voice[said.voice].append(said)
            self._by_words[said.words].append(said)

    def swap(self, index: int, kind: str) -> Swapped:
        own = self.dialogues[index]
        if kind in (SAME_VOICE, SAME_WORDS):
            user, counted = self._turn_by_turn(index, kind)
            return Swapped(replace(own, user=user), counted)
        donor, frames = self.dialogues[self.donors[index]].user, np.arange(own.frames)
        if kind == OTHER:
            user = spliced(own.user, frames, donor, frames % len(donor.codes))
        elif kind == TIMED:
            frames = frames[own.user.active]
            rows = np.resize(np.flatnonzero(donor.active), len(frames))
            user = spliced(own.user, frames, donor, rows)
        else:
            frames = frames[~own.user.active] if kind == PAUSES else frames
            user = spliced(own.user, frames, self.subject.silence(own.frames), frames)
        return Swapped(replace(own, user=user), np.ones(own.frames, bool))

    def _turn_by_turn(self, index: int, kind: str) -> tuple[Channel, Mask]:
        """Each turn gives way to the nearest in length, with frames repeated or dropped to fit."""
        user = self.dialogues[index].user
        counted = np.zeros(len(user.codes), bool)
        for said in self._said[index]:
            if kind == SAME_VOICE:
                pool = self._by_voice[said.voice]
                pool = [s for s in pool if s is not said and (s.words != said.words or not s.words)]
            else:
                pool = [s for s in self._by_words[said.words] if s.voice != said.voice and s.words]
            stretches = [abs(np.log(len(other.rows) / len(said.rows))) for other in pool]
            fits = bool(pool) and min(stretches) <= np.log(MAX_STRETCH)
            counted[said.rows[0] :] = fits
            if fits:
                other = pool[int(np.argmin(stretches))]
                picks = np.linspace(0, len(other.rows) - 1, len(said.rows)).round().astype(int)
                user = spliced(user, said.rows, other.channel, other.rows[picks])
        return user, counted


def _said_in(conversation: Conversation) -> list[_Said]:
    user, frames = conversation.user, np.arange(conversation.frames)
    voice = user.speaker or f"the user of {conversation.id}"
    turns = sorted((turn for turn in user.turns if turn.kind != "echo"), key=lambda t: t.start)
    texts = [re.sub(r"\[.*?\]|<.*?>", "", turn.text) for turn in turns]  # such as [noise]
    said = [
        _Said(user, frames[turn.frames], voice, words_of(text))
        for turn, text in zip(turns, texts, strict=True)
        if words_of(text) or not turn.text
    ]
    return [turn for turn in said if len(turn.rows)]


def speech_frames(conversation: Conversation) -> Mask:
    """The last frame is left out: a model with delayed codebooks cannot score it."""
    speech = conversation.agent.active & conversation.agent.scored
    speech[-1] = False
    return speech


def opening_turns(conversation: Conversation) -> list[Turn]:
    """The model's turns that follow a pause in its own channel."""
    turns, end = [], 0.0
    for turn in sorted(conversation.agent.turns, key=lambda turn: turn.start):
        if turn.start - end >= OPENING_PAUSE and turn.start * FRAME_RATE < conversation.frames - 2:
            turns.append(turn)
        end = max(end, turn.end)
    return turns


def opening_frames(conversation: Conversation, turns: Sequence[Turn]) -> Mask:
    mask = np.zeros(conversation.frames, bool)
    for turn in turns:
        mask[turn.frames.start :][:OPENING_FRAMES] = True
    return mask & speech_frames(conversation)
