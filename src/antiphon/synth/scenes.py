"""User clips, encoded once for splicing.

Mimi remembers ten seconds, so a clip is not encoded alone. A scene is a few clips in one room,
with silence between them, and is stored as a conversation in which only the user speaks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from antiphon.audio import FRAME, RATE, Samples, frames_in
from antiphon.codec.constants import SILENCE
from antiphon.codec.mimi import Mimi
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.corpus.shard import write_shard
from antiphon.files import cache_folder, digest, seed_of
from antiphon.synth.acoustics import Setting, at_level, draw_pitch, shift_pitch
from antiphon.synth.clips import Clip

RECIPE_VERSION = 1  # of the acoustics and layout here: raise it to retire cached scenes
TAIL_FRAMES = 6  # of silence after each clip, at the least
ROOM_TONE_FRAMES = 12  # at the end of each scene, after the last clip's tail
EMPTY_ROOM_SECONDS = 24

Line = tuple[Clip, Turn]  # the turn carries the labels; a scene gives it its times


@dataclass(frozen=True)
class SceneSet:
    """The unit of caching: scenes that hold these lines once each, and some empty rooms."""

    lines: tuple[Line, ...]
    empty_rooms: int
    seed: int

    def path(self, codec: str) -> Path:
        return cache_folder("scenes") / f"{digest(RECIPE_VERSION, codec, self)}.parquet"

    def encode(self) -> None:
        mimi = _mimi()
        write_shard(self.path(mimi.fingerprint), self._scenes(mimi))

    def _scenes(self, mimi: Mimi) -> Iterator[Conversation]:
        random = np.random.default_rng(seed_of(self.seed))
        waiting = [self.lines[index] for index in random.permutation(len(self.lines))]
        groups: list[list[Line]] = [[] for _ in range(self.empty_rooms)]
        while waiting:
            count = random.integers(2, 9)
            groups.append(waiting[:count])
            del waiting[:count]
        for index, lines in enumerate(groups):
            samples, turns = stage(lines, random)
            codes, features = mimi.analyse([samples])[0]
            yield Conversation(
                id=digest(self.seed, index),
                language=lines[0][0].language if lines else "",
                codec=mimi.fingerprint,
                agent=Channel.of("", np.tile(SILENCE, (len(codes), 1))),
                user=Channel.of("", codes, turns, features),
            )


@cache
def _mimi() -> Mimi:
    return Mimi.load()


def stage(lines: list[Line], random: Generator) -> tuple[Samples, tuple[Turn, ...]]:
    """Play the lines one after another in a random room."""
    setting = Setting.draw(random)
    if not lines:
        # With no speech to hide it, noise may be as loud as speech is elsewhere.
        empty = replace(setting, snr=None if random.random() < 0.15 else random.uniform(0, 35))
        return empty.record(np.zeros(EMPTY_ROOM_SECONDS * RATE, np.float32), [], random), ()
    # A file may begin on the first word; a call may begin with a long wait.
    longest_wait = random.choice([0.08, 1.2, 8.0], p=[0.35, 0.58, 0.07])
    cursor = int(random.uniform(0, longest_wait) * RATE)
    pieces, spans, turns = [], [], []
    for clip, turn in lines:
        pitch = 1.0 if turn.kind == "echo" else draw_pitch(random)
        level = random.uniform(-25, -5) if turn.kind == "echo" else random.uniform(-3, 3)
        pieces.append(at_level(shift_pitch(clip.samples(), pitch), level))
        spans.append((cursor, cursor + len(pieces[-1])))
        turns.append(replace(turn, start=cursor / RATE, end=spans[-1][1] / RATE))
        cursor = spans[-1][1] + int((TAIL_FRAMES + random.uniform(2, 4)) * FRAME)
    frames = frames_in(spans[-1][1]) + TAIL_FRAMES + ROOM_TONE_FRAMES
    dry = np.zeros(frames * FRAME, np.float32)
    for piece, (start, end) in zip(pieces, spans, strict=True):
        dry[start:end] = piece
    return setting.record(dry, spans, random), tuple(turns)
