"""Weight files."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from antiphon.errors import ModelError, OutputError, first_line
from antiphon.files import atomic


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path}: damaged or cut short: {first_line(error)}") from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with atomic(path) as draft:
        draft.touch()
        mode = draft.stat().st_mode
        try:
            save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, draft)
        except SafetensorError as error:
            raise OutputError(f"{path}: cannot write: {first_line(error)}") from error
        draft.chmod(mode)  # safetensors makes its files private, and models are for sharing
