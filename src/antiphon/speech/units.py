"""Speech units: the states of a self-supervised model such as HuBERT, clustered by k-means."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from antiphon.audio import FRAME, RATE, Samples, resample
from antiphon.errors import CorpusError, ModelError, OutputError, first_line
from antiphon.files import atomic
from antiphon.speech.pretrained import load_pretrained

FORMAT_VERSION = 1
MODEL_RATE = 16_000
STATES_PER_FRAME = 4  # the model makes one every 20 ms


@dataclass(frozen=True)
class Units:
    model: str
    layer: int
    centres: Samples  # [units, width]

    def of(self, samples: Samples) -> NDArray[np.int16]:
        """Whole frames of sound -> the nearest centre to each."""
        states = frame_states(self.model, self.layer, samples)
        nearness = states @ self.centres.T - np.square(self.centres).sum(axis=1) / 2
        return np.asarray(nearness.argmax(axis=1), np.int16)


@cache
def _network(name: str, layer: int) -> tuple[Any, Any]:
    extractor, network = load_pretrained("AutoFeatureExtractor", "AutoModel", name)
    if not 1 <= layer <= len(network.encoder.layers):
        raise ModelError(f"{name}: has layers 1 to {len(network.encoder.layers)}, not {layer}")
    del network.encoder.layers[layer:]
    return extractor, network


def frame_states(name: str, layer: int, samples: Samples) -> Samples:
    """Whole frames of sound -> the layer's mean state in each, [frames, width]."""
    import torch

    extractor, network = _network(name, layer)
    audio = resample(samples, RATE, MODEL_RATE)
    audio = np.pad(audio, (0, -len(audio) % MODEL_RATE + 80))  # few shapes; the last 25 ms window
    values = extractor(audio, sampling_rate=MODEL_RATE, return_tensors="pt").input_values
    with torch.no_grad():
        states = network(values.to(network.device, network.dtype)).last_hidden_state[0].float()
    kept = states[: len(samples) // FRAME * STATES_PER_FRAME]
    return np.asarray(kept.unflatten(0, (-1, STATES_PER_FRAME)).mean(dim=1).cpu().numpy())


def fit_units(
    blocks: Iterable[Samples], name: str, layer: int, count: int, seed: int, path: Path
) -> None:
    """Cluster the states of these pieces of sound, and save the centres."""
    from scipy.cluster.vq import kmeans2

    if path.exists():
        raise OutputError(f"{path}: already exists; choose another name")
    states = np.concatenate([frame_states(name, layer, block) for block in blocks])
    if len(states) < 10 * count:
        raise CorpusError(
            f"{len(states)} frames of sound support {len(states) // 10} units, not {count}"
        )
    centres, _ = kmeans2(states, count, iter=25, minit="points", seed=seed)
    metadata = {"format_version": str(FORMAT_VERSION), "model": name, "layer": str(layer)}
    with atomic(path) as draft:
        draft.write_bytes(save({"centres": centres.astype(np.float32)}, metadata))


@cache
def load_units(path: Path) -> Units:
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata()
            if int(metadata["format_version"]) > FORMAT_VERSION:
                raise ModelError(f"{path}: its format is from a later release; upgrade Antiphon")
            return Units(metadata["model"], int(metadata["layer"]), file.get_tensor("centres"))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a file from `data units`: {first_line(error)}") from error
