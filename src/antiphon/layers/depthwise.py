"""A convolution of each channel by itself, on [batch, time, channels]."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

PIECES = 16  # of time, added into one another so that the products stay in the cache


class Depthwise(torch.autograd.Function):
    """On a CPU, PyTorch's own gradient for the weights takes three times as long as these sums."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """`weight` is [channels, 1, taps]. The output is taps - 1 steps shorter than `x`."""
        ctx.save_for_backward(x, weight)
        return _convolve(x, weight, bias, padding=0)

    @staticmethod
    def backward(ctx: Any, change: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        time, taps = change.shape[1], weight.shape[2]
        by_tap = x.unfold(1, time, 1).transpose(2, 3)  # [batch, taps, time, channels]
        sums = x.new_zeros(len(x), taps, -(-time // PIECES), len(weight))
        for a, b in zip(change.chunk(PIECES, 1), by_tap.chunk(PIECES, 2), strict=True):
            sums[:, :, : a.shape[1]].addcmul_(a[:, None], b)
        return (
            _convolve(change, weight.flip(2), None, padding=taps - 1),
            sums.sum(dim=(0, 2)).T[:, None].contiguous(),
            change.sum(dim=(0, 1)),
        )


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    image = x.unsqueeze(1).permute(0, 3, 1, 2)  # channels-last, so it needs no transposed copy
    with torch.autocast(x.device.type, enabled=False):
        y = F.conv2d(image, weight[:, :, None], bias, padding=(0, padding), groups=len(weight))
    return y.permute(0, 2, 3, 1).squeeze(1)
