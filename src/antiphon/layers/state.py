"""A network's state is nested tuples of tensors, each with the batch first."""

from collections.abc import Callable
from typing import Any

from torch import Tensor


def leaves(state: Any) -> list[Tensor]:
    return [state] if isinstance(state, Tensor) else [x for part in state for x in leaves(part)]


def map_state[State](change: Callable[[Tensor], Tensor], state: State) -> State:
    """The same structure, with every tensor changed."""
    node: Any = state
    if isinstance(node, Tensor):
        node = change(node)
    else:
        node = rebuilt(node, [map_state(change, part) for part in node])
    return node


def repeated[State](state: State, rows: int) -> State:
    """Copies of a state of one row."""
    return map_state(lambda part: part.repeat_interleave(rows, dim=0), state)


def rebuilt(node: Any, parts: list[Any]) -> Any:
    """A tuple of the same kind."""
    return node._make(parts) if hasattr(node, "_make") else tuple(parts)
