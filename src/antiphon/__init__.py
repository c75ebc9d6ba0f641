"""Full-duplex speech models on the Mimi codec."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from antiphon.codec.mimi import Mimi
    from antiphon.engine.model import load
    from antiphon.errors import AntiphonError, AudioError, ModelError
    from antiphon.models.config import Sampling

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "load": "engine.model",
    "Mimi": "codec.mimi",
    "Sampling": "models.config",
    "AntiphonError": "errors",
    "AudioError": "errors",
    "ModelError": "errors",
}
__all__ = ["AntiphonError", "AudioError", "Mimi", "ModelError", "Sampling", "load"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'antiphon' has no attribute '{name}'")
    return getattr(importlib.import_module(f"antiphon.{_HOMES[name]}"), name)
