"""The ear: from the user's channel to one state a frame."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, FEATURES
from antiphon.layers.conv import CausalConv
from antiphon.layers.mamba2 import MambaBlock, MambaState
from antiphon.layers.norm import RMSNorm
from antiphon.layers.stack import Stack
from antiphon.models.config import EarConfig, SpotterConfig
from antiphon.models.interface import Heard

GATE_OFFSET = 6  # a latch starts nearly shut, and so forgets over some 400 frames
SLOT_GATE_OFFSET = 3  # and a slot over 20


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


def latch(values: Tensor, gates: Tensor, held: Tensor) -> Tensor:
    """held += gate * (value - held) at every frame. Each pass doubles the frames summed."""
    kept, written, reach = 1 - gates, gates * values, 1
    while reach < values.shape[1]:
        later = 0, 0, reach, -reach
        written = written + kept * F.pad(written, later)
        kept, reach = kept * F.pad(kept, later, value=1), 2 * reach
    return written + kept * held


class Latches(nn.Module):
    """Values that stay as they are until a gate overwrites them, as in a minimal GRU.

    Mamba-2 could do the same, but learns to forget quickly long before a fact is first asked for.
    """

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.norm = RMSNorm(width, eps=1e-5)
        self.write = nn.Linear(width, 2 * count)
        self.read = nn.Linear(count, width, bias=False)
        nn.init.zeros_(self.read.weight)

    def initial_state(self, batch: int) -> Tensor:
        return self.read.weight.new_zeros(batch, 1, self.read.in_features)

    def forward(self, x: Tensor, held: Tensor) -> tuple[Tensor, Tensor]:
        values, gates = self.write(self.norm(x)).float().chunk(2, dim=-1)
        history = latch(values.tanh(), (gates - GATE_OFFSET).sigmoid(), held)
        return x + self.read(history), history[:, -1:]


class Slots(nn.Module):
    """Each slot's logits, latched behind one gate, so that a long reply can repeat them all."""

    def __init__(self, width: int, sizes: tuple[int, ...]) -> None:
        super().__init__()
        self.sizes = sizes
        self.norm = RMSNorm(width, eps=1e-5)
        self.values = nn.Linear(width, sum(sizes))
        self.gates = nn.Linear(width, len(sizes))

    def initial_state(self, batch: int) -> Tensor:
        return self.values.weight.new_zeros(batch, 1, sum(self.sizes))

    def forward(self, x: Tensor, held: Tensor) -> Tensor:
        x = self.norm(x)
        gates = (self.gates(x).float() - SLOT_GATE_OFFSET).sigmoid().split(1, dim=-1)
        spread = [gate.expand(-1, -1, size) for gate, size in zip(gates, self.sizes, strict=True)]
        return latch(self.values(x).float(), torch.cat(spread, dim=-1), held)

    def chances(self, logits: Tensor) -> Tensor:
        return torch.cat([slot.softmax(dim=-1) for slot in logits.split([*self.sizes], -1)], -1)


class EarState(NamedTuple):
    spotter: SpotterState | tuple[()]
    latches: Tensor | tuple[()]  # [batch, 1, latches]
    blocks: tuple[MambaState, ...]
    slots: Tensor | tuple[()]  # [batch, 1, all slots' values]


class Hearing(NamedTuple):
    states: Tensor  # [batch, frames, width]: what the tower reads
    local: Tensor  # the same shape, from the last second alone if there is a spotter
    names: Tensor | None = None  # [batch, frames, names]: logits of the question that has ended
    slots: Tensor | None = None  # [batch, frames, all slots' values]: logits


class Ear(nn.Module):
    def __init__(self, config: EarConfig, embedding: int) -> None:
        super().__init__()
        width = config.width
        self.embed = CodeEmbedding(embedding) if config.input == "codes" else None
        inputs = embedding if self.embed else FEATURES
        self.role = nn.Parameter(torch.zeros(inputs))
        self.project = nn.Linear(inputs, width)
        self.spotter = Spotter(width, config.spotter) if config.spotter else None
        self.latches = Latches(width, config.latches) if config.latches else None
        self.blocks = Stack(
            MambaBlock(width, config.d_state, config.blocks) for _ in range(config.blocks)
        )
        self.namer = (
            nn.Sequential(RMSNorm(width, eps=1e-5), nn.Linear(width, config.names))
            if config.names
            else None
        )
        self.slots = Slots(width, config.slots) if config.slots else None

    def initial_state(self, batch: int) -> EarState:
        return EarState(
            self.spotter.initial_state(batch) if self.spotter else (),
            self.latches.initial_state(batch) if self.latches else (),
            tuple(block.initial_state(batch) for block in self.blocks),
            self.slots.initial_state(batch) if self.slots else (),
        )

    def forward(
        self, heard: Heard, state: EarState, dropout: float = 0.0
    ) -> tuple[Hearing, EarState]:
        x = self.embed(heard.codes).sum(dim=2) if self.embed else heard.features
        x = local = self.project(x + self.role).float()
        spotter, latches = state.spotter, state.latches
        if self.spotter:
            x, local, spotter = self.spotter(x, spotter, dropout)
        if self.latches:
            x, latches = self.latches(x, latches)
        blocks = []
        for block, held in zip(self.blocks, state.blocks, strict=True):
            x, held = block(x, held)
            blocks.append(held)
        names = self.namer(x) if self.namer else None
        slots = self.slots(x, state.slots) if self.slots else None
        after = EarState(spotter, latches, tuple(blocks), () if slots is None else slots[:, -1:])
        return Hearing(x, local if self.spotter else x, names, slots), after
