"""A model as people share it: config.json, weights, a card and, if it has text, a tokenizer."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from antiphon.errors import ModelError, first_line
from antiphon.files import digest, fingerprint
from antiphon.models.config import FORMAT_VERSION, ModelConfig, MoshiConfig
from antiphon.models.moshi.kyutai_config import from_kyutai, is_kyutai
from antiphon.models.source import CHECKPOINT, CONFIG, Source
from antiphon.text.placement import TextStream
from antiphon.text.tokenizer import TOKENIZER, Tokenizer

if TYPE_CHECKING:
    from antiphon.models.interface import DuplexModel

WEIGHTS, ADAPTER, CARD = "model.safetensors", "adapter.safetensors", "README.md"
KYUTAI_TOKENIZER, KYUTAI_ADAPTER = "tokenizer_spm_32k_3.model", "lora.safetensors"
MAX_CONFIG_BYTES = 10_000_000


@dataclass(frozen=True)
class ModelFolder:
    name: str
    config: ModelConfig
    source: Source
    weights_name: str = WEIGHTS
    tokenizer_name: str = TOKENIZER
    kyutai: bool = False  # its weights have Kyutai's names and row order
    base: ModelFolder | None = None  # if this is an adapter: the model that it changes

    @classmethod
    def open(cls, model: str | os.PathLike[str], as_base: bool = False) -> ModelFolder:
        """`starter`, a folder, or a Hugging Face repository, in our layout or in Kyutai's."""
        name = os.fspath(model)
        source = Source.find(model)
        path = source.folder / CONFIG
        if not path.is_file() and not source.nearby(KYUTAI_TOKENIZER):  # Moshiko needs no config
            raise ModelError(f"{name}: not a model folder: it has no {CONFIG}")
        try:
            values = _read_json(path) if path.is_file() else {"moshi_name": WEIGHTS}
            if is_kyutai(values):
                return cls._open_kyutai(name, source, values)
            version = values.get("format_version")
            if not isinstance(version, int):
                raise ModelError(
                    f"{path}: not an Antiphon or Moshi model: it has no format_version"
                )
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: format {version} is from a later release; upgrade Antiphon"
                )
            config = ModelConfig.model_validate(values)
        except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ModelError(f"{path}: damaged or not supported: {first_line(error)}") from error
        if config.base is None:
            return cls(name, config, source)
        if as_base:
            raise ModelError(f"{name}: is itself an adapter")
        try:
            return cls(
                name, config, source, ADAPTER, base=cls.open(config.base.model, as_base=True)
            )
        except ModelError as error:
            raise ModelError(f"{path}: set base.model to this adapter's base: {error}") from error

    @classmethod
    def _open_kyutai(cls, name: str, source: Source, values: dict[str, Any]) -> ModelFolder:
        def named(key: str, default: str) -> str:
            return Path(values.get(key) or default).name

        consolidated = f"{CHECKPOINT}.safetensors"
        has_own_name = (source.folder / consolidated).exists() or (
            source.folder.name == CHECKPOINT and not (source.folder / WEIGHTS).exists()
        )
        weights = consolidated if has_own_name else named("moshi_name", WEIGHTS)
        tokenizer = named("tokenizer_name", KYUTAI_TOKENIZER)
        whole = cls(name, from_kyutai(values), source, weights, tokenizer, kyutai=True)
        adapter = named("lora_name", KYUTAI_ADAPTER)
        if not values.get("lora_name") and not (source.folder / adapter).exists():
            return whole
        if not source.repository and not (source.folder / weights).exists():
            raise ModelError(
                f"{source.folder}: holds only an adapter; link its base model here as {WEIGHTS}"
            )
        config = from_kyutai(values, adapter=True)
        return replace(whole, config=config, weights_name=adapter, base=whole)

    @cached_property
    def weights(self) -> Path:
        return self.source.weights(self.weights_name)

    @property
    def weights_hash(self) -> str:
        own = fingerprint(self.weights)
        return digest(own, self.base.weights_hash) if self.base else own

    @property
    def address(self) -> str:
        """What opens this same model from any working directory."""
        folder, repository = self.source.folder, self.source.repository
        if repository:
            return (repository / folder.relative_to(self.source.snapshot)).as_posix()
        return str(folder.resolve())

    @property
    def moshi(self) -> MoshiConfig:
        """For what only a model with text can do."""
        if not isinstance(self.config.network, MoshiConfig):
            raise ModelError(f"{self.name}: has no text stream; this needs a Moshi model")
        return self.config.network

    def stored_tokenizer(self) -> Tokenizer:
        """Whether or not it fits the weights."""
        path = self.source.nearby(TOKENIZER, self.tokenizer_name)
        if path is None:
            raise ModelError(
                f"{self.name}: has no {TOKENIZER}; copy in the one it was trained with"
            )
        return Tokenizer.read(path)

    @cached_property
    def text(self) -> TextStream:
        network, tokenizer = self.moshi, self.stored_tokenizer()
        if len(tokenizer) != network.pieces:
            grown = len(tokenizer) > network.pieces
            advice = "add rows for the new ones" if grown else "pair them with their own tokenizer"
            raise ModelError(
                f"{tokenizer.name}: has {len(tokenizer)} pieces, but the weights have "
                f"{network.pieces}; {advice}: antiphon vocab extend {self.name} "
                f"--tokenizer {tokenizer.name if grown else 'FILE'} -o DIR"
            )
        return TextStream(tokenizer, network.pad, network.end_of_pad)

    def network(self) -> DuplexModel:
        """In float32 on the CPU, with any adapter merged."""
        from antiphon.models.weights import load_network

        return load_network(self)

    def require_codec(self, fingerprint: str) -> None:
        if self.config.codec not in (None, fingerprint):
            raise ModelError(
                f"{self.name}: trained with the codec {self.config.codec}, not {fingerprint}"
            )


def _read_json(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise ModelError(f"{path}: larger than the limit of {MAX_CONFIG_BYTES // 10**6} MB")
    values = json.loads(path.read_bytes())
    return values if isinstance(values, dict) else {}
