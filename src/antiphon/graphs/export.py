"""Derive an ONNX graph, with int8 weights, from a PyTorch network."""

import logging
import re
import warnings
from pathlib import Path
from typing import Any

import torch
from onnxscript import opset23
from torch import Tensor, nn

from antiphon.graphs.program import Blueprint
from antiphon.layers.attention import KVCache
from antiphon.layers.state import leaves, map_state

MIN_INT8_WEIGHTS = 1 << 17  # for smaller matrices, scaling the rows costs more than it saves
TURNED = 32  # inputs rotated together


class Int8Linear(nn.Module):
    """Exports as ONNX Runtime's integer matrix product.

    Each row of activations has its own scale, so callers in a batch cannot affect each other.
    Activations are unsigned, around 128. Without VNNI, signed weights are a third faster, but
    sums of two products saturate at 16 bits: so weights are signed in 7 bits, or unsigned in 8.
    """

    def __init__(self, linear: nn.Linear, turned_from: int, signed: bool) -> None:
        super().__init__()
        wide = linear.in_features >= turned_from and linear.in_features % TURNED == 0
        noise = torch.randn(TURNED, TURNED, generator=torch.Generator().manual_seed(0))
        self.turn = nn.Buffer(torch.linalg.qr(noise).Q.contiguous()) if wide else None
        weight = self._turned(linear.weight.float()).T  # [inputs, outputs]
        scales = weight.abs().amax(dim=0).clamp(min=1e-20) / (64 if signed else 127)
        self.zero = nn.Buffer(torch.tensor(0).char() if signed else torch.tensor(128).byte())
        self.weight = nn.Buffer(((weight / scales).round() + self.zero).to(self.zero).contiguous())
        self.scales = nn.Buffer(scales)
        self.step = nn.Buffer(torch.tensor(1 / 127))
        self.middle = nn.Buffer(torch.tensor(128, dtype=torch.uint8))
        self.bias = linear.bias

    def _turned(self, x: Tensor) -> Tensor:
        """A rotation spreads outliers over their neighbours. On both sides, it cancels out."""
        return x if self.turn is None else (x.reshape(-1, TURNED) @ self.turn).view_as(x)

    def forward(self, x: Tensor) -> Tensor:
        x = self._turned(x)
        peaks = x.abs().amax(dim=-1, keepdim=True) + 1e-6
        whole = torch.onnx.ops.symbolic(
            "QuantizeLinear", (x / peaks, self.step, self.middle), dtype=torch.uint8, shape=x.shape
        )
        y = peaks * torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (whole, self.weight, self.step, self.scales, self.middle, self.zero),
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.scales)),
            version=1,
        )
        return y if self.bias is None else y + self.bias


def _elu(x: Any, alpha: float = 1.0) -> Any:
    """These four vectorised kernels take a third of the time of ONNX Runtime's own Elu."""
    op: Any = opset23
    negative = op.Clip(x, None, op.Constant(value_float=0.0))
    assert alpha == 1
    return op.Max(x, op.Sub(op.Exp(negative), op.Constant(value_float=1.0)))


class _Flat(nn.Module):
    """The network with its state as a flat list."""

    def __init__(self, network: nn.Module, state: Any) -> None:
        super().__init__()
        self.network, self.layout = network, state

    def forward(self, inputs: list[Tensor], state: list[Tensor]) -> list[Tensor]:
        remaining = iter(state)
        *outputs, updated = self.network(*inputs, map_state(lambda _: next(remaining), self.layout))
        return [*outputs, *leaves(updated)]


def _kinds(state: Any) -> list[str]:
    if isinstance(state, KVCache):
        return ["ring", "ring"]
    return ["state"] if isinstance(state, Tensor) else [k for part in state for k in _kinds(part)]


def export(blueprint: Blueprint, path: Path) -> None:
    """Inputs are `input_i`, then `state_i` or `ring_i`; outputs `output_i`, then `next_...`."""
    network: Any = blueprint.load().requires_grad_(False)
    state = network.initial_state(2)
    inputs = [torch.tensor(array) for array in blueprint.example]
    outputs = len(network(*inputs, state)) - 1
    for name, layer in list(network.named_modules()):
        if type(layer) is nn.Linear and not re.match(blueprint.keep_float, name):
            signed = bool(re.match(blueprint.seven_bits, name))
            if signed or layer.weight.numel() >= MIN_INT8_WEIGHTS:
                network.set_submodule(name, Int8Linear(layer, blueprint.turned_from, signed))

    batch = {0: torch.export.Dim("batch")}
    steps = {1: torch.export.Dim("steps", max=blueprint.max_steps)} if blueprint.max_steps else {}
    state_names = [f"{kind}_{index}" for index, kind in enumerate(_kinds(state))]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Flat(network, state).eval(),
            (inputs, leaves(state)),
            path,
            input_names=[f"input_{index}" for index in range(len(inputs))] + state_names,
            output_names=[f"output_{index}" for index in range(outputs)]
            + [f"next_{name}" for name in state_names],
            dynamic_shapes=([batch | steps] * len(inputs), [batch] * len(state_names)),
            custom_translation_table={torch.ops.aten.elu.default: _elu},
            opset_version=23,  # the first with RMSNorm as one kernel
            external_data=True,
            verbose=False,
        )
