"""A corpus of made-up codes with something to learn in them, and a recipe for it."""

import json
from dataclasses import replace

import numpy as np
import torch
import yaml
from safetensors.torch import load_file

from antiphon.conversation import Channel, Conversation, Turn
from antiphon.corpus.shard import write_shard
from antiphon.corpus.store import Manifest, claim

UNITS = 8
STAGE = {"name": "talk", "steps": 20, "rows": 4, "frames": 26, "learning_rate": 0.01}


def conversation(seed, codec="", frames=60):
    """The agent says again what it heard two frames ago. A unit is the user's first code."""
    user = np.random.default_rng(seed).integers(UNITS, size=(frames, 8))
    talk = (Turn("speech", 0, frames / 12.5),)
    heard = replace(Channel.of(f"voice {seed}", user, talk), units=user[:, 0].astype(np.int16))
    agent = Channel.of("agent", np.roll(user, 2, axis=0), talk)
    return Conversation(f"call {seed}", ("en", "hi")[seed % 2], codec, agent, heard)


def make_corpus(folder, codec, count=12):
    modes = {"agent_mode": "exact", "user_mode": "exact", "ear_features": False}
    corpus = claim(folder, Manifest(codec=codec, made_from="tests", shards=1, units=UNITS, **modes))
    write_shard(corpus.shard(0), [conversation(n, codec, 40 + 3 * (n % 9)) for n in range(count)])
    return folder


def write_recipe(path, corpus, *stages, **settings):
    recipe = {
        "model": "dauys-tiny",
        "precision": "float32",
        "save_every": 7,
        "sample_frames": 0,
        "data": {"calls": {"corpus": str(corpus), "hold_out": {"share": 0.3}}},
        "stages": [STAGE | stage for stage in stages or [{}]],
    }
    path.write_text(yaml.safe_dump(recipe | settings), encoding="utf-8")
    return str(path)


def log_of(run, of_set=None):
    lines = (run / "run" / "log.jsonl").read_text(encoding="utf-8").splitlines()
    return [r for r in map(json.loads, lines) if of_set in (None, r["set"])]


def losses_of(run, of_set="train"):
    return [record["loss"] for record in log_of(run, of_set)]


def assert_same_weights(first, second, tolerance=0.0):
    weights = [load_file(run / "model.safetensors") for run in (first, second)]
    torch.testing.assert_close(*weights, atol=tolerance, rtol=0)
