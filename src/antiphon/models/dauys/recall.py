"""Stage 0's heads: the ear predicts the next frame, and recalls the speech units of past ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS
from antiphon.layers.norm import RMSNorm
from antiphon.layers.stack import Stack
from antiphon.models.batch import Batch
from antiphon.models.interface import token_losses

DELAYS = range(0, 33, 4)  # frames back
NO_UNIT = -1


class NextFrame(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = RMSNorm(width)
        self.heads = Stack(nn.Linear(width, CODEBOOK_SIZE) for _ in range(CODEBOOKS))

    def forward(self, states: Tensor, batch: Batch, weights: Tensor) -> Tensor:
        counted = weights > 0
        states, following = self.norm(states[counted]), batch.user.roll(-1, 1)[counted]
        losses = [token_losses(head(states), following[:, i]) for i, head in enumerate(self.heads)]
        return torch.stack(losses).mean(dim=0).sum()


class PastUnits(nn.Module):
    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.head = nn.Sequential(RMSNorm(width), nn.Linear(width, len(DELAYS) * kinds))

    def forward(self, states: Tensor, batch: Batch, weights: Tensor) -> Tensor:
        logits = self.head(states).unflatten(-1, (len(DELAYS), -1))
        return (token_losses(logits, delayed_units(batch).clamp(min=0)) * weights).sum()


def delayed_units(batch: Batch, delays: Sequence[int] = DELAYS) -> Tensor:
    """[batch, frames, delays]: the unit heard that long ago, where it lies within the row."""
    rows = []
    for conversation in batch.conversations:
        units, frames = conversation.user.units, conversation.frames
        when = np.arange(frames)[:, None] - np.asarray(delays)
        known = np.full(frames, NO_UNIT) if units is None else units.astype(np.int64)
        rows.append(np.where((when >= 0) & (when < frames), known[when % frames], NO_UNIT))
    return batch.stack(rows, NO_UNIT)
