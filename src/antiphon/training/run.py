"""A whole run: check the recipe and its data, go through the stages, leave a model folder."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from pydantic import ValidationError

from antiphon.errors import TrainingError, first_line
from antiphon.files import atomic, make_folder, remove, write_text
from antiphon.layers.hardware import keep_freed_memory
from antiphon.layers.storage import read_tensors, write_tensors
from antiphon.models.config import PRESETS, ModelConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import DauysLosses, DauysObjective, Labels
from antiphon.models.folder import CONFIG, ModelFolder
from antiphon.models.interface import DuplexModel, Objective
from antiphon.models.weights import build_network, write_model
from antiphon.progress import say
from antiphon.training.checkpoint import remove_checkpoints
from antiphon.training.data import ScriptSource, Source, vocabulary
from antiphon.training.journal import Journal
from antiphon.training.learner import Learner
from antiphon.training.recipe import Recipe, Stage, differences, find_recipe
from antiphon.training.sample import write_sample
from antiphon.training.stage import BEST, run_stage
from antiphon.training.world import World, join_world
from antiphon.workers import cores

RUN = "run"  # inside the output folder: everything that is not the finished model
HEADS = "heads.safetensors"  # beside a stage's model: what only training uses


def train(recipe_name: str, output: Path) -> None:
    path = find_recipe(recipe_name)
    recipe = Recipe.from_yaml(path, TrainingError)
    _check_output(output, "recipe", recipe.model_dump(mode="json"))
    if (output / CONFIG).exists():
        say(f"{output}: this run has already finished")
        return
    torch.set_num_threads(min(cores(), torch.get_num_threads()))
    torch.set_flush_denormal(True)
    keep_freed_memory()
    with join_world() as world:
        run = Run(recipe, path.parent, output, world)
        with _claim(run), closing(Journal(output / RUN, world.leads)) as journal:
            for index in range(len(recipe.stages)):
                run.complete_stage(index, journal)
            if world.leads:
                run.publish()


class Run:
    def __init__(self, recipe: Recipe, base: Path, output: Path, world: World) -> None:
        self.recipe, self.output, self.world = recipe, output, world
        self.origin: ModelFolder | None = None
        if not isinstance(recipe.model, str):
            network = recipe.model
        elif recipe.model in PRESETS:
            network = PRESETS[recipe.model]
        else:
            beside = base / recipe.model
            self.origin = ModelFolder.open(beside if beside.is_dir() else recipe.model)
            network = self.origin.config.network
        for stage in recipe.stages:
            self._check_stage(stage)

        with world.leader_first():
            self.sources: dict[str, Source] = {
                name: ScriptSource(data, base, recipe.seed, cores())
                for name, data in recipe.data.items()
            }
        scripts = [source.script for source in self.sources.values() if source.script]
        questions = [question.id for script in scripts for question in script.questions]
        self.labels = Labels(sorted(set(questions)), vocabulary(self.sources))
        prompts = defaultdict(list)
        for question in (question for script in scripts for question in script.known):
            prompts[question.topic].append(question.example)
        codec = next(iter(self.sources.values())).codec
        self.config = ModelConfig(
            network=network, sampling=recipe.sampling, codec=codec, prompts=prompts
        )

    def _check_stage(self, stage: Stage) -> None:
        try:
            DauysLosses.model_validate(stage.losses)
        except ValidationError as error:
            raise TrainingError(f"stage '{stage.name}', losses: {first_line(error)}") from error
        if stage.rows < self.world.size * stage.accumulate:
            raise TrainingError(
                f"stage '{stage.name}': {stage.rows} rows cannot be cut into {stage.accumulate} "
                f"pieces on each of {self.world.size} processes; raise `rows`"
            )

    def folder(self, index: int) -> Path:
        return self.output / RUN / self.recipe.stages[index].name

    def objective(self, index: int) -> Objective:
        """With the weights that the stage starts from."""
        stage = self.recipe.stages[index]
        torch.manual_seed(self.recipe.seed)
        before = ModelFolder.open(self.folder(index - 1) / "model") if index else self.origin
        model: DuplexModel = before.network() if before else build_network(self.config.network)
        assert isinstance(model, Dauys)
        objective = DauysObjective(model, DauysLosses.model_validate(stage.losses), self.labels)
        if before and (heads := before.weights.with_name(HEADS)).exists():
            shapes = {name: tensor.shape for name, tensor in objective.state_dict().items()}
            fitting = {k: v for k, v in read_tensors(heads).items() if shapes.get(k) == v.shape}
            objective.load_state_dict(fitting, strict=False)
        for prefix in stage.freeze:
            chosen = [p for name, p in model.named_parameters() if name.startswith(prefix)]
            if not chosen:
                raise TrainingError(f"stage '{stage.name}': no parameter starts with '{prefix}'")
            for parameter in chosen:
                parameter.requires_grad_(False)
        return objective

    def complete_stage(self, index: int, journal: Journal) -> None:
        stage, folder = self.recipe.stages[index], self.folder(index)
        if not (folder / "model").exists():
            learner = Learner(self.objective(index), self.recipe, stage, self.world)
            speak = partial(write_sample, learner, self.config)
            run_stage(learner, self.recipe, self.sources, folder, journal, speak)
            weights = learner.weights()
            if self.world.leads:
                kept = read_tensors(folder / BEST) if stage.keep == "best" else weights
                model = {
                    k.removeprefix("model."): v for k, v in kept.items() if k.startswith("model.")
                }
                with atomic(folder / "model") as draft:
                    write_tensors(
                        draft / HEADS, {k: v for k, v in kept.items() if not k.startswith("model.")}
                    )
                    write_model(draft, self.config, model, self._card(index))
        self.world.wait()
        if self.world.leads:
            remove_checkpoints(folder)
            remove(folder / BEST)

    def publish(self) -> None:
        last = len(self.recipe.stages) - 1
        weights = read_tensors(ModelFolder.open(self.folder(last) / "model").weights)
        dtype = getattr(torch, self.recipe.store)
        stored = {name: tensor.to(dtype) for name, tensor in weights.items()}
        write_model(self.output, self.config, stored, self._card(last))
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
    data = {name: source.identity for name, source in run.sources.items()}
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
