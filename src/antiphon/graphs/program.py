"""A network ready to run on NumPy arrays, and the state of the callers who share it."""

import ctypes
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import nn

Array = NDArray[Any]


@dataclass(frozen=True)
class Blueprint:
    """How to get a network, without loading it until it is needed.

    The network maps `(*inputs, state)` to `(*outputs, state)`. Its `initial_state(batch)` is
    nested tuples of zeros, and everything has the batch first.
    """

    name: str
    weights: str  # a fingerprint of the weights and of any setting that shapes the network
    sources: tuple[str, ...]  # the packages that define it
    load: Callable[[], nn.Module]
    example: tuple[Array, ...]  # inputs for a batch of 2
    max_steps: int | None = None  # if given, the inputs' second axis may be 1 to this long
    keep_float: str = r"(?!)"  # matches the names of linear layers that must not become int8
    seven_bits: str = r"(?!)"  # matches those that lose nothing to speak of with one bit less
    # Inputs at least so wide are rotated before rounding: after an activation they have outliers.
    turned_from: int = 1024
    half: bool = False  # it may run in bfloat16 on a GPU


class Rows(Protocol):
    """The state of some callers, one a row. Rows never affect each other."""

    def run(self, inputs: Sequence[Array], first: int = 0) -> list[Array]:
        """Advance as many rows, from `first` on, as the inputs have."""

    def reset(self, row: int) -> None: ...

    def fork(self, source: int, target: int) -> None: ...


class Program(Protocol):
    def rows(self, count: int) -> Rows: ...


def prepare(blueprint: Blueprint, exact: bool) -> Program:
    """PyTorch if `exact` or on a GPU, or else a cached int8 graph, which needs no PyTorch."""
    gpu = has_gpu()
    if exact or gpu:
        from antiphon.graphs.eager import EagerProgram
        from antiphon.layers.hardware import best_device, fast_dtype

        half = blueprint.half and not exact and fast_dtype(best_device()).itemsize == 2
        return EagerProgram(blueprint.load(), "cuda" if gpu else "cpu", half)
    from antiphon.graphs.cache import cached_graph

    return cached_graph(blueprint)


def has_gpu() -> bool:
    """Importing PyTorch takes seconds, so it is asked only where NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
