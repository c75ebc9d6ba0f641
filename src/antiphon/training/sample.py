"""A spoken sample of a model in training: its free reply to a held-out conversation."""

from pathlib import Path

import numpy as np
import torch

from antiphon.audio import write_wav
from antiphon.bench.generate import generate
from antiphon.codec.constants import CODEBOOKS
from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation
from antiphon.models.batch import Batch
from antiphon.models.config import ModelConfig
from antiphon.models.weights import build_network
from antiphon.training.learner import Learner

MAX_FRAMES = 125
KEPT_SAMPLES = 20


def write_sample(learner: Learner, config: ModelConfig, heard: Conversation, path: Path) -> None:
    weights = learner.weights()
    if not learner.world.leads:
        return
    with torch.device("meta"):
        model = build_network(config.network)
    model.load_state_dict(
        {name: weights[f"model.{name}"] for name in model.state_dict()}, assign=True
    )
    frames = min(heard.frames, MAX_FRAMES)
    tokens = generate(model.eval(), Batch([heard]), config.sampling, frames=frames)[0]
    mimi = Mimi.load()
    sides = tokens[:, :CODEBOOKS].numpy(), heard.user.codes[:frames]
    write_wav(path, np.stack([mimi.decode(codes) for codes in sides], axis=1))
    for old in sorted(path.parent.glob("sample-*.wav"))[:-KEPT_SAMPLES]:
        old.unlink()
