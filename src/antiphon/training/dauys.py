"""Dauys in a run."""

from functools import cached_property

from antiphon.errors import TrainingError
from antiphon.models.config import DauysConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import DauysLosses, DauysObjective, Labels
from antiphon.models.dauys.text_start import tower_weights
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import Objective
from antiphon.models.weights import build_network
from antiphon.schema import Schema
from antiphon.text.words import words_of
from antiphon.training.data import Mixture
from antiphon.training.family import Family, Weights, settings, stored_heads
from antiphon.training.probes import probe_ear
from antiphon.training.recipe import Stage, locate

WHOLE = 10**9  # frames: longer than any conversation


class DauysOptions(Schema):
    tower_from: str | None = None  # a Mamba-2 text model, such as state-spaces/mamba2-130m


def _losses(stage: Stage) -> DauysLosses:
    return settings(DauysLosses, stage.losses, f"stage '{stage.name}', losses")


class DauysFamily(Family):
    def check(self, mixture: Mixture) -> None:
        network, losses = self.config.network, _losses(mixture.stage)
        assert isinstance(network, DauysConfig)
        place, reads_features = f"stage '{mixture.stage.name}'", network.ear.input == "features"
        if settings(DauysOptions, self.recipe.options, "options").tower_from and self.origin:
            raise TrainingError("`tower_from` would overwrite a trained tower; start from a preset")
        if losses.ear_only and not (
            losses.next_frame or losses.units or losses.question or losses.words
        ):
            raise TrainingError(f"{place}: every loss is 0")
        if losses.intent and reads_features:
            raise TrainingError(f"{place}: the intent loss needs an ear that reads codes")
        for name, source in mixture.sources.items():
            if reads_features and not source.ear_features:
                raise TrainingError(
                    f"{place}: the ear reads features; make '{name}' with --ear-features"
                )
            if losses.units and not self._has_units(mixture, name):
                raise TrainingError(
                    f"{place}: the ear hears no speech units in '{name}'; add them with "
                    "`antiphon data units`, and give monologues `view: heard`"
                )

    @staticmethod
    def _has_units(mixture: Mixture, name: str) -> bool:
        first = next(iter(mixture.sources[name].conversations(mixture.stage.frames)))
        return first.user.units is not None

    @cached_property
    def _labels(self) -> Labels:
        """One set for the whole run, so that a head carries over from stage to stage."""
        questions, words = set(), set()
        stages = [s for s in self.recipe.stages if _losses(s).question or _losses(s).words]
        for name in {name for stage in stages for name in self.recipe.weights(stage)}:
            for conversation in self.sources[name].conversations(WHOLE):
                said = [turn for turn in conversation.user.turns if turn.kind != "echo"]
                questions |= {turn.question for turn in said if turn.question}
                words |= {word for turn in said for word in words_of(turn.text)}
        units = max(source.units for source in self.sources.values())
        return Labels(sorted(questions), sorted(words), units)

    def objective(self, mixture: Mixture, before: ModelFolder | None) -> tuple[Objective, set[str]]:
        model = before.network() if before else build_network(self.config.network)
        assert isinstance(model, Dauys)
        objective = DauysObjective(model, _losses(mixture.stage), self._labels)
        loaded = {f"model.{name}" for name in model.state_dict()} if before else set()
        extra: Weights = {}
        if before:
            extra = stored_heads(before, objective)
        elif source := self.recipe.options.get("tower_from"):
            tower = tower_weights(model, locate(source, self.base).as_posix())
            extra = {f"model.{name}": tensor for name, tensor in tower.items()}
        objective.load_state_dict(extra, strict=False)
        return objective, loaded | set(extra)

    def measure(self, mixture: Mixture, weights: Weights) -> dict[str, float]:
        if not _losses(mixture.stage).units:
            return {}
        model = self.network(weights)
        assert isinstance(model, Dauys)
        return probe_ear(model, mixture, self._labels.units)
