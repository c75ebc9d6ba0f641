"""Recipes: what to train, on what, in which stages."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from antiphon.errors import TrainingError
from antiphon.models.config import NetworkConfig, Sampling
from antiphon.schema import Schema
from antiphon.synth.bank import Voicing
from antiphon.synth.plan import Timing

SHIPPED = Path(__file__).parent.parent / "recipes"


class ScriptData(Schema):
    """Fresh dialogues, spliced from a script's clips."""

    script: str
    voices: dict[str, Voicing] = Field(min_length=1)  # by engine
    dev_voices: dict[str, Voicing] = {"kokoro": Voicing(clips=1), "piper": Voicing(clips=1)}
    echo_takes: int = Field(0, ge=0)  # of each answer, as the user's microphone hears it
    echo_share: float = Field(0.0, ge=0, le=1)
    timing: Timing = Timing()


class StoppingRule(Schema):
    patience: int = Field(ge=1)  # validations in a row that may fail to improve
    min_gain: float = Field(0.0, ge=0)


class Stage(Schema):
    name: str = Field(pattern=r"^[\w-]+$")
    steps: int = Field(ge=1)
    frames: int = Field(ge=1)  # in each row of a batch
    rows: int = Field(ge=1)  # in a batch, over all processes
    mix: dict[str, float] = {}  # each data source's weight; equal if left out
    losses: dict[str, Any] = {}  # the model family's own options

    learning_rate: float = Field(gt=0)
    schedule: Literal["cosine", "one-cycle"] = "cosine"
    warmup: float = Field(0.05, ge=0, lt=1)  # share of the steps
    weight_decay: float = Field(0.1, ge=0)
    clip: float = Field(1.0, gt=0)
    accumulate: int = Field(1, ge=1)  # pieces that each process cuts its rows into
    freeze: list[str] = []  # beginnings of parameter names
    stateful_until: int = Field(0, ge=0)  # until this step, rows carry state between batches

    validate_every: int = Field(500, ge=1)
    validation_rows: int = Field(48, ge=1)  # for each source and language
    keep: Literal["best", "last"] = "best"
    stop: StoppingRule | None = None


class Recipe(Schema):
    model: str | NetworkConfig  # a preset, a model to go on from, or a network's settings
    description: str = ""  # for the model's card
    seed: int = Field(0, ge=0)
    data: dict[str, ScriptData] = Field(min_length=1)
    stages: list[Stage] = Field(min_length=1)
    sampling: Sampling = Sampling()  # the finished model's default
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    store: Literal["float32", "float16", "bfloat16"] = "float32"
    parallel: Literal["ddp", "fsdp"] = "ddp"
    checkpoint_activations: bool = False
    save_every: int = Field(250, ge=1)

    @model_validator(mode="after")
    def _stages_are_consistent(self) -> Self:
        if len({stage.name.casefold() for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have the same name")
        for stage in self.stages:
            for name, weight in stage.mix.items():
                if name not in self.data or weight <= 0:
                    raise ValueError(
                        f"stage '{stage.name}' mixes '{name}': {weight:g}; "
                        f"give a positive weight to any of: {', '.join(self.data)}"
                    )
        return self


def find_recipe(name: str) -> Path:
    """A file, or the name of a shipped recipe."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    if Path(name).is_file():
        return Path(name)
    if name not in shipped:
        raise TrainingError(f"{name}: no such recipe; give a file or one of {', '.join(shipped)}")
    return shipped[name]


def differences(old: Any, new: Any, place: str = "") -> list[str]:
    """Each setting that differs between two dumped recipes."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        prefix = f"{place}." if place else ""
        return [d for k in old | new for d in differences(old.get(k), new.get(k), f"{prefix}{k}")]
    if old == new:
        return []
    plain = not isinstance(old, dict | list) and not isinstance(new, dict | list)
    return [f"{place} was {old} and is now {new}" if plain else place]
