"""Every encoded frame of a bank's scenes, indexed by clip and by word."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME, RATE
from antiphon.conversation import Conversation
from antiphon.synth.scenes import ROOM_TONE_FRAMES, TAIL_FRAMES
from antiphon.synth.segmentation import segment
from antiphon.text.words import words_of

RUN_ON = 0.7  # the chance of staying with a clip whose next word is the one wanted


@dataclass(frozen=True)
class Take:
    """Something said. All its numbers but the last two are rows of the pool."""

    text: str
    spans: tuple[Sequence[int], ...]  # of each word, or of all if the words are not yet placed
    lead: range  # the silence before it
    tail: range
    room_tone: int  # where the same room's silence begins
    phase: int  # samples of its first frame before the first word
    spare: int  # samples of its last frame after the last word

    @property
    def words(self) -> tuple[str, ...]:
        return words_of(self.text)

    @property
    def speech(self) -> list[int]:
        return [row for span in self.spans for row in span]

    @property
    def length(self) -> int:
        return sum(map(len, self.spans)) * FRAME - self.phase - self.spare


Occurrence = tuple[Take, int]  # of a word: where it is said, and its place there


class Pool:
    def __init__(self, scenes: Sequence[Conversation]) -> None:
        self.codec = scenes[0].codec
        self.codes = np.concatenate([scene.user.codes for scene in scenes])
        self.ear = np.concatenate([s.user.ear for s in scenes if s.user.ear is not None])
        self.empty_rooms: list[NDArray[np.int64]] = []
        self.echoes: dict[str, list[Take]] = defaultdict(list)  # by the answer's text
        self.murmurs: list[Take] = []
        asked: list[tuple[str, Take]] = []
        offset = 0
        for scene in scenes:
            if not scene.user.turns:
                self.empty_rooms.append(np.arange(offset, offset + scene.frames))
            lead, room_tone = offset, offset + scene.frames - ROOM_TONE_FRAMES
            for turn in scene.user.turns:
                rows = range(offset + turn.frames.start, offset + turn.frames.stop)
                around = range(lead, rows.start), range(rows.stop, rows.stop + TAIL_FRAMES)
                ends = round(turn.start * RATE) % FRAME, -round(turn.end * RATE) % FRAME
                take, lead = Take(turn.text, (rows,), *around, room_tone, *ends), around[1].stop
                if turn.kind in ("question", "speech"):
                    asked.append((turn.question, take))
                else:
                    (self.echoes[turn.text] if turn.kind == "echo" else self.murmurs).append(take)
            offset += scene.frames

        self.takes: dict[str, list[Take]] = defaultdict(list)  # by question; "" for word lists
        bounds = segment([self.ear[t.speech] for _, t in asked], [t.words for _, t in asked])
        for (question, take), starts in zip(asked, bounds, strict=True):
            spans = tuple(take.spans[0][start:stop] for start, stop in pairwise(starts))
            self.takes[question].append(replace(take, spans=spans or take.spans))

    @cached_property
    def occurrences(self) -> dict[tuple[str, bool], list[Occurrence]]:
        """By word, and by whether it ends its clip: the voice falls and slows only there."""
        found = defaultdict(list)
        for take in (take for takes in self.takes.values() for take in takes):
            for place, word in enumerate(take.words):
                if take.spans[place]:
                    found[word, place == len(take.spans) - 1].append((take, place))
        return dict(found)

    def has(self, word: str) -> bool:
        return (word, False) in self.occurrences or (word, True) in self.occurrences

    def assemble(self, words: Sequence[str], chance: random.Random) -> Take:
        """A sentence that nobody said, from runs of words that many voices did."""
        picked: list[Occurrence] = []
        for index, word in enumerate(words):
            last = index == len(words) - 1
            if picked and chance.random() < RUN_ON:
                take, place = picked[-1][0], picked[-1][1] + 1
                if take.words[place : place + 1] == (word,) and last == (
                    place == len(take.spans) - 1
                ):
                    picked.append((take, place))
                    continue
            found = self.occurrences.get((word, last)) or self.occurrences[word, not last]
            picked.append(chance.choice(found))
        first, spans = picked[0][0], tuple(take.spans[place] for take, place in picked)
        phase = min(first.phase, max(sum(map(len, spans)) * FRAME - picked[-1][0].spare - 1, 0))
        return replace(
            picked[-1][0], text=" ".join(words), spans=spans, lead=first.lead, phase=phase
        )
