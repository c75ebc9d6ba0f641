"""The ear: from the user's channel to one state a frame."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, FEATURES
from antiphon.layers.conv import CausalConv
from antiphon.layers.mamba2 import MambaBlock, MambaState
from antiphon.layers.stack import Stack
from antiphon.models.config import EarConfig, SpotterConfig
from antiphon.models.interface import Heard


class CodeEmbedding(nn.Module):
    """One table for each codebook."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(CODEBOOKS * CODEBOOK_SIZE, width) * CODEBOOKS**-0.5)

    def forward(self, codes: Tensor, first_book: int = 0) -> Tensor:
        """[..., books] -> [..., books, width]"""
        books = torch.arange(first_book, first_book + codes.shape[-1], device=codes.device)
        return F.embedding(codes + books * CODEBOOK_SIZE, self.weight)


class SpotterState(NamedTuple):
    convolutions: tuple[Tensor, ...]
    detections: Tensor  # [batch, longest window - 1, detectors]


class Spotter(nn.Module):
    """Detects words with convolutions, and reports each detector's recent maxima.

    A maximum ignores where in the sentence a word fell, which is what carries over to new
    phrasings. A recurrent layer has to learn that, and needs far more data to do so.
    """

    def __init__(self, width: int, config: SpotterConfig) -> None:
        super().__init__()
        self.config = config
        self.history = config.shortest_window * 2 ** (config.windows - 1) - 1
        layers = range(config.convolutions)
        self.norms = Stack(nn.LayerNorm(width) for _ in layers)
        self.convolutions = Stack(CausalConv(width, width, kernel=3) for _ in layers)
        self.norm = nn.LayerNorm(width)
        self.detect = nn.Linear(width, config.detectors)
        self.merge = nn.Linear(config.windows * config.detectors, width)

    def initial_state(self, batch: int) -> SpotterState:
        return SpotterState(
            tuple(convolution.initial_state(batch) for convolution in self.convolutions),
            self.detect.weight.new_zeros(batch, self.history, self.config.detectors),
        )

    def forward(
        self, x: Tensor, state: SpotterState, dropout: float
    ) -> tuple[Tensor, Tensor, SpotterState]:
        """Returns the summary of the last seconds, and the convolutions' own output."""
        pasts = []
        for norm, conv, past in zip(self.norms, self.convolutions, state.convolutions, strict=True):
            y, past = conv(norm(x), past)
            x = x + F.gelu(y)
            pasts.append(past)
        local = self.norm(x)
        fresh = F.relu(self.detect(local))
        detections = torch.cat([state.detections.to(fresh.dtype), fresh], dim=1)

        # Each window's maximum is the larger of two of the window before.
        window = self.config.shortest_window
        maxima = [F.max_pool2d(detections[:, None].permute(0, 3, 1, 2), (1, window), stride=1)]
        for _ in range(self.config.windows - 1):
            maxima.append(F.max_pool2d(maxima[-1], (1, 2), stride=1, dilation=(1, window)))
            window *= 2
        pooled = torch.cat([m[:, :, 0, -x.shape[1] :].transpose(1, 2) for m in maxima], dim=-1)
        if dropout:  # a detector is dropped for the whole row, or the maxima would fill the holes
            pooled = pooled * F.dropout(torch.ones_like(pooled[:, :1]), dropout)
        summary = local + F.gelu(self.merge(pooled))
        return summary, local, SpotterState(tuple(pasts), detections[:, -self.history :])


class EarState(NamedTuple):
    spotter: SpotterState | tuple[()]
    blocks: tuple[MambaState, ...]


class Hearing(NamedTuple):
    states: Tensor  # [batch, frames, width]: what the tower reads
    local: Tensor  # the same shape, from the last second alone if there is a spotter


class Ear(nn.Module):
    def __init__(self, config: EarConfig, embedding: int) -> None:
        super().__init__()
        width = config.width
        self.embed = CodeEmbedding(embedding) if config.input == "codes" else None
        inputs = embedding if self.embed else FEATURES
        self.role = nn.Parameter(torch.zeros(inputs))
        self.project = nn.Linear(inputs, width)
        self.spotter = Spotter(width, config.spotter) if config.spotter else None
        self.blocks = Stack(
            MambaBlock(width, config.d_state, config.blocks) for _ in range(config.blocks)
        )

    def initial_state(self, batch: int) -> EarState:
        return EarState(
            self.spotter.initial_state(batch) if self.spotter else (),
            tuple(block.initial_state(batch) for block in self.blocks),
        )

    def forward(
        self, heard: Heard, state: EarState, dropout: float = 0.0
    ) -> tuple[Hearing, EarState]:
        x = self.embed(heard.codes).sum(dim=2) if self.embed else heard.features
        x = local = self.project(x + self.role).float()
        spotter = state.spotter
        if self.spotter:
            x, local, spotter = self.spotter(x, spotter, dropout)
        blocks = []
        for block, held in zip(self.blocks, state.blocks, strict=True):
            x, held = block(x, held)
            blocks.append(held)
        return Hearing(x, local if self.spotter else x), EarState(spotter, tuple(blocks))
