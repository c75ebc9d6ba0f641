"""The exact path: the PyTorch network itself."""

from collections.abc import Sequence
from typing import Any

import torch

from antiphon.graphs.program import Array
from antiphon.layers.state import leaves, map_state


class EagerProgram:
    def __init__(self, network: Any) -> None:
        self.network = network

    def rows(self, count: int) -> "EagerRows":
        return EagerRows(self.network, count)


class EagerRows:
    def __init__(self, network: Any, count: int) -> None:
        self._network, self._state = network, network.initial_state(count)

    @torch.no_grad()
    def run(self, inputs: Sequence[Array], first: int = 0) -> list[Array]:
        held = map_state(lambda tensor: tensor[first : first + len(inputs[0])], self._state)
        *outputs, updated = self._network(*map(torch.tensor, inputs), held)
        for old, new in zip(leaves(held), leaves(updated), strict=True):
            old.copy_(new)
        return [output.numpy() for output in outputs]

    def reset(self, row: int) -> None:
        for tensor in leaves(self._state):
            tensor[row] = 0

    def fork(self, source: int, target: int) -> None:
        for tensor in leaves(self._state):
            tensor[target] = tensor[source]
