"""A loaded model, and one call with it."""

import os
import re
from dataclasses import replace

import numpy as np

from antiphon.audio import FRAME, FRAME_RATE, Samples, check_frame
from antiphon.codec.constants import CODEBOOKS, FEATURES
from antiphon.codec.mimi import DEFAULT_SOURCE, Mimi
from antiphon.conversation import Word
from antiphon.engine.loop import Engine
from antiphon.files import digest
from antiphon.graphs.program import Blueprint, Program, prepare
from antiphon.models.config import MoshiConfig, Sampling
from antiphon.models.folder import ModelFolder

MAX_GRAPH_WEIGHTS = 1e9  # in the temporal transformer: exporting needs several float32 copies


class Model:
    """Calls share the weights and nothing else."""

    def __init__(self, folder: ModelFolder, codec: str | os.PathLike[str], exact: bool) -> None:
        self.name, self.config = folder.name, folder.config
        network = self.config.network
        has_text = isinstance(network, MoshiConfig)
        self.spellings = folder.text.tokenizer.spellings if has_text else ()
        if has_text and _is_large(folder.moshi):
            self._network = _full_size(folder, exact)
        else:
            self._network = prepare(_blueprint(folder), exact)
        self.weights_hash = folder.weights_hash
        self.mimi = Mimi.load(codec, exact)
        folder.require_codec(self.mimi.fingerprint)

    def engine(self, capacity: int = 1) -> Engine:
        """For several calls at once."""
        streams = self.config.network.streams
        return Engine(self.mimi, self._network, streams, capacity, self.spellings)

    def call(self, seed: int | None = 0, sampling: Sampling | None = None) -> Call:
        """A fresh conversation. The same seed and sound give the same reply."""
        engine = self.engine()
        return Call(engine, engine.open(seed, sampling or self.config.sampling))


def _blueprint(folder: ModelFolder) -> Blueprint:
    network, draws = folder.config.network, (2, folder.config.network.streams)
    example = (
        np.zeros((2, 1, CODEBOOKS), np.int64),  # what was heard: codes and features
        np.zeros((2, 1, FEATURES), np.float32),
        np.zeros(draws, np.float32),  # how to choose: noise, temperature, top-k, forced
        np.ones(draws, np.float32),
        np.ones(draws, np.int64),
        np.zeros(draws, np.int64),
    )
    identity = digest(folder.weights_hash, network.model_dump_json())
    sources = "models", f"models/{network.family}"
    return Blueprint("model", identity, sources, folder.network, example, half=True)


def _is_large(network: MoshiConfig) -> bool:
    per_block = network.width * (4 * network.width + 3 * network.hidden)
    return network.blocks * per_block > MAX_GRAPH_WEIGHTS


def _full_size(folder: ModelFolder, exact: bool) -> Program:
    """PyTorch, on the GPU if there is one. A model that does not fit is not even downloaded."""
    import torch

    from antiphon.graphs.eager import EagerProgram
    from antiphon.layers.hardware import best_device
    from antiphon.models.weights import load_network

    dtype = torch.float32 if exact else torch.bfloat16
    return EagerProgram(load_network(folder, best_device(), dtype), best_device(), not exact)


class Call:
    def __init__(self, engine: Engine, row: int) -> None:
        self.engine, self.row = engine, row
        self.words: list[Word] = []  # the model's text so far, timed by the frames of its tokens
        self._frames, self._in_word = 0, False

    def step(self, heard: Samples) -> Samples:
        """Take the 1,920 samples just heard, and return the 1,920 to play next."""
        return self.run(check_frame(heard))

    def run(self, heard: Samples) -> Samples:
        """`step` for any number of whole frames, which is faster for recorded sound."""
        spoken = self.engine.step({self.row: heard.reshape(-1, FRAME)})[self.row]
        for text in spoken.text_by_frame:
            self._frames += 1
            self._note(text, self._frames / FRAME_RATE, (self._frames + 1) / FRAME_RATE)
        return spoken.samples.ravel()

    def _note(self, text: str, start: float, end: float) -> None:
        for part in re.findall(r"\s|\S+", text):
            if part.isspace():
                self._in_word = False
            elif self._in_word:
                self.words[-1] = replace(self.words[-1], text=self.words[-1].text + part, end=end)
            else:
                self.words.append(Word(part, start, end))
                self._in_word = True


def load(
    model: str | os.PathLike[str] = "starter",
    exact: bool = False,
    codec: str | os.PathLike[str] = DEFAULT_SOURCE,
) -> Model:
    """`starter`, a folder or a Hugging Face repository. `exact` runs PyTorch in float32."""
    return Model(ModelFolder.open(model), codec, exact)
