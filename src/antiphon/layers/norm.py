"""Root-mean-square normalisation over the last axis."""

from typing import Any

import torch
from torch import Tensor, nn


class RMSNorm(nn.RMSNorm):
    """On a CPU, PyTorch trains its own as a dozen passes over the input, each with a new tensor."""

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.is_cpu and x.dtype == self.weight.dtype == torch.float32:
            return _Normalise.apply(x, self.weight, self.eps or torch.finfo(x.dtype).eps)
        return super().forward(x)


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, eps: float) -> Tensor:
        lengths = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
        scales = (lengths.square() / len(weight) + eps).rsqrt()
        ctx.save_for_backward(x, weight, scales)
        return (x * scales).mul_(weight)

    @staticmethod
    def backward(ctx: Any, change: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, scales = ctx.saved_tensors
        products = change * x
        rows = products.reshape(-1, len(weight))
        with torch.autocast("cpu", enabled=False):
            for_weight = scales.flatten() @ rows
            along_x = (rows @ weight).view_as(scales) * scales.square() / len(weight)
        for_x = torch.mul(change, weight, out=products).addcmul_(x, -along_x).mul_(scales)
        return for_x, for_weight, None
