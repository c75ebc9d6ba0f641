"""The Mamba-2 block (Dao and Gu, 2024), with one group and the published parameter names."""

import math
from importlib.util import find_spec
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.layers.depthwise import Depthwise
from antiphon.layers.norm import RMSNorm

CONV_KERNEL = 4
TRITON_SCAN = find_spec("mamba_ssm") is not None


class MambaState(NamedTuple):
    recent: Tensor  # [batch, 3, inner + 2 * d_state]: the convolution's last inputs
    memory: Tensor  # [batch, heads, head width, d_state]


class Mamba2(nn.Module):
    def __init__(self, width: int, d_state: int, head_width: int = 64) -> None:
        super().__init__()
        self.inner, self.d_state, self.head_width = 2 * width, d_state, head_width
        self.heads, self.mixed = self.inner // head_width, self.inner + 2 * d_state
        self.in_proj = nn.Linear(width, self.inner + self.mixed + self.heads, bias=False)
        self.conv1d = nn.Conv1d(self.mixed, self.mixed, CONV_KERNEL, groups=self.mixed)
        dt = torch.empty(self.heads).uniform_(math.log(1e-3), math.log(1e-1)).exp()
        self.dt_bias = nn.Parameter(dt + torch.log(-torch.expm1(-dt)))  # softplus gives dt back
        self.A_log = nn.Parameter(torch.empty(self.heads).uniform_(1, 16).log())
        self.D = nn.Parameter(torch.ones(self.heads))
        self.norm = RMSNorm(self.inner, eps=1e-5)
        self.out_proj = nn.Linear(self.inner, width, bias=False)

    def initial_state(self, batch: int) -> MambaState:
        device = self.D.device
        return MambaState(
            torch.zeros(batch, CONV_KERNEL - 1, self.mixed, device=device),
            torch.zeros(batch, self.heads, self.head_width, self.d_state, device=device),
        )

    def forward(self, u: Tensor, state: MambaState) -> tuple[Tensor, MambaState]:
        gate, mixed, dt = self.in_proj(u).split([self.inner, self.mixed, self.heads], dim=-1)
        padded = torch.cat([state.recent.to(mixed.dtype), mixed], dim=1)
        mixed = F.silu(self._convolve(padded))
        x, B, C = mixed.split([self.inner, self.d_state, self.d_state], dim=-1)
        x = x.unflatten(-1, (self.heads, self.head_width))
        dt = F.softplus(dt.float() + self.dt_bias)  # [batch, time, heads]
        advance = _step if u.shape[1] == 1 else _fused_scan if u.is_cuda and TRITON_SCAN else _scan
        y, memory = advance(x, dt, -self.A_log.exp(), B, C, self.D, state.memory)
        y = y.flatten(2) * F.silu(gate)
        return self.out_proj(self.norm(y.float())), MambaState(padded[:, 1 - CONV_KERNEL :], memory)

    def _convolve(self, padded: Tensor) -> Tensor:
        weight, bias = self.conv1d.weight, self.conv1d.bias
        assert bias is not None
        if padded.shape[1] == CONV_KERNEL:  # one step
            return (padded * weight[:, 0].T).sum(dim=1, keepdim=True) + bias
        return Depthwise.apply(padded.to(weight.dtype), weight, bias).to(padded.dtype)


def _step(
    x: Tensor, dt: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    """memory <- exp(dt * A) * memory + dt * x (outer) B, and y = memory . C + D * x"""
    written = (x * dt[..., None]).flatten(1)[:, :, None] @ B  # [batch, inner, d_state]
    memory = memory * (dt * A).exp()[:, 0, :, None, None] + written.view_as(memory)
    recalled = (C @ memory.flatten(1, 2).transpose(1, 2)).view_as(x)
    return recalled + x * D[:, None].to(x.dtype), memory


def _fused_scan(
    x: Tensor, dt: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    """`_scan` by the Triton kernels of Mamba-2's authors."""
    from mamba_ssm.ops.triton.ssd_combined import mamba_chunk_scan_combined

    B, C = B[:, :, None], C[:, :, None]  # one group
    y, memory = mamba_chunk_scan_combined(
        x, dt, A, B, C, chunk_size=128, D=D, initial_states=memory, return_final_states=True
    )
    return y, memory.float()


def _scan(
    x: Tensor, dt: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    """`_step` for many steps: masked attention within each chunk, a recurrence between chunks."""
    time = x.shape[1]
    chunk = 64 if B.shape[-1] > 32 else 32  # steps: a large state is better handed on less often

    def chunked(values: Tensor) -> Tensor:
        if time % chunk:  # a padded step has dt = 0, so it neither writes nor forgets
            values = F.pad(values, (0, 0) * (values.ndim - 2) + (0, -time % chunk))
        return values.unflatten(1, (-1, chunk))

    x, dt, B, C = map(chunked, (x, dt, B, C))
    decayed = (dt * A).cumsum(dim=2)  # [batch, chunks, step, heads], since chunk start
    # dt and D go into the exponents and the weights, so that x, which is large, is read less.
    source = dt.clamp(min=1e-30).log() - decayed

    later, earlier = (part.transpose(2, 3).contiguous() for part in (decayed, source))
    exponents = later[..., :, None] + earlier[..., None, :]
    # The triangle removes what might overflow, and the floor keeps slow subnormal numbers out.
    # Neither kind of term has a gradient that matters, so autograd need not know of the clamp.
    exponents.detach().clamp_(-60, 30)
    weights = (C @ B.transpose(2, 3)).tril()[:, :, None] * exponents.exp_().to(x.dtype)
    weights = weights + torch.diag_embed(D[:, None].expand(-1, chunk)).to(x.dtype)
    within = (weights @ x.transpose(2, 3)).transpose(2, 3)

    to_end = (decayed[:, :, -1:] + source).clamp(min=-60).exp().to(x.dtype)
    from_start = decayed.clamp(min=-60).exp()[..., None]
    by_chunk = (part.unbind(1) for part in (within, x * to_end[..., None], B, C, from_start))
    # [batch, d_state, heads, head width], so that no product reads or writes it transposed
    memory, outputs = memory.permute(0, 3, 1, 2).contiguous(), []
    for y, kept, b, c, decay in zip(*by_chunk, strict=True):
        recalled = (c @ memory.flatten(2).to(x.dtype)).view_as(kept)
        outputs.append(y + recalled * decay.to(x.dtype))
        written = b.transpose(1, 2) @ kept.flatten(2)
        memory = memory * decay[:, -1:] + written.view_as(memory)
    y = torch.cat(outputs, dim=1)
    y = y[:, :time] if time % chunk else y  # even a whole slice copies its gradient
    return y, memory.permute(0, 2, 3, 1)


class MambaBlock(nn.Module):
    """A residual Mamba-2 layer in a stack of `depth`."""

    def __init__(self, width: int, d_state: int, depth: int, head_width: int = 64) -> None:
        super().__init__()
        self.norm = RMSNorm(width, eps=1e-5)
        self.mixer = Mamba2(width, d_state, head_width)
        self.mixer.out_proj.weight.data /= math.sqrt(depth)

    def initial_state(self, batch: int) -> MambaState:
        return self.mixer.initial_state(batch)

    def forward(self, x: Tensor, state: MambaState) -> tuple[Tensor, MambaState]:
        y, state = self.mixer(self.norm(x), state)
        return x + y, state
