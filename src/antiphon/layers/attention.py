"""Causal attention over a sliding window, with rotary positions and a ring of past keys."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.layers.state import rebuilt

ROTARY_BASE = 10_000.0


class KVCache(NamedTuple):
    """Step p lives in slot p % capacity."""

    keys: Tensor  # [batch, heads, capacity, head width]
    values: Tensor


class OwnedCache(KVCache):
    """Nobody else holds it, so new steps are written into it and not into a copy."""


def owned(state: Any) -> Any:
    """A network's state, with its caches marked as owned."""
    if isinstance(state, Tensor):
        return state
    if isinstance(state, KVCache):
        return OwnedCache(*state)
    return rebuilt(state, [owned(part) for part in state])


class Span(NamedTuple):
    """Where some new steps lie in time: worked out once for all the layers of a network.

    A GPU spends as long on a step's small operations as on its products, so each one counts.
    """

    cos: Tensor  # [batch, 1, steps, head width]
    sin: Tensor
    places: tuple[Tensor, ...]  # the row, head and slot of the newest steps in the ring
    mask: Tensor  # [batch, 1, steps, keys]: added to the scores
    fits_ring: bool  # the new steps overwrite nothing that any of them must see


def locate(
    elapsed: Tensor, steps: int, window: int, cache: KVCache, base: float = ROTARY_BASE
) -> Span:
    """`elapsed` [batch] counts the steps before these. A step sees itself and window - 1 more."""
    batch, heads, capacity, head_width = cache.keys.shape
    device, dtype = elapsed.device, cache.keys.dtype
    now = elapsed[:, None] + torch.arange(steps, device=device)  # [batch, steps]

    fits_ring = bool(steps <= capacity - window + 1)
    newest = elapsed[:, None] + (steps - 1 if fits_ring else -1)
    held = newest - (newest - torch.arange(capacity, device=device)) % max(capacity, 1)
    key_times = (held if fits_ring else torch.cat([held, now], dim=1))[:, None, None, :]
    age = now[:, None, :, None] - key_times
    visible = (key_times >= 0) & (age >= 0) & (age < window)
    kept = now if fits_ring else now[:, max(steps - capacity, 0) :]
    row, head = (torch.arange(size, device=device) for size in (batch, heads))
    places = row[:, None, None], head[:, None], kept[:, None] % max(capacity, 1)

    # Turns are counted in double precision, so that hour ten is as exact as minute one.
    pair = torch.arange(head_width, device=device) % (head_width // 2)
    turns = now[:, None, :, None] * (base ** (-2 * pair.double() / head_width) / (2 * torch.pi))
    angles = (turns - turns.long()).float() * (2 * torch.pi)
    sign = torch.where(torch.arange(head_width, device=device) < head_width // 2, -1.0, 1.0)
    cos, sin, mask = angles.cos(), angles.sin() * sign, torch.where(visible, 0.0, -1e9)
    return Span(cos.to(dtype), sin.to(dtype), places, mask.to(dtype), fits_ring)


def _rotate(x: Tensor, span: Span) -> Tensor:
    first, second = x.split(x.shape[-1] // 2, dim=-1)
    return torch.addcmul(x * span.cos, torch.cat([second, first], dim=-1), span.sin).to(x.dtype)


def _write(cache: KVCache, k: Tensor, v: Tensor, places: tuple[Tensor, ...]) -> KVCache:
    put = Tensor.index_put_ if isinstance(cache, OwnedCache) else Tensor.index_put
    dtype = cache.keys.dtype
    return type(cache)(put(cache.keys, places, k.to(dtype)), put(cache.values, places, v.to(dtype)))


def _weigh(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
    """Two plain products read keys and values where they lie.

    A GPU's fused kernel is faster, except for one step against many keys: it splits its work by
    queries, and so leaves most of the chip idle.
    """
    if q.is_cuda and (q.shape[2] > 1 or mask is None):
        return F.scaled_dot_product_attention(q, k, v, mask)
    scores, scale = q @ k.transpose(-1, -2), q.shape[-1] ** -0.5
    scores = scores * scale if mask is None else torch.add(mask, scores, alpha=scale)
    return scores.softmax(dim=-1, dtype=v.dtype) @ v


def attend(q: Tensor, k: Tensor, v: Tensor, span: Span, cache: KVCache) -> tuple[Tensor, KVCache]:
    """q, k, v: [batch, heads, steps, head width]"""
    q, k = _rotate(torch.cat([q, k], dim=1), span).split(q.shape[1], dim=1)
    mask = span.mask.to(q.dtype)
    if span.fits_ring:
        cache = _write(cache, k, v, span.places)
        return _weigh(q, cache.keys, cache.values, mask), cache
    keys = torch.cat([cache.keys.to(k.dtype), k], dim=2)
    values = torch.cat([cache.values.to(v.dtype), v], dim=2)
    dropped = k.shape[2] - span.places[2].shape[2]
    attended = F.scaled_dot_product_attention(q, keys, values, mask)
    return attended, _write(cache, k[:, :, dropped:], v[:, :, dropped:], span.places)


def attend_within_frame(
    q: Tensor, k: Tensor, v: Tensor, earlier: KVCache | None
) -> tuple[Tensor, KVCache]:
    """Across the few codebooks of one frame: all at once, or one more after `earlier`."""
    if earlier is not None:
        k, v = torch.cat([earlier.keys, k], dim=2), torch.cat([earlier.values, v], dim=2)
    steps = q.shape[2]
    causal = q.new_full((steps, steps), -1e9).triu(1) if steps > 1 else None
    return _weigh(q, k, v, causal), KVCache(k, v)


class Attention(nn.Module):
    """Self-attention or, given a `source_width`, attention to another stream on the same clock."""

    def __init__(self, width: int, heads: int, bias: bool, source_width: int | None = None) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.in_proj = nn.Linear(width, width if source_width else 3 * width, bias)
        self.source_proj = nn.Linear(source_width, 2 * width, bias) if source_width else None
        self.out_proj = nn.Linear(width, width, bias)

    def initial_state(self, batch: int, capacity: int) -> KVCache:
        """A capacity of 0 remembers nothing between calls."""
        weight, shape = self.out_proj.weight, (batch, self.heads, capacity, self.head_width)
        keys = torch.zeros(shape, dtype=weight.dtype, device=weight.device)
        return KVCache(keys, torch.zeros_like(keys))

    def project(self, x: Tensor, source: Tensor | None = None) -> tuple[Tensor, ...]:
        """Queries, keys and values, each [batch, heads, steps, head width]."""
        joined = self.in_proj(x)
        if self.source_proj is not None:
            joined = torch.cat([joined, self.source_proj(source)], dim=-1)
        by_head = joined.unflatten(-1, (3 * self.heads, self.head_width)).transpose(1, 2)
        return by_head.split(self.heads, dim=1)

    def merge(self, attended: Tensor) -> Tensor:
        return self.out_proj(attended.transpose(1, 2).flatten(2))

    def forward(
        self, x: Tensor, span: Span, cache: KVCache, source: Tensor | None = None
    ) -> tuple[Tensor, KVCache]:
        q, k, v = self.project(x, source)
        attended, cache = attend(q, k, v, span, cache)
        return self.merge(attended), cache


def pairs_to_halves(rows: Tensor, head_width: int) -> Tensor:
    """Reorder query or key rows from Kyutai's rotary layout (adjacent pairs) to ours (halves)."""
    return rows.unflatten(0, (-1, head_width // 2, 2)).transpose(1, 2).flatten(0, 2)
