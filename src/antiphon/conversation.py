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
LINK_SLOTS = "pair", "tells_fact", "refers_to"  # slots that tie turns together, and are never said
ARRAYS = "codes", "active", "scored", "ear", "units"  # a channel's fields that have a row a frame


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

    def moved(self, seconds: float) -> Turn:
        words = tuple(Word(w.text, w.start + seconds, w.end + seconds) for w in self.words)
        return replace(self, start=self.start + seconds, end=self.end + seconds, words=words)

    def saying(self, words: tuple[Word, ...]) -> Turn:
        return replace(self, words=words, text=" ".join(word.text for word in words))

    def until(self, end: float) -> Turn:
        """The turn cut off at `end`, with the words that had begun."""
        words = tuple(replace(w, end=min(w.end, end)) for w in self.words if w.start < end)
        return replace(self.saying(words) if self.words else self, end=min(self.end, end))


@dataclass(frozen=True)
class Channel:
    """One side. Swapping a channel swaps its codes and its ear features together."""

    speaker: str
    codes: NDArray[np.int16]  # [frames, 8]
    active: NDArray[np.bool_]  # [frames]: someone is speaking
    scored: NDArray[np.bool_]  # [frames]: counts in a loss
    turns: tuple[Turn, ...] = ()
    ear: NDArray[np.float16] | None = None  # [frames, 256]
    units: NDArray[np.int16] | None = None  # [frames]: clustered HuBERT states, to train an ear

    @classmethod
    def of(
        cls,
        speaker: str,
        codes: NDArray[np.integer],
        turns: tuple[Turn, ...] = (),
        ear: NDArray[np.floating] | None = None,
    ) -> Channel:
        """A channel that is active during its turns and scored throughout."""
        active = np.zeros(len(codes), bool)
        for turn in turns:
            active[turn.frames] |= turn.kind != "echo"
        features = None if ear is None else ear.astype(np.float16, copy=False)
        return cls(speaker, codes.astype(np.int16), active, np.ones_like(active), turns, features)

    def cut(self, start: int, stop: int) -> Channel:
        """These frames, with the turns that touch them. Times count from the first frame."""
        arrays = {name: getattr(self, name) for name in ARRAYS}
        kept = {name: array[start:stop] for name, array in arrays.items() if array is not None}
        begins, ends = start / FRAME_RATE, stop / FRAME_RATE
        turns = [
            turn.moved(-begins) for turn in self.turns if turn.end > begins and turn.start < ends
        ]
        return replace(self, turns=tuple(turns), **kept)


@dataclass(frozen=True)
class Conversation:
    id: str
    language: str
    codec: str  # the fingerprint of the weights that encoded it
    agent: Channel
    user: Channel
    notes: tuple[str, ...] = ()  # what looked wrong in its recording

    @property
    def frames(self) -> int:
        return len(self.agent.codes)

    @property
    def seconds(self) -> float:
        return self.frames / FRAME_RATE

    @property
    def pair(self) -> str:
        """The minimal pair of which it is one side, if any."""
        return next((turn.slots["pair"] for turn in self.user.turns if "pair" in turn.slots), "")

    @property
    def channels(self) -> dict[Role, Channel]:
        return {"agent": self.agent, "user": self.user}

    def cut(self, start: int, stop: int) -> Conversation:
        return replace(self, agent=self.agent.cut(start, stop), user=self.user.cut(start, stop))
