"""Conversations as tensors."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from antiphon.codec.constants import FEATURES
from antiphon.conversation import Conversation
from antiphon.errors import CorpusError
from antiphon.text.placement import TextStream


@dataclass(frozen=True)
class Batch:
    """Tensors are [batch, frames, ...], made on first use. Short rows end in unscored zeros."""

    conversations: Sequence[Conversation]
    device: torch.device | None = None
    _derived: dict[Hashable, Tensor] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.conversations)

    def __getitem__(self, rows: slice) -> Batch:
        return Batch(self.conversations[rows], self.device)

    def stack(self, rows: Sequence[NDArray[Any]], fill: int = 0) -> Tensor:
        """Any array for each conversation, padded to the longest."""
        stacked = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), fill, rows[0].dtype)
        for target, row in zip(stacked, rows, strict=True):
            target[: len(row)] = row
        return torch.as_tensor(stacked, device=self.device)

    @cached_property
    def agent(self) -> Tensor:
        return self.stack([c.agent.codes for c in self.conversations]).long()

    @cached_property
    def user(self) -> Tensor:
        return self.stack([c.user.codes for c in self.conversations]).long()

    @cached_property
    def active(self) -> Tensor:
        """[batch, frames, 2]: agent, user"""
        sides = [np.stack([c.agent.active, c.user.active], 1) for c in self.conversations]
        return self.stack(sides)

    @cached_property
    def scored(self) -> Tensor:
        return self.stack([c.agent.scored for c in self.conversations])

    @cached_property
    def user_scored(self) -> Tensor:
        return self.stack([c.user.scored for c in self.conversations])

    def once(self, key: Hashable, make: Callable[[], Tensor]) -> Tensor:
        """For what both a loss and its weights need."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    def text(self, stream: TextStream) -> Tensor:
        """The agent's text tokens."""
        rows = (stream.tokens(c.agent) for c in self.conversations)
        return self.once(stream, lambda: self.stack([*rows], stream.pad))

    def features(self, needed: bool = True) -> Tensor:
        """The user's ear features; without frames for a model that does not read them."""
        if not needed:
            return torch.zeros(len(self), 0, FEATURES, device=self.device)
        rows = [c.user.ear for c in self.conversations if c.user.ear is not None]
        if len(rows) < len(self):
            raise CorpusError("this model reads ear features; make the corpus with --ear-features")
        return self.stack(rows).float()

    def openings(self, frames: int) -> Tensor:
        """True in the first frames of each of the agent's turns."""
        rows = [np.zeros(c.frames, bool) for c in self.conversations]
        for row, conversation in zip(rows, self.conversations, strict=True):
            for turn in conversation.agent.turns:
                if turn.start >= 0:
                    row[turn.frames][:frames] = True
        return self.stack(rows)
