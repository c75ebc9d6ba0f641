"""What differs between model families in a run. The trainer knows only this."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor

from antiphon.errors import TrainingError, first_line
from antiphon.layers.storage import read_tensors, write_tensors
from antiphon.models.config import ModelConfig
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import DuplexModel, Objective
from antiphon.models.weights import build_network, write_model
from antiphon.schema import Schema
from antiphon.training.data import Mixture, Source
from antiphon.training.recipe import Recipe

HEADS = "heads.safetensors"  # beside a model: what only training uses
Weights = dict[str, Tensor]  # an objective's state: the network's names start with `model.`


@dataclass
class Family(ABC):
    recipe: Recipe
    base: Path  # the recipe's folder
    origin: ModelFolder | None  # the model that the run goes on from, if any
    config: ModelConfig  # of the model that the run makes
    sources: dict[str, Source]

    def __post_init__(self) -> None:  # noqa: B027
        """A family may fit `config` to the data."""

    @abstractmethod
    def check(self, mixture: Mixture) -> None:
        """Refuse a stage that cannot work. Every stage is checked before the first step."""

    @abstractmethod
    def objective(self, mixture: Mixture, before: ModelFolder | None) -> tuple[Objective, set[str]]:
        """A stage's objective, starting from `before`, and the names of the weights it loaded."""

    def write(self, folder: Path, weights: Weights, card: str) -> None:
        """A stage's model folder. The last stage's files are copied out as the run's result."""
        if heads := {k: v for k, v in weights.items() if not k.startswith("model.")}:
            write_tensors(folder / HEADS, heads)
        write_model(folder, self.config, network_weights(weights), card)

    def network(self, weights: Weights) -> DuplexModel:
        """To speak a sample with."""
        with torch.device("meta"):
            model = build_network(self.config.network)
        model.load_state_dict(network_weights(weights), assign=True)
        return model.eval()

    def measure(self, mixture: Mixture, weights: Weights) -> dict[str, float]:
        """Figures that are taken once, when a stage has ended."""
        return {}


def stored_heads(before: ModelFolder, objective: Objective) -> Weights:
    """Those of an earlier stage's heads that this objective has too, in the same shape."""
    path, own = before.weights.with_name(HEADS), objective.state_dict()
    stored = read_tensors(path) if path.exists() else {}
    return {k: v for k, v in stored.items() if k in own and own[k].shape == v.shape}


def network_weights(weights: Weights) -> Weights:
    return {k.removeprefix("model."): v for k, v in weights.items() if k.startswith("model.")}


def settings[Settings: Schema](
    schema: type[Settings], values: dict[str, object], place: str
) -> Settings:
    """A family's own part of the recipe: its `options`, or a stage's `losses`."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise TrainingError(f"{place}: {first_line(error)}") from error
