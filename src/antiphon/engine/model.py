"""A loaded model, and one call with it."""

import os

import numpy as np

from antiphon.audio import FRAME, Samples, check_frame
from antiphon.codec.constants import CODEBOOKS, FEATURES
from antiphon.codec.mimi import DEFAULT_SOURCE, Mimi
from antiphon.engine.loop import Engine
from antiphon.files import digest, fingerprint
from antiphon.graphs.program import Blueprint, prepare
from antiphon.models.config import Sampling
from antiphon.models.folder import ModelFolder


class Model:
    """Calls share the weights and nothing else."""

    def __init__(self, folder: ModelFolder, codec: str | os.PathLike[str], exact: bool) -> None:
        self.name, self.config = folder.name, folder.config
        self.weights_hash = fingerprint(folder.weights)
        network, draws = self.config.network, (2, self.config.network.streams)
        example = (
            np.zeros((2, 1, CODEBOOKS), np.int64),  # what was heard: codes and features
            np.zeros((2, 1, FEATURES), np.float32),
            np.zeros(draws, np.float32),  # how to choose: noise, temperature, top-k, forced
            np.ones(draws, np.float32),
            np.ones(draws, np.int64),
            np.zeros(draws, np.int64),
        )
        identity = digest(self.weights_hash, network.model_dump_json())
        sources = "models", f"models/{network.family}"
        self._network = prepare(
            Blueprint("model", identity, sources, folder.network, example), exact
        )
        self.mimi = Mimi.load(codec, exact)
        folder.require_codec(self.mimi.fingerprint)

    def engine(self, capacity: int = 1) -> Engine:
        """For several calls at once."""
        return Engine(self.mimi, self._network, self.config.network.streams, capacity)

    def call(self, seed: int | None = 0, sampling: Sampling | None = None) -> "Call":
        """A fresh conversation. The same seed and sound give the same reply."""
        engine = self.engine()
        return Call(engine, engine.open(seed, sampling or self.config.sampling))


class Call:
    def __init__(self, engine: Engine, row: int) -> None:
        self.engine, self.row = engine, row

    def step(self, heard: Samples) -> Samples:
        """Take the 1,920 samples just heard, and return the 1,920 to play next."""
        return self.run(check_frame(heard))

    def run(self, heard: Samples) -> Samples:
        """`step` for any number of whole frames, which is faster for recorded sound."""
        frames = heard.reshape(-1, FRAME)
        return self.engine.step({self.row: frames})[self.row].samples.ravel()


def load(
    model: str | os.PathLike[str] = "starter",
    exact: bool = False,
    codec: str | os.PathLike[str] = DEFAULT_SOURCE,
) -> Model:
    """`starter`, a folder or a Hugging Face repository. `exact` runs PyTorch in float32."""
    return Model(ModelFolder.open(model), codec, exact)
