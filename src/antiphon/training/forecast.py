"""What a run will load, train, hold in memory and take, from a rehearsal of each stage."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from antiphon.training.learner import Learner
from antiphon.training.setup import Setup
from antiphon.training.world import World

TIMED_STEPS = 2


@dataclass(frozen=True)
class Part:
    name: str
    parameters: int
    loaded: bool  # from a file or the stage before; if not, fresh
    frozen: bool


@dataclass(frozen=True)
class StageForecast:
    name: str
    steps: int
    parts: list[Part]
    memory: int  # bytes on each device: weights, gradients, AdamW's state and saved activations
    seconds: float  # of all its steps, without validation and saving


@dataclass(frozen=True)
class Forecast:
    data: dict[str, str]
    stages: list[StageForecast]


def forecast(setup: Setup, world: World) -> Forecast:
    family, stages, inherited = setup.family, [], set[str]()
    for index, mixture in enumerate(setup.mixtures):
        objective, loaded = setup.objective(index, family.origin)
        counts = Counter[tuple[str, bool, bool]]()
        for name, weight in objective.named_parameters():
            part = name.removeprefix("model.").split(".")[0]
            counts[part, name in loaded | inherited, not weight.requires_grad] += weight.numel()
        inherited = set(objective.state_dict())
        held = sum(p.nbytes * (4 if p.requires_grad else 1) for p in objective.parameters())
        held //= world.size if family.recipe.parallel == "fsdp" else 1

        stage = mixture.stage
        learner = Learner(objective, family.recipe, stage, world)
        with _saved_bytes(learner) as saved:
            learner.train_step(mixture.draw(0, learner.rows), 0)
        batches = [mixture.draw(step + 1, learner.rows) for step in range(TIMED_STEPS)]
        start = time.perf_counter()
        for step, rows in enumerate(batches, 1):
            learner.train_step(rows, step)
        seconds = (time.perf_counter() - start) / TIMED_STEPS * stage.steps
        parts = [
            Part(name, n, was_loaded, frozen) for (name, was_loaded, frozen), n in counts.items()
        ]
        stages.append(StageForecast(stage.name, stage.steps, parts, held + max(saved), seconds))
    return Forecast({name: source.summary for name, source in family.sources.items()}, stages)


@contextmanager
def _saved_bytes(learner: Learner) -> Iterator[list[int]]:
    """For each forward pass, the size of what it keeps for the backward pass."""
    sizes: list[int] = []
    seen: set[int] = set()

    def begin(*_: Any) -> None:
        sizes.append(0)
        seen.clear()

    def note(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        if not isinstance(tensor, torch.nn.Parameter) and storage.data_ptr() not in seen:
            seen.add(storage.data_ptr())
            sizes[-1] += storage.nbytes()
        return tensor.detach()

    with (
        learner.objective.register_forward_pre_hook(begin),
        torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor),
    ):
        yield sizes
