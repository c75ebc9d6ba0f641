"""Moshi in a run: full fine-tuning, or LoRA on a model that stays as it is."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import torch

from antiphon.codec.mimi import Mimi
from antiphon.codec.network import Decoder
from antiphon.codec.weights import load_network as load_codec
from antiphon.errors import TrainingError
from antiphon.layers.hardware import best_device, fast_dtype
from antiphon.layers.storage import read_tensors, write_tensors
from antiphon.models.config import Base, LoraConfig, MoshiConfig
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import DuplexModel, Objective
from antiphon.models.moshi.codec_start import hear_codebook
from antiphon.models.moshi.lora import ADAPTER_PARTS, add_adapters
from antiphon.models.moshi.network import Moshi
from antiphon.models.moshi.objective import MoshiLosses, MoshiObjective
from antiphon.models.weights import CPU, load_network, require_memory, sized_for, write_model
from antiphon.progress import say
from antiphon.schema import Schema
from antiphon.text.placement import TextStream
from antiphon.text.tokenizer import BUILT_IN, Tokenizer
from antiphon.training.data import Mixture
from antiphon.training.family import HEADS, Family, Weights, network_weights, settings, stored_heads
from antiphon.training.recipe import Stage, locate

CHECKED_LANES, CHECKED_POSITIONS = 64, 8  # rows from all over a source, for how late its text runs


class MoshiOptions(Schema):
    lora: LoraConfig | None = None
    tokenizer: str | None = None  # for a model that starts untrained
    hear_codebook: bool = False  # replace the user's embeddings with Mimi's vectors, and fix them


def _losses(stage: Stage) -> MoshiLosses:
    return settings(MoshiLosses, stage.losses, f"stage '{stage.name}', losses")


@dataclass
class MoshiFamily(Family):
    _checked: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        options, origin = settings(MoshiOptions, self.recipe.options, "options"), self.origin
        network, base = self.config.network, None
        assert isinstance(network, MoshiConfig)
        if options.hear_codebook and options.lora:
            raise TrainingError("`hear_codebook` changes weights that an adapter does not hold")
        self._hears_codebook = options.hear_codebook
        if origin is None:
            if options.lora or network.lora:
                raise TrainingError("LoRA adapts a trained model; set `model` to one, not a preset")
            file = locate(options.tokenizer, self.base) if options.tokenizer else BUILT_IN
            self.tokenizer = Tokenizer.read(file)
            network = sized_for(network, self.tokenizer)
        elif options.tokenizer:
            raise TrainingError(
                f"{origin.name}: has its own tokenizer; use `antiphon vocab extend`"
            )
        else:
            self.tokenizer = origin.text.tokenizer
            base = _base_of(origin, options.lora) if options.lora else None
        self.moshi = network.model_copy(update={"lora": options.lora})
        self.config = self.config.model_copy(update={"network": self.moshi, "base": base})

    def check(self, mixture: Mixture) -> None:
        _losses(mixture.stage)
        stream = TextStream(self.tokenizer, self.moshi.pad, self.moshi.end_of_pad)
        for name in sorted(mixture.sources.keys() - self._checked):
            self._checked.add(name)
            read = mixture.sources[name].reader(mixture.stage.frames, CHECKED_LANES, 0)
            places = product(range(CHECKED_LANES), range(CHECKED_POSITIONS))
            by_language = stream.lateness(read(*place).conversation for place in places)
            if not by_language:
                raise TrainingError(
                    f"data '{name}': the agent has no words, and Moshi learns to speak through "
                    "its text; import it with transcripts"
                )
            for language, lateness in by_language.items():
                say(f"{name}, {language}: {lateness}")
                if lateness.problem:
                    raise TrainingError(
                        f"data '{name}', language {language}: {lateness.problem}; "
                        "add pieces for it with `antiphon vocab extend`"
                    )

    def objective(self, mixture: Mixture, before: ModelFolder | None) -> tuple[Objective, set[str]]:
        if before is None:
            require_memory("the recipe's model", self.moshi, CPU, torch.float32)
            model: DuplexModel = Moshi(self.moshi, self.tokenizer)
        else:
            model = self._adapted(before) if self.moshi.lora else before.network()
        assert isinstance(model, Moshi)
        if self._hears_codebook:
            hear_codebook(model, load_codec(Decoder, Mimi.load().weights).codebooks[0])
        objective = MoshiObjective(model, _losses(mixture.stage))
        if before is None:
            return objective, set()
        loaded = {
            f"model.{k}" for k in model.state_dict() if before.base or not k.endswith(ADAPTER_PARTS)
        }
        heads = stored_heads(before, objective)
        objective.load_state_dict(heads, strict=False)
        return objective, loaded | set(heads)

    def _adapted(self, before: ModelFolder) -> Moshi:
        """Frozen matrices stay in the precision that they are multiplied in: half the memory."""
        precision = self.recipe.precision
        dtype = fast_dtype(best_device()) if precision == "auto" else getattr(torch, precision)
        model = load_network(before.base or before, CPU, dtype)
        assert isinstance(model, Moshi)
        model.config = self.moshi
        add_adapters(model, self.moshi)
        if before.base:
            model.load_state_dict(read_tensors(before.weights), strict=False)
        for module in model.modules():
            if isinstance(module, torch.nn.RMSNorm | torch.nn.Embedding):
                module.float()
        return model

    def write(self, folder: Path, weights: Weights, card: str) -> None:
        if heads := {k: v for k, v in weights.items() if not k.startswith("model.")}:
            write_tensors(folder / HEADS, heads)
        tensors = network_weights(weights)
        if self.moshi.lora:
            tensors = {k: v for k, v in tensors.items() if k.endswith(ADAPTER_PARTS)}
        write_model(folder, self.config, tensors, card, self.tokenizer)

    def network(self, weights: Weights) -> Moshi:
        model = super().network(weights).float()
        assert isinstance(model, Moshi)
        return model


def _base_of(origin: ModelFolder, lora: LoraConfig) -> Base:
    """Going on from an adapter trains that same adapter further."""
    if origin.base is None:
        return Base(model=origin.address, weights=origin.weights_hash)
    if origin.config.base is None or origin.moshi.lora != lora:
        raise TrainingError(
            f"{origin.name}: is an adapter of another kind; merge it first with `antiphon export`"
        )
    return origin.config.base
