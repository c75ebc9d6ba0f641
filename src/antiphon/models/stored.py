"""A weight file's tensors, described from its header and read one at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from torch import Tensor

from antiphon.errors import ModelError, first_line


class Stored(NamedTuple):
    path: Path
    shape: list[int]
    dtype: str  # as safetensors names it, such as BF16
    read: Callable[[], Tensor]

    def changed(self, change: Callable[[Tensor], Tensor], shape: list[int]) -> Stored:
        return self._replace(shape=shape, read=lambda: change(self.read()))


def index_tensors(path: Path) -> dict[str, Stored]:
    try:
        # Not mapped: the file's pages would count as a second copy of converted weights.
        file = safe_open(path, "pt", backend="pread")
        headers = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path}: damaged or cut short: {first_line(error)}") from error
    return {
        name: Stored(path, header.get_shape(), header.get_dtype(), partial(file.get_tensor, name))
        for name, header in headers.items()
    }
