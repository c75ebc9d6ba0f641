"""The one record: two channels of frames, with turns and words timed in seconds."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME_RATE

Role = Literal["agent", "user"]
# `echo` is the agent's own voice heard on the user's channel; `speech` is any other talk.
Kind = Literal["question", "answer", "backchannel", "interruption", "echo", "speech"]


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Turn:
    kind: Kind
    start: float
    end: float
    text: str = ""
    words: tuple[Word, ...] = ()
    question: str = ""
    phrasing: str = ""
    concept: str = ""
    slots: dict[str, str] = field(default_factory=dict)

    @property
    def frames(self) -> slice:
        """Every frame that the turn touches."""
        first = math.floor(self.start * FRAME_RATE + 1e-6)
        return slice(max(first, 0), max(math.ceil(self.end * FRAME_RATE - 1e-6), 0))

    def moved(self, seconds: float) -> "Turn":
        words = tuple(Word(w.text, w.start + seconds, w.end + seconds) for w in self.words)
        return replace(self, start=self.start + seconds, end=self.end + seconds, words=words)

    def until(self, end: float) -> "Turn":
        """The turn cut off at `end`, with the words that had begun."""
        words = tuple(replace(w, end=min(w.end, end)) for w in self.words if w.start < end)
        return replace(self, end=min(self.end, end), words=words)


@dataclass(frozen=True)
class Channel:
    """One side. Swapping a channel swaps its codes and its ear features together."""

    speaker: str
    codes: NDArray[np.int16]  # [frames, 8]
    active: NDArray[np.bool_]  # [frames]: someone is speaking
    scored: NDArray[np.bool_]  # [frames]: counts in a loss
    turns: tuple[Turn, ...] = ()
    ear: NDArray[np.float16] | None = None  # [frames, 256]

    @classmethod
    def of(
        cls,
        speaker: str,
        codes: NDArray[np.integer],
        turns: tuple[Turn, ...] = (),
        ear: NDArray[np.floating] | None = None,
    ) -> "Channel":
        """A channel that is active during its turns and scored throughout."""
        active = np.zeros(len(codes), bool)
        for turn in turns:
            active[turn.frames] |= turn.kind != "echo"
        features = None if ear is None else ear.astype(np.float16, copy=False)
        return cls(speaker, codes.astype(np.int16), active, np.ones_like(active), turns, features)


@dataclass(frozen=True)
class Conversation:
    id: str
    language: str
    codec: str  # the fingerprint of the weights that encoded it
    agent: Channel
    user: Channel

    @property
    def frames(self) -> int:
        return len(self.agent.codes)

    @property
    def seconds(self) -> float:
        return self.frames / FRAME_RATE
