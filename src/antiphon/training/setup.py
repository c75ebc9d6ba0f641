"""From a recipe to a checked plan: its data, its model family and each stage's batches."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch

from antiphon.codec.mimi import Mimi
from antiphon.errors import CorpusError, TrainingError
from antiphon.files import cache_folder, digest
from antiphon.layers.hardware import keep_freed_memory
from antiphon.models.config import PRESETS, DauysConfig, ModelConfig, NetworkConfig
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import Objective
from antiphon.synth.answers import Answer
from antiphon.synth.clips import EDITION
from antiphon.synth.readers import read_script
from antiphon.synth.synthesis import synthesise_corpus
from antiphon.synth.takes import read_takes
from antiphon.training.corpus_source import CorpusSource
from antiphon.training.data import Mixture, Source
from antiphon.training.dauys import DauysFamily
from antiphon.training.family import Family
from antiphon.training.moshi import MoshiFamily
from antiphon.training.recipe import (
    CorpusData,
    Recipe,
    ScriptData,
    SynthData,
    locate,
    locate_script,
)
from antiphon.training.script_source import Banks, ScriptSource
from antiphon.training.world import World
from antiphon.workers import cores

MAX_PROMPTS = 100  # of a topic, in the model's list of things to ask
FAMILIES: dict[str, type[Family]] = {"dauys": DauysFamily, "moshi": MoshiFamily}


@dataclass(frozen=True)
class Setup:
    family: Family
    mixtures: list[Mixture]  # one for each stage

    def objective(self, index: int, before: ModelFolder | None) -> tuple[Objective, set[str]]:
        """As a stage starts, and the names of the weights that were loaded."""
        stage = self.mixtures[index].stage
        torch.manual_seed(self.family.recipe.seed)
        objective, loaded = self.family.objective(self.mixtures[index], before)
        named = dict(objective.model.named_parameters())
        for prefix in stage.freeze:
            chosen = [parameter for name, parameter in named.items() if name.startswith(prefix)]
            if not chosen:
                raise TrainingError(f"stage '{stage.name}': no parameter starts with '{prefix}'")
            for parameter in chosen:
                parameter.requires_grad_(False)
        if not any(parameter.requires_grad for parameter in objective.parameters()):
            raise TrainingError(f"stage '{stage.name}': `freeze` leaves nothing to train")
        return objective, loaded


def set_up(recipe: Recipe, base: Path, world: World) -> Setup:
    torch.set_num_threads(min(cores(), torch.get_num_threads()))
    torch.set_flush_denormal(True)
    keep_freed_memory()
    for stage in recipe.stages:
        if stage.optimiser == "muon" and recipe.parallel == "fsdp":
            raise TrainingError(
                f"stage '{stage.name}': Muon needs whole matrices; use `parallel: ddp`"
            )
        if stage.batch_rows < world.size * stage.accumulate:
            raise TrainingError(
                f"stage '{stage.name}': {stage.batch_rows} rows cannot be cut into "
                f"{stage.accumulate} pieces on each of {world.size} processes; lower `accumulate`"
            )
    origin, network = _origin(recipe, base)
    with world.leader_first():
        codec = Mimi.load().fingerprint
        if origin:
            origin.require_codec(codec)
        taught = read_takes(origin.source.folder) if origin and recipe.keep_takes else {}
        sources = _sources(recipe, base, network, codec, taught)

    prompts: dict[str, list[str]] = defaultdict(list)
    for source in sources.values():
        for question in source.script.known if source.script else ():
            listed = prompts[question.topic]
            if len(listed) < MAX_PROMPTS and question.example not in listed:
                listed.append(question.example)
    config = ModelConfig(network=network, sampling=recipe.sampling, codec=codec, prompts=prompts)
    family = FAMILIES[network.family](recipe, base, origin, config, sources)
    mixtures = [Mixture(sources, recipe, stage) for stage in recipe.stages]
    for mixture in mixtures:
        family.check(mixture)
    return Setup(family, mixtures)


def _origin(recipe: Recipe, base: Path) -> tuple[ModelFolder | None, NetworkConfig]:
    if not isinstance(recipe.model, str):
        return None, recipe.model
    if recipe.model in PRESETS:
        return None, PRESETS[recipe.model]
    folder = locate(recipe.model, base)
    local = folder.is_dir() and recipe.model != "starter"  # the bundled one, as for `--model`
    origin = ModelFolder.open(folder if local else recipe.model)
    return origin, origin.config.network


def _sources(
    recipe: Recipe, base: Path, network: NetworkConfig, codec: str, taught: dict[str, Answer]
) -> dict[str, Source]:
    """Stored corpora first: a mistake in one must not wait behind an hour of synthesis."""
    ear = isinstance(network, DauysConfig) and network.ear.input == "features"
    sources: dict[str, Source] = {}
    for name, data in recipe.data.items():
        if isinstance(data, CorpusData):
            sources[name] = CorpusSource(locate(data.corpus, base), data, ear)
            if sources[name].codec != codec:
                raise CorpusError(
                    f"{data.corpus}: encoded by the codec {sources[name].codec}, not {codec}; "
                    "make the corpus again"
                )
    banks: Banks = {}
    for name, data in recipe.data.items():
        if isinstance(data, ScriptData):
            sources[name] = ScriptSource(data, base, recipe.seed, cores(), banks, taught)
        elif isinstance(data, SynthData):
            script = read_script(locate_script(data.synth, base))
            folder = cache_folder("corpora") / digest(script, data.settings, codec, EDITION)
            synthesise_corpus(script, folder, data.settings)
            sources[name] = CorpusSource(folder, data, ear)
    return sources
