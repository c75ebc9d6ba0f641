"""Mimi (Défossez et al., 2024): 24 kHz audio to 8 codes a frame and back, with explicit state."""

from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, FEATURES, MAX_FRAMES
from antiphon.layers.attention import Attention, KVCache, Span, locate
from antiphon.layers.conv import CausalConv, CausalUpsample
from antiphon.layers.stack import Stack

WIDTH = 512
WINDOW = 250  # steps at 25 Hz: ten seconds
STAGES = ((64, 4), (128, 5), (256, 6), (512, 8))  # channels and stride, from the waveform inwards


class MimiState(NamedTuple):
    convolutions: tuple[Tensor, ...]
    caches: tuple[KVCache, ...]
    resampler: Tensor  # between 25 Hz and 12.5 Hz
    elapsed: Tensor  # [batch], steps at 25 Hz


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = CausalConv(channels, channels // 2, kernel=3)
        self.widen = nn.Linear(channels // 2, channels)

    def initial_state(self, batch: int) -> Tensor:
        return self.narrow.initial_state(batch)

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        y, past = self.narrow(F.elu(x), past)
        return x + self.widen(F.elu(y)), past


class SEANet(nn.Module):
    def __init__(self, layers: list[CausalConv | Residual]) -> None:
        super().__init__()
        self.layers = Stack(layers)

    def forward(self, x: Tensor, pasts: tuple[Tensor, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
        updated = []
        for index, (layer, past) in enumerate(zip(self.layers, pasts, strict=True)):
            x, past = layer(F.elu(x) if index and isinstance(layer, CausalConv) else x, past)
            updated.append(past)
        return x, tuple(updated)


class Block(nn.Module):
    """The published layer scales are folded into the two output projections when loading."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.attention = nn.LayerNorm(WIDTH), Attention(WIDTH, heads=8, bias=False)
        self.norm2 = nn.LayerNorm(WIDTH)
        self.linear1 = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.linear2 = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor, span: Span, cache: KVCache) -> tuple[Tensor, KVCache]:
        attended, cache = self.attention(self.norm1(x), span, cache)
        x = x + attended
        return x + self.linear2(F.gelu(self.linear1(self.norm2(x)))), cache


class Half(nn.Module):
    """What the encoder and the decoder have in common."""

    def __init__(self, layers: list[CausalConv | Residual], resampler_history: int) -> None:
        super().__init__()
        self.seanet = SEANet(layers)
        self.blocks = Stack(Block() for _ in range(8))
        self.codebooks = nn.Parameter(torch.empty(CODEBOOKS, CODEBOOK_SIZE, FEATURES))
        self.resampler_history = resampler_history

    def initial_state(self, batch: int) -> MimiState:
        capacity = WINDOW + 2 * MAX_FRAMES - 1
        return MimiState(
            tuple(layer.initial_state(batch) for layer in self.seanet.layers),
            tuple(block.attention.initial_state(batch, capacity) for block in self.blocks),
            self.codebooks.new_zeros(batch, self.resampler_history, WIDTH),
            self.codebooks.new_zeros(batch, dtype=torch.long),
        )

    def transform(self, x: Tensor, state: MimiState) -> tuple[Tensor, tuple[KVCache, ...]]:
        span = locate(state.elapsed, x.shape[1], WINDOW, state.caches[0])
        caches = []
        for block, cache in zip(self.blocks, state.caches, strict=True):
            x, cache = block(x, span, cache)
            caches.append(cache)
        return x, tuple(caches)


class Encoder(Half):
    def __init__(self) -> None:
        layers: list[CausalConv | Residual] = [CausalConv(1, 64, kernel=7)]
        for channels, stride in STAGES:
            layers += [Residual(channels), CausalConv(channels, 2 * channels, 2 * stride, stride)]
        super().__init__([*layers, CausalConv(1024, WIDTH, kernel=3)], resampler_history=2)
        self.downsample = CausalConv(WIDTH, WIDTH, kernel=4, stride=2, bias=False)
        self.project = nn.Linear(WIDTH, 2 * FEATURES, bias=False)  # semantic, then acoustic
        # x . entry - |entry|^2 / 2, which is greatest for the nearest entry
        self.closeness = Stack(nn.Linear(FEATURES, CODEBOOK_SIZE) for _ in range(CODEBOOKS))

    def forward(self, samples: Tensor, state: MimiState) -> tuple[Tensor, Tensor, MimiState]:
        """[batch, frames, 1920] -> codes [batch, frames, 8], features [batch, frames, 256]"""
        x, convolutions = self.seanet(samples.flatten(1)[..., None], state.convolutions)
        x, caches = self.transform(x, state)
        elapsed = state.elapsed + x.shape[1]
        # Alone among the convolutions, this one starts by repeating its first input.
        past = torch.where(state.elapsed[:, None, None] == 0, x[:, :1], state.resampler)
        x, past = self.downsample(x, past)

        features, residual = self.project(x).split(FEATURES, dim=-1)
        codes = [self.closeness[0](features).argmax(dim=-1)]
        for book in range(1, CODEBOOKS):
            codes.append(self.closeness[book](residual).argmax(dim=-1))
            residual = residual - F.embedding(codes[-1], self.codebooks[book])
        return torch.stack(codes, dim=-1), features, MimiState(convolutions, caches, past, elapsed)


class Decoder(Half):
    def __init__(self) -> None:
        layers: list[CausalConv | Residual] = [CausalConv(WIDTH, 1024, kernel=7)]
        for channels, stride in reversed(STAGES):
            layers += [CausalUpsample(2 * channels, channels, stride), Residual(channels)]
        super().__init__([*layers, CausalConv(64, 1, kernel=3)], resampler_history=1)
        self.project = nn.Linear(2 * FEATURES, WIDTH, bias=False)
        self.upsample = nn.Parameter(torch.empty(4, WIDTH))  # per channel: this frame, the last

    def forward(self, codes: Tensor, state: MimiState) -> tuple[Tensor, MimiState]:
        """[batch, frames, 8] -> samples [batch, frames, 1920]"""
        first_rows = torch.arange(CODEBOOKS, device=codes.device) * CODEBOOK_SIZE
        vectors = F.embedding(codes + first_rows, self.codebooks.flatten(0, 1))
        # One by one: a reduction's order depends on its shape, and int8 would amplify the change.
        semantic, *acoustic = vectors.unbind(dim=2)
        x = self.project(torch.cat([semantic, reduce(torch.add, acoustic)], dim=-1))

        padded = torch.cat([state.resampler, x], dim=1)[:, :, None]
        x = (padded[:, 1:] * self.upsample[:2] + padded[:, :-1] * self.upsample[2:]).flatten(1, 2)
        elapsed = state.elapsed + x.shape[1]
        x, caches = self.transform(x, state)
        x, convolutions = self.seanet(x, state.convolutions)
        samples = x.reshape(codes.shape[0], codes.shape[1], -1)
        return samples, MimiState(convolutions, caches, padded[:, -1], elapsed)
