"""Small Moshis made by Kyutai's own package, and conversations to score with them."""

import json
import random

import numpy as np
import torch
from moshi.models import loaders
from safetensors.torch import save_file

from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.models.batch import Batch
from antiphon.text.tokenizer import BUILT_IN, Tokenizer

ENGLISH = Tokenizer.read(BUILT_IN)
CONTEXT = 8
KYUTAI = loaders._lm_kwargs | {
    "dim": 32,
    "num_heads": 2,
    "num_layers": 2,
    "context": CONTEXT,
    "max_period": 500,
    "text_card": len(ENGLISH),
    "depformer_dim": 16,
    "depformer_dim_feedforward": 64,  # four times the width is a special case in `moshi`
    "depformer_num_heads": 2,
    "depformer_num_layers": 2,
}
SYLLABLES = {
    "hi": [c + v for c in "कखगचजतदनपबमरलसह" for v in ("", "ा", "ि", "ी", "े", "ो")],
    "te": [c + v for c in "కగచజతదనపబమరలవస" for v in ("", "ా", "ి", "ు", "ే", "ో")],
    "vi": [c + v for c in "bchlmnt" for v in ("a", "o", "ơ", "ư", "ế", "ạ")],
}


def made_up(language, count, seed=0):
    """Words in a real script, from a small lexicon, some far more common than others."""
    chance = random.Random(0)
    lexicon = ["".join(chance.choices(SYLLABLES[language], k=3)) for _ in range(300)]
    return random.Random(seed).choices(lexicon, [1 / (n + 5) for n in range(300)], k=count)


def kyutai_model(seed=0):
    torch.manual_seed(seed)
    model = loaders.get_moshi_lm(None, KYUTAI, dtype=torch.float32)
    for name, weight in model.named_parameters():
        if name.endswith("alpha"):
            weight.data.uniform_(0.5, 1.5)
    return model.requires_grad_(False)


def write_kyutai(folder, tensors, config=KYUTAI, weights="model.safetensors", tokenizer=True):
    folder.mkdir(parents=True, exist_ok=True)
    save_file(dict(tensors), folder / weights)
    (folder / "config.json").write_text(json.dumps(config))
    if tokenizer:
        (folder / "tokenizer_spm_32k_3.model").write_bytes(ENGLISH.serialised)
    return folder


def quick_start(folder):
    """The model and tokenizer, loaded as siba's card does it."""
    info = loaders.CheckpointInfo.from_hf_repo(
        "kyutai/moshiko-pytorch-bf16",
        moshi_weights=f"{folder}/model.safetensors",
        tokenizer=f"{folder}/tokenizer.model",
        config_path=f"{folder}/config.json",
        mimi_weights="not needed here",
    )
    return info.get_moshi(dtype=torch.float32).requires_grad_(False), info.get_text_tokenizer()


def turn_of(texts, start=0.3, pace=0.4):
    words = tuple(
        Word(text, start + pace * n, start + pace * (n + 1)) for n, text in enumerate(texts)
    )
    return Turn("answer", start, words[-1].end, " ".join(texts), words)


def conversation(frames, seed=0, turns=None, language="en", codec="", kinds=2048):
    codes = np.random.default_rng(seed).integers(kinds, size=(2, frames, 8))
    if turns is None:
        turns = [turn_of(["A", "quick", "zebra", "ran", "home."][seed % 2 :])]
    agent, user = Channel.of("agent", codes[0], tuple(turns)), Channel.of("user", codes[1])
    return Conversation(f"{language}-{seed}", language, codec, agent, user)


def two_rows(frames=4 * CONTEXT):
    return Batch([conversation(frames, seed) for seed in range(2)])


@torch.no_grad()
def logits_of(network, batch):
    """Audio [batch, 8, frames - 1, 2048] and text [batch, frames, pieces], undelayed."""
    state = network.initial_state(len(batch), remember=False)
    contexts, delayed, _ = network.advance(network.frames(batch), state)
    first, *late, text = network.logits(contexts, delayed)
    return torch.stack([first[:, :-1], *(x[:, 1:] for x in late)], dim=1), text


@torch.no_grad()
def kyutai_logits(model, frames):
    output = model(frames.transpose(1, 2))
    return output.logits[:, :, :-1], output.text_logits[:, 0]


def assert_same_logits(network, model, batch=None):
    batch = batch or two_rows()
    expected = kyutai_logits(model, network.frames(batch))
    torch.testing.assert_close(logits_of(network, batch), expected, atol=1e-4, rtol=0)
