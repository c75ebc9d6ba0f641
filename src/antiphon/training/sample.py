"""A spoken sample of a model in training: its free reply to a held-out conversation."""

from pathlib import Path

import numpy as np

from antiphon.audio import write_wav
from antiphon.bench.generate import generate
from antiphon.codec.constants import CODEBOOKS
from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation
from antiphon.models.batch import Batch
from antiphon.training.family import Family
from antiphon.training.learner import Learner

KEPT_SAMPLES = 20


def write_sample(learner: Learner, family: Family, heard: Conversation, path: Path) -> None:
    frames = min(heard.frames, family.recipe.sample_frames)
    if not frames:
        return
    weights = learner.weights()
    if not learner.world.leads:
        return
    model = family.network(weights)
    tokens = generate(model, Batch([heard]), family.config.sampling, frames=frames)[0]
    mimi = Mimi.load()
    sides = tokens[:, :CODEBOOKS].numpy(), heard.user.codes[:frames]
    write_wav(path, np.stack([mimi.decode(codes) for codes in sides], axis=1))
    for old in sorted(path.parent.glob("sample-*.wav"))[:-KEPT_SAMPLES]:
        old.unlink()
