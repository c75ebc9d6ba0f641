"""Start the tower's Mamba-2 blocks from the first layers of a text model."""

import pickle
from pathlib import Path

import torch
from torch import Tensor

from antiphon.errors import ModelError, first_line
from antiphon.hub import fetch, is_repository
from antiphon.models.dauys.network import Dauys

FILE = "pytorch_model.bin"


def tower_weights(model: Dauys, source: Path | str) -> dict[str, Tensor]:
    """From a file, folder or repository in the layout of state-spaces/mamba2-130m."""
    path = Path(source) / FILE if Path(source).is_dir() else Path(source)
    if not path.exists() and is_repository(str(source)):
        path = fetch(str(source), FILE)
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: holds something other than weights") from error
    except (OSError, RuntimeError, EOFError) as error:
        raise ModelError(f"{path}: cannot be read: {first_line(error)}") from error

    weights = {}
    slots = [slot for slot, kind in enumerate(model.config.tower.layout) if kind == "M"]
    for layer, slot in enumerate(slots):
        for name, own in model.tower[slot].state_dict().items():
            key = f"backbone.layers.{layer}.{name}"
            found = stored.get(key) if isinstance(stored, dict) else None
            if not isinstance(found, Tensor) or found.shape != own.shape:
                shape = list(found.shape) if isinstance(found, Tensor) else "missing"
                raise ModelError(
                    f"{path}: {key} is {shape} and the tower needs {list(own.shape)}; "
                    "leave out `tower_from` to start from scratch"
                )
            weights[f"tower.{slot}.{name}"] = found
    return weights
