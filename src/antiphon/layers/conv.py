"""Causal convolutions on [batch, time, channels], written as matrix products.

Each takes the inputs that came before (`past`) and returns the `past` for the next call.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class CausalConv(nn.Module):
    """The kernel must be a multiple of the stride, and so must the input's length."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, bias: bool = True
    ) -> None:
        super().__init__()
        self.inputs, self.stride, self.taps = inputs, stride, kernel // stride
        self.history = kernel - stride
        self.linear = nn.Linear(kernel * inputs, outputs, bias)  # columns: oldest step first
        self.narrows = bias and inputs <= 128 and outputs < stride * inputs

    def initial_state(self, batch: int) -> Tensor:
        return self.linear.weight.new_zeros(batch, self.history, self.inputs)

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        padded = torch.cat([past.to(x.dtype), x], dim=1)
        steps = padded.reshape(x.shape[0], -1, self.stride * self.inputs)
        time = x.shape[1] // self.stride

        def shifted(values: Tensor, tap: int) -> Tensor:
            """ONNX Runtime copies a split on all its threads, and a slice on one."""
            return values.split([tap, time, self.taps - 1 - tap], dim=1)[1]

        if self.narrows:  # shifting its outputs moves less memory than shifting its inputs
            by_tap = self.linear.weight.unflatten(1, (self.taps, -1)).unbind(1)
            parts = [shifted(F.linear(steps, weight), tap) for tap, weight in enumerate(by_tap)]
            y = sum(parts, self.linear.bias)
        else:
            y = self.linear(torch.cat([shifted(steps, tap) for tap in range(self.taps)], dim=-1))
        return y, padded[:, -self.history :]


class CausalUpsample(CausalConv):
    """A transposed convolution of kernel 2 * factor: two inputs give `factor` outputs."""

    def __init__(self, inputs: int, outputs: int, factor: int) -> None:
        super().__init__(inputs, factor * outputs, kernel=2)
        self.outputs = outputs

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        y, past = super().forward(x, past)
        return y.reshape(x.shape[0], -1, self.outputs), past
