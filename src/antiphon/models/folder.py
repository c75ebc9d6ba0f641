"""A model as people share it: config.json, model.safetensors and a card."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from antiphon.errors import ModelError, first_line
from antiphon.hub import fetch, is_repository
from antiphon.models.config import FORMAT_VERSION, ModelConfig

if TYPE_CHECKING:
    from antiphon.models.interface import DuplexModel

CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
STARTER = Path(__file__).parent.parent / "starter"
MAX_CONFIG_BYTES = 10_000_000


@dataclass(frozen=True)
class ModelFolder:
    name: str
    config: ModelConfig
    weights: Path

    @classmethod
    def open(cls, source: str | os.PathLike[str]) -> "ModelFolder":
        """`starter`, a folder, or a Hugging Face repository."""
        name = os.fspath(source)
        folder = STARTER if source == "starter" else Path(source)
        if folder.is_dir():
            for file in (CONFIG, WEIGHTS):
                if not (folder / file).is_file():
                    raise ModelError(f"{folder}: not a model folder: it has no {file}")
            return cls(name, _read_config(folder / CONFIG), folder / WEIGHTS)
        # runs/typo is a mistyped folder, not a repository, if runs exists.
        if not is_repository(name) or folder.parent.is_dir():
            raise ModelError(
                f"{name}: unknown model; give 'starter', a model folder or a Hugging Face repository"
            )
        return cls(name, _read_config(fetch(name, CONFIG)), fetch(name, WEIGHTS))

    def network(self) -> "DuplexModel":
        from antiphon.models.weights import load_network

        return load_network(self.config.network, self.weights)

    def require_codec(self, fingerprint: str) -> None:
        if self.config.codec not in (None, fingerprint):
            raise ModelError(
                f"{self.name}: trained with the codec {self.config.codec}, not {fingerprint}"
            )


def _read_config(path: Path) -> ModelConfig:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ModelError(f"{path}: larger than the limit of {MAX_CONFIG_BYTES // 10**6} MB")
        values = json.loads(path.read_bytes())
        version = values.get("format_version") if isinstance(values, dict) else None
        if not isinstance(version, int):
            raise ModelError(f"{path}: not an Antiphon model: it has no format_version")
        if version > FORMAT_VERSION:
            raise ModelError(f"{path}: format {version} is from a later release; upgrade Antiphon")
        return ModelConfig.model_validate(values)
    except (OSError, ValueError, ValidationError, RecursionError) as error:
        raise ModelError(f"{path}: damaged: {first_line(error)}") from error
