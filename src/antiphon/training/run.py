"""A whole run: check the recipe and its data, go through the stages, leave a model folder."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from antiphon.errors import TrainingError, first_line
from antiphon.files import atomic, make_folder, remove, write_text
from antiphon.layers.storage import read_tensors, write_tensors
from antiphon.models.folder import CONFIG, ModelFolder
from antiphon.progress import say
from antiphon.synth.takes import write_takes
from antiphon.training.checkpoint import remove_checkpoints
from antiphon.training.forecast import Forecast, forecast
from antiphon.training.journal import Journal
from antiphon.training.learner import Learner
from antiphon.training.recipe import Recipe, differences, find_recipe, read_recipe
from antiphon.training.sample import write_sample
from antiphon.training.setup import Setup, set_up
from antiphon.training.stage import BEST, run_stage
from antiphon.training.world import World, join_world

RUN = "run"  # inside the output folder: everything that is not the finished model


def train(recipe_name: str, output: Path, changes: Sequence[str] = ()) -> None:
    """Train, or resume. Each change is like `stages.0.steps=100`."""
    recipe, base = _read(recipe_name, output, changes)
    if (output / CONFIG).exists():
        say(f"{output}: this run has already finished")
        return
    with join_world() as world:
        run = Run(set_up(recipe, base, world), output, world)
        with _claim(run), closing(Journal(output / RUN, world.leads)) as journal:
            for index in range(len(recipe.stages)):
                run.complete_stage(index, journal)
            if world.leads:
                run.publish()


def dry_run(recipe_name: str, output: Path, changes: Sequence[str] = ()) -> Forecast | None:
    """Make every check and time a few steps. It writes nothing in `output`. None off the leader."""
    recipe, base = _read(recipe_name, output, changes)
    with join_world() as world:
        expected = forecast(set_up(recipe, base, world), world)
        return expected if world.leads else None


def _read(recipe_name: str, output: Path, changes: Sequence[str]) -> tuple[Recipe, Path]:
    path = find_recipe(recipe_name)
    recipe = read_recipe(path, changes)
    _check_output(output, "recipe", recipe.model_dump(mode="json"))
    return recipe, path.parent


class Run:
    def __init__(self, setup: Setup, output: Path, world: World) -> None:
        self.setup, self.output, self.world = setup, output, world
        self.family, self.recipe = setup.family, setup.family.recipe

    def folder(self, index: int) -> Path:
        return self.output / RUN / self.recipe.stages[index].name

    def complete_stage(self, index: int, journal: Journal) -> None:
        mixture, folder = self.setup.mixtures[index], self.folder(index)
        if not (folder / "model").exists():
            origin = self.family.origin
            before = ModelFolder.open(self.folder(index - 1) / "model") if index else origin
            objective, _ = self.setup.objective(index, before)
            learner = Learner(objective, self.recipe, mixture.stage, self.world)
            speak = partial(write_sample, learner, self.family)
            run_stage(learner, self.recipe, mixture, folder, journal, speak)
            weights = learner.weights()
            if self.world.leads:
                kept = read_tensors(folder / BEST) if mixture.stage.keep == "best" else weights
                if mixture.stage.blend:
                    start = self.setup.objective(index, before)[0].state_dict()
                    kept = {k: v.lerp(start[k], mixture.stage.blend) for k, v in kept.items()}
                with atomic(folder / "model") as draft:
                    self.family.write(draft, kept, self._card(index))
                    journal.measured(mixture.stage.name, self.family.measure(mixture, kept))
        self.world.wait()
        if self.world.leads:
            remove_checkpoints(folder)
            remove(folder / BEST)

    def publish(self) -> None:
        """The config comes last: until it is there, the folder is not a model."""
        dtype = getattr(torch, self.recipe.store)
        taught = (source.answers.items() for source in self.family.sources.values())
        write_takes(self.output, dict(chain(*taught)))
        files = (self.folder(len(self.recipe.stages) - 1) / "model").iterdir()
        for file in sorted(files, key=lambda file: file.name == CONFIG):
            if file.suffix == ".safetensors":
                stored = {name: tensor.to(dtype) for name, tensor in read_tensors(file).items()}
                write_tensors(self.output / file.name, stored)
            else:
                with atomic(self.output / file.name) as draft:
                    shutil.copyfile(file, draft)
        say(f"Done. Try it: antiphon talk --model {self.output}")

    def _card(self, index: int) -> str:
        stages = ", ".join(f"{s.name} ({s.steps:,} steps)" for s in self.recipe.stages[: index + 1])
        about = self.recipe.description.strip() or "A full-duplex speech model on the Mimi codec."
        return f"# Antiphon model\n\n{about}\n\nStages planned by its recipe: {stages}.\n"


def _check_output(output: Path, name: str, settings: Any) -> None:
    """The folder must be vacant, or hold this same run."""
    noted = output / RUN / f"{name}.json"
    if noted.exists():
        try:
            changes = differences(json.loads(noted.read_bytes()), settings)
        except ValueError as error:
            raise TrainingError(f"{noted}: damaged: {first_line(error)}") from error
        if changes:
            raise TrainingError(
                f"{output}: holds a run with other {name} settings ({'; '.join(changes[:5])}); "
                "undo the change to resume it, or choose another folder"
            )
    elif output.is_file() or any(path.name != RUN for path in output.glob("*")):
        raise TrainingError(f"{output}: already exists and is not a run; choose another folder")


@contextmanager
def _claim(run: Run) -> Iterator[None]:
    """Keep other processes out of the folder, and note what the run is made from."""
    data = {name: source.identity for name, source in run.family.sources.items()}
    _check_output(run.output, "data", data)
    if not run.world.leads:
        yield
        return
    folder = make_folder(run.output / RUN)
    try:
        with FileLock(folder / "lock", timeout=0):
            for draft in list(run.output.rglob(".*.part")):  # left by a kill
                remove(draft)
            write_text(folder / "recipe.json", run.recipe.model_dump_json(indent=2))
            write_text(folder / "data.json", json.dumps(data))
            yield
    except Timeout as error:
        raise TrainingError(f"{run.output}: another process is training here") from error
