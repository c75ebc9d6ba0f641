"""The PyTorch network itself: the exact path, and the fast one on a GPU."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from antiphon.graphs.program import Array
from antiphon.layers.attention import owned
from antiphon.layers.state import leaves, map_state

WARM_RUNS = 2  # of one shape, before it is recorded as a CUDA graph


class EagerProgram:
    def __init__(
        self, network: Any, device: torch.device | str = "cpu", half: bool = False
    ) -> None:
        """With `half`, matrices and attention caches are bfloat16, and all else is float32."""
        for module in network.modules() if half else ():
            if isinstance(module, nn.Linear):
                module.bfloat16()
            elif not any(module.children()):
                module.float()
        self.network, self.device, self.half = network.to(device), torch.device(device), half

    def rows(self, count: int) -> EagerRows:
        return (CudaRows if self.device.type == "cuda" else EagerRows)(self, count)


class EagerRows:
    def __init__(self, program: EagerProgram, count: int) -> None:
        self._program, self._state = program, owned(program.network.initial_state(count))

    def run(self, inputs: Sequence[Array], first: int = 0) -> list[Array]:
        tensors = [torch.tensor(array, device=self._program.device) for array in inputs]
        return [output.cpu().numpy() for output in self._advance(tensors, first)]

    @torch.no_grad()
    def _advance(self, inputs: list[Tensor], first: int) -> list[Tensor]:
        program = self._program
        held = map_state(lambda tensor: tensor[first : first + len(inputs[0])], self._state)
        with torch.autocast(program.device.type, torch.bfloat16, program.half, cache_enabled=False):
            *outputs, updated = program.network(*inputs, held)
        for old, new in zip(leaves(held), leaves(updated), strict=True):
            if new is not old:
                old.copy_(new)
        return outputs

    def reset(self, row: int) -> None:
        for tensor in leaves(self._state):
            tensor[row] = 0

    def fork(self, source: int, target: int) -> None:
        for tensor in leaves(self._state):
            tensor[target] = tensor[source]


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: list[Tensor]


class CudaRows(EagerRows):
    """Replays a step's thousands of small kernels as one launch. The state stays where it is."""

    def __init__(self, program: EagerProgram, count: int) -> None:
        super().__init__(program, count)
        self._runs: Counter[tuple[int, ...]] = Counter()
        self._recordings: dict[tuple[int, ...], _Recording] = {}

    @cached_property
    def _pool(self) -> Any:
        """Recordings never run at once, and outputs are copied at once, so they share memory."""
        return torch.cuda.graph_pool_handle()

    def run(self, inputs: Sequence[Array], first: int = 0) -> list[Array]:
        key = first, *inputs[0].shape
        self._runs[key] += 1
        if self._runs[key] <= WARM_RUNS:
            return super().run(inputs, first)
        if key not in self._recordings:
            self._recordings[key] = self._record(inputs, first)
        graph, slots, outputs = self._recordings[key]
        for slot, array in zip(slots, inputs, strict=True):
            slot.copy_(torch.tensor(array))
        graph.replay()
        return [output.cpu().numpy() for output in outputs]

    def _record(self, inputs: Sequence[Array], first: int) -> _Recording:
        """Recording runs nothing, so it leaves the state as it was."""
        graph = torch.cuda.CUDAGraph()
        slots = [torch.tensor(array, device=self._program.device) for array in inputs]
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            outputs = self._advance(slots, first)
        return _Recording(graph, slots, outputs)
