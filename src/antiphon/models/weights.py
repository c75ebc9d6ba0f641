"""Build, load and save networks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from antiphon.errors import ModelError
from antiphon.files import atomic, require_vacant, write_text
from antiphon.layers.storage import read_tensors, write_tensors
from antiphon.models.config import PRESETS, ModelConfig, NetworkConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.folder import CARD, CONFIG, WEIGHTS, ModelFolder
from antiphon.models.interface import DuplexModel


def build_network(config: NetworkConfig) -> DuplexModel:
    return Dauys(config)


def load_network(config: NetworkConfig, path: Path) -> DuplexModel:
    with torch.device("meta"):
        network = build_network(config)
    tensors = read_tensors(path)
    expected = {name: list(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: list(tensor.shape) for name, tensor in tensors.items()}
    for name in sorted(expected | found):
        if expected.get(name) != found.get(name):
            raise ModelError(
                f"{path}: does not fit {CONFIG}: {name} is {found.get(name, 'missing')}, "
                f"expected {expected.get(name, 'nothing')}"
            )
        tensors[name] = tensors[name].float()
        if not tensors[name].isfinite().all():
            raise ModelError(f"{path}: damaged: {name} holds NaN or infinite values")
    network.load_state_dict(tensors, assign=True)
    return network.eval()


def write_model(
    folder: Path, config: ModelConfig, tensors: Mapping[str, Tensor], card: str
) -> None:
    """The config comes last: until it is there, the folder is not a model."""
    write_tensors(folder / WEIGHTS, tensors)
    write_text(folder / CARD, card)
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")


def preset(name: str) -> NetworkConfig:
    if name not in PRESETS:
        raise ModelError(f"{name}: unknown preset; choose from {', '.join(PRESETS)}")
    return PRESETS[name]


def initialise(name: str, folder: Path, seed: int = 0) -> None:
    """Write an untrained model."""
    config = ModelConfig(network=preset(name))
    require_vacant(folder)
    torch.manual_seed(seed)
    with atomic(folder) as draft:
        card = f"# {name}\n\nAn untrained Antiphon model, from `antiphon init {name}`.\n"
        write_model(draft, config, build_network(config.network).state_dict(), card)


def describe(folder: ModelFolder) -> dict[str, Any]:
    network = folder.network()
    return {
        "model": folder.name,
        "family": folder.config.network.family,
        "format_version": folder.config.format_version,
        "parameters": sum(p.numel() for p in network.parameters()),
        "trainable": sum(p.numel() for p in network.parameters() if p.requires_grad),
        "frozen": sum(p.numel() for p in network.parameters() if not p.requires_grad),
        "bytes": folder.weights.stat().st_size,
        "components": network.components(),
        "prompts": folder.config.prompts,
    }
