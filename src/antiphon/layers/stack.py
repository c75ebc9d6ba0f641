"""A list of layers that remembers their type."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from torch import nn


class Stack[Layer: nn.Module](nn.ModuleList):
    if TYPE_CHECKING:

        def __init__(self, layers: Iterable[Layer]) -> None: ...

        def __iter__(self) -> Iterator[Layer]: ...

        def __getitem__(self, index: int) -> Layer: ...  # type: ignore[override]
