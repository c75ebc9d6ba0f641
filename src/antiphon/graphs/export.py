"""Derive an ONNX graph, with int8 weights, from a PyTorch network."""

import logging
import re
import warnings
from pathlib import Path
from typing import Any

import torch
from onnxscript import opset20 as op
from torch import Tensor, nn

from antiphon.graphs.program import Blueprint
from antiphon.layers.attention import KVCache
from antiphon.layers.state import leaves, map_state

MIN_INT8_WEIGHTS = 1 << 15  # smaller matrices stay in the processor's cache anyway
INT8_BLOCK = 64


class Int8Linear(nn.Module):
    """Exports as ONNX Runtime's MatMulNBits.

    It scales each row of activations on its own, so callers in a batch cannot affect each other.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.outputs, self.inputs = linear.weight.shape
        blocks = linear.weight.float().unflatten(1, (-1, INT8_BLOCK))
        scales = blocks.abs().amax(dim=-1).clamp(min=1e-20) / 127
        self.weight = nn.Buffer(((blocks / scales[..., None]).round() + 128).to(torch.uint8))
        self.scales = nn.Buffer(scales)
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        y = torch.onnx.ops.symbolic(
            "com.microsoft::MatMulNBits",
            (x, self.weight, self.scales),
            dict(K=self.inputs, N=self.outputs, bits=8, block_size=INT8_BLOCK, accuracy_level=4),
            dtype=x.dtype,
            shape=(*x.shape[:-1], self.outputs),
            version=1,
        )
        return y if self.bias is None else y + self.bias


def _elu(x: Any, alpha: float = 1.0) -> Any:
    """These four vectorised kernels take a third of the time of ONNX Runtime's own Elu."""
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
        if (
            type(layer) is nn.Linear
            and layer.weight.numel() >= MIN_INT8_WEIGHTS
            and layer.in_features % INT8_BLOCK == 0
            and not re.match(blueprint.keep_float, name)
        ):
            network.set_submodule(name, Int8Linear(layer))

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
            opset_version=20,
            external_data=True,
            verbose=False,
        )
