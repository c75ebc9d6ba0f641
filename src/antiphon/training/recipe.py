"""Recipes: what to train, on what, in which stages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    Discriminator,
    Field,
    PositiveFloat,
    PositiveInt,
    Tag,
    ValidationError,
    model_validator,
)

from antiphon.corpus.splits import HoldOut
from antiphon.errors import TrainingError, first_line
from antiphon.models.config import NetworkConfig, Sampling
from antiphon.schema import Schema
from antiphon.synth.asker import Variety
from antiphon.synth.bank import Voicing
from antiphon.synth.completion import Completion
from antiphon.synth.plan import Timing
from antiphon.synth.synthesis import Synthesis

SHIPPED = Path(__file__).parent.parent / "recipes"


class ScriptData(Variety):
    """Fresh dialogues, spliced from a script's clips."""

    script: str
    language: str = ""  # of text that states none
    complete: Completion | None = None  # as `teach` does
    agent_voices: list[str] = []
    voices: dict[str, Voicing] = Field(min_length=1)  # by engine
    dev_voices: dict[str, Voicing] = {"kokoro": Voicing(clips=1), "piper": Voicing(clips=1)}
    recordings: str = ""  # of transcribed talk outside the script, as `data import` takes them
    echo_takes: int = Field(0, ge=0)  # of each answer, as the user's microphone hears it
    murmur_takes: int = Field(0, ge=0)  # of each backchannel that the user says
    timing: Timing = Timing()


class StoredData(Schema):
    """How to read a corpus. A `view` other than `stored` is for monologues."""

    view: Literal["stored", "book", "heard"] = "stored"
    language: str | None = None  # only the conversations in this one
    hold_out: HoldOut = HoldOut()


class CorpusData(StoredData):
    corpus: str


class SynthData(StoredData):
    """A corpus that the run voices from a script, as `data synth` does, and keeps in the cache."""

    synth: str
    settings: Synthesis = Synthesis()


def _kind_of_data(data: Any) -> str:
    keys = dict(data) if isinstance(data, Schema | dict) else {}
    return next((kind for kind in ("script", "synth") if kind in keys), "corpus")


Data = Annotated[
    Annotated[ScriptData, Tag("script")]
    | Annotated[SynthData, Tag("synth")]
    | Annotated[CorpusData, Tag("corpus")],
    Discriminator(_kind_of_data),
]
# A preset or a model to go on from, or else a network's settings.
Origin = Annotated[
    Annotated[str, Tag("name")] | Annotated[NetworkConfig, Tag("settings")],
    Discriminator(lambda model: "name" if isinstance(model, str) else "settings"),
]


class StoppingRule(Schema):
    patience: int = Field(ge=1)  # validations in a row that may fail to improve
    min_gain: float = Field(0.0, ge=0)


class Stage(Schema):
    name: str = Field(pattern=r"^[\w-]+$")
    steps: int = Field(ge=1)
    frames: int = Field(ge=1)  # in each row of a batch
    rows: int = Field(0, ge=0)  # in a batch, over all processes
    mix: dict[str, PositiveFloat] = {}  # each data source's weight; equal if left out
    groups: dict[str, PositiveInt] = {}  # from each source in a batch: replaces `rows` and `mix`
    group_size: int = Field(4, ge=1)
    losses: dict[str, Any] = {}  # the model family's own options

    learning_rate: float = Field(gt=0)
    optimiser: Literal["adamw", "muon"] = "adamw"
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
    blend: float = Field(0.0, ge=0, lt=1)  # share of the starting weights in the stage's result
    stop: StoppingRule | None = None

    @model_validator(mode="after")
    def _batch_is_given_once(self) -> Self:
        if bool(self.rows) == bool(self.groups) or (self.groups and self.mix):
            raise ValueError("give either `rows`, with an optional `mix`, or `groups`")
        return self

    @property
    def batch_rows(self) -> int:
        return self.rows or sum(self.groups.values()) * self.group_size


class Recipe(Schema):
    model: Origin
    options: dict[str, Any] = {}  # the model family's own
    description: str = ""  # for the model's card
    keep_takes: bool = False  # answers that the model was taught are not voiced again
    seed: int = Field(0, ge=0)
    data: dict[str, Data] = Field(min_length=1)
    stages: list[Stage] = Field(min_length=1)
    sampling: Sampling = Sampling()  # the finished model's default
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    store: Literal["float32", "float16", "bfloat16"] = "float32"
    parallel: Literal["ddp", "fsdp"] = "ddp"
    checkpoint_activations: bool = False
    save_every: int = Field(250, ge=1)
    sample_frames: int = Field(125, ge=0)  # of the spoken sample beside each checkpoint

    @model_validator(mode="after")
    def _stages_are_consistent(self) -> Self:
        if len({stage.name.casefold() for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have the same name")
        for stage in self.stages:
            for name in self.weights(stage).keys() - self.data.keys():
                raise ValueError(
                    f"stage '{stage.name}' mixes '{name}'; choose from: {', '.join(self.data)}"
                )
        return self

    def weights(self, stage: Stage) -> dict[str, float]:
        """The sources that a stage draws on, and how often."""
        return dict(stage.mix or stage.groups or dict.fromkeys(self.data, 1.0))


def find_recipe(name: str) -> Path:
    """A file, or the name of a shipped recipe."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    if Path(name).is_file():
        return Path(name)
    if name not in shipped:
        raise TrainingError(f"{name}: no such recipe; give a file or one of {', '.join(shipped)}")
    return shipped[name]


def read_recipe(path: Path, changes: Sequence[str] = ()) -> Recipe:
    """Each change is like `stages.0.steps=100`, where `*` stands for every stage or source."""
    recipe = Recipe.from_yaml(path, TrainingError)
    values = recipe.model_dump()
    for change in changes:
        place, _, value = change.partition("=")
        try:
            _put(values, place.split("."), yaml.load(value, yaml.BaseLoader))
        except (LookupError, TypeError, ValueError, yaml.YAMLError) as error:
            raise TrainingError(f"{path}: cannot set {change}; write it like seed=1") from error
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise TrainingError(f"{path}, as changed: {first_line(error)}") from error


def _put(node: Any, place: list[str], value: Any) -> None:
    keys: Any = list(range(len(node)) if isinstance(node, list) else node)
    if place[0] != "*":
        keys = [int(place[0]) if isinstance(node, list) else place[0]]
    for key in keys:
        if place[1:]:
            _put(node[key], place[1:], value)
        else:
            node[key] = value


def locate(name: str, base: Path) -> Path:
    """A path in a recipe is beside the recipe if it exists there, or else as typed."""
    return base / name if (base / name).exists() else Path(name).expanduser()


def locate_script(name: str, base: Path) -> Path:
    """A folder beside the recipe does not hide a shipped script of the same name."""
    return base / name if (base / name).is_file() else Path(name).expanduser()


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
