"""Dauys in a run."""

from functools import cached_property

from antiphon.errors import TrainingError
from antiphon.models.config import DauysConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import DauysLosses, DauysObjective
from antiphon.models.dauys.text_start import tower_weights
from antiphon.models.dauys.understanding import Labels
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import Objective
from antiphon.models.weights import build_network
from antiphon.schema import Schema
from antiphon.training.data import Mixture
from antiphon.training.family import Family, Weights, settings, stored_heads
from antiphon.training.probes import probe_ear
from antiphon.training.recipe import Stage, locate


class DauysOptions(Schema):
    tower_from: str | None = None  # a Mamba-2 text model, such as state-spaces/mamba2-130m
    hold_slots: bool = False  # give the ear a latch for each of the data's slots


def _losses(stage: Stage) -> DauysLosses:
    return settings(DauysLosses, stage.losses, f"stage '{stage.name}', losses")


class DauysFamily(Family):
    def __post_init__(self) -> None:
        network = self.config.network
        assert isinstance(network, DauysConfig)
        ear, losses = network.ear, [*map(_losses, self.recipe.stages)]
        if ear.names and any(stage.question for stage in losses):
            ear = ear.model_copy(update={"names": len(self._labels.question)})
        holds = ear.slots or settings(DauysOptions, self.recipe.options, "options").hold_slots
        if holds and any(stage.slots for stage in losses):
            ear = ear.model_copy(update={"slots": self._labels.slot_sizes})
        network = network.model_copy(update={"ear": ear})
        self.config = self.config.model_copy(update={"network": network})

    def check(self, mixture: Mixture) -> None:
        network, losses = self.config.network, _losses(mixture.stage)
        assert isinstance(network, DauysConfig)
        place, reads_features = f"stage '{mixture.stage.name}'", network.ear.input == "features"
        if settings(DauysOptions, self.recipe.options, "options").tower_from and self.origin:
            raise TrainingError("`tower_from` would overwrite a trained tower; start from a preset")
        if losses.ear_only and not (losses.next_frame or losses.units or losses.understands):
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
        first = mixture.sources[name].validation(mixture.stage.frames, 1)[0]
        return first.user.units is not None

    @cached_property
    def _labels(self) -> Labels:
        """One set for the whole run, so that a head carries over from stage to stage."""
        stages = [stage for stage in self.recipe.stages if _losses(stage).understands]
        names = {name for stage in stages for name in self.recipe.weights(stage)}
        turns = (turn for name in names for turn in self.sources[name].turns())
        return Labels.of(turns, max(source.units for source in self.sources.values()))

    def objective(self, mixture: Mixture, before: ModelFolder | None) -> tuple[Objective, set[str]]:
        model = build_network(self.config.network)
        assert isinstance(model, Dauys)
        objective = DauysObjective(model, _losses(mixture.stage), self._labels)
        extra: Weights = {}
        if before:  # but for its names and slots, if they were those of other questions
            own, stored = model.state_dict(), before.network().state_dict()
            fitting = (k for k in own if k in stored and stored[k].shape == own[k].shape)
            extra = {f"model.{name}": stored[name] for name in fitting}
            extra |= stored_heads(before, objective)
        elif source := self.recipe.options.get("tower_from"):
            tower = tower_weights(model, locate(source, self.base).as_posix())
            extra = {f"model.{name}": tensor for name, tensor in tower.items()}
        objective.load_state_dict(extra, strict=False)
        return objective, set(extra)

    def measure(self, mixture: Mixture, weights: Weights) -> dict[str, float]:
        if not _losses(mixture.stage).units:
            return {}
        model = self.network(weights)
        assert isinstance(model, Dauys)
        return probe_ear(model, mixture, self._labels.units)
