"""A Moshi step, a Mamba-2 block and a Moshi training step, against their reference code."""

import argparse
from functools import partial

import numpy as np
import side_by_side as timing
import torch
from moshi.models import LMGen, loaders
from torch.nn import functional as F
from transformers.models.mamba2.modeling_mamba2 import Mamba2Config, Mamba2Mixer

import antiphon
from antiphon.bench.speed import stepper
from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.files import cache_folder
from antiphon.layers.hardware import fast_dtype, keep_freed_memory
from antiphon.layers.mamba2 import Mamba2
from antiphon.models.batch import Batch
from antiphon.models.folder import ModelFolder
from antiphon.models.moshi.kyutai_config import to_kyutai
from antiphon.models.moshi.objective import MoshiLosses
from antiphon.models.moshi.objective import MoshiObjective as Objective
from antiphon.models.weights import initialise, outline
from antiphon.training.data import Row
from antiphon.training.learner import Learner
from antiphon.training.optimiser import make_optimiser
from antiphon.training.recipe import Recipe
from antiphon.training.world import World


def untrained(preset):
    folder = cache_folder("benchmarks") / preset
    if not folder.exists():
        initialise(preset, folder)
    return ModelFolder.open(folder)


def kyutai(folder, dtype=torch.float32):
    return loaders.get_moshi_lm(None, to_kyutai(folder.moshi), dtype=dtype)


@torch.no_grad()
def step():
    """The network alone, with its sampling. The peer runs in both of its precisions."""
    folder, heard, spent = untrained("moshi-300m"), torch.randint(2048, (1, 8, 1)), []
    ours = stepper(antiphon.load(folder.address), 1)
    works = {"antiphon": lambda: spent.append(ours()["model"])}
    for dtype in (torch.float32, torch.bfloat16):
        generator = LMGen(kyutai(folder, dtype))
        generator.streaming_forever(1)
        works[f"moshi, {dtype}"] = lambda generator=generator: generator.step(heard)
    seconds = timing.take_turns(works, rounds=4, repeats=6)
    seconds["antiphon"] = np.reshape(spent, (5, 6))[1:]
    network = outline(folder.moshi)
    title = f"A step of a Moshi of {sum(p.numel() for p in network.parameters()) / 1e6:.0f}M"
    timing.compare(title, seconds, timing.reading(timing.matrix_weights(network)))


def mamba():
    """In float32, and in bfloat16 too where training would choose it."""
    ours, x = Mamba2(768, 128), torch.randn(4, 256, 768, requires_grad=True)
    forwards = {"antiphon": lambda x: ours(x, ours.initial_state(4))[0]}
    for chunk in (16, 32, 64):
        sizes = {"hidden_size": 768, "num_heads": 24, "state_size": 128, "n_groups": 1}
        config = Mamba2Config(**sizes, chunk_size=chunk)
        forwards[f"transformers, chunks of {chunk}"] = Mamba2Mixer(config, layer_idx=0)

    def both_passes(forward, dtype):
        with torch.autocast("cpu", torch.bfloat16, dtype == torch.bfloat16):
            y = forward(x)
        y.sum().backward()

    for dtype in dict.fromkeys((torch.float32, fast_dtype(torch.device("cpu")))):
        works = {name: partial(both_passes, forward, dtype) for name, forward in forwards.items()}
        limit = timing.multiplying(works["antiphon"]) if dtype == torch.float32 else None
        title = f"Mamba-2, 4 x 256 frames, both passes, {dtype}"
        timing.compare(title, timing.take_turns(works, 15), limit)


def training():
    folder, random = untrained("moshi-small"), np.random.default_rng(0)
    words = tuple(Word("river", start / 2, start / 2 + 0.4) for start in range(1, 19))
    turns = (Turn("answer", 0.5, 9.4).saying(words),)
    rows = [
        Row(Conversation("", "en", "", Channel.of("", agent, turns), Channel.of("", user)), False)
        for agent, user in random.integers(2048, size=(8, 2, 125, 8))
    ]
    stage = {"name": "x", "steps": 99, "rows": len(rows), "frames": 125, "learning_rate": 1e-4}
    recipe = Recipe(model="", data={"": {"corpus": ""}}, stages=[stage], precision="float32")
    objective, world = Objective(folder.network(), MoshiLosses()), World(0, 1, torch.device("cpu"))
    ours, peer = Learner(objective, recipe, recipe.stages[0], world), kyutai(folder).train()
    optimiser = make_optimiser(peer.requires_grad_(True), recipe.stages[0])
    codes = objective.model.frames(Batch([row for row, _ in rows])).transpose(1, 2)

    def weighted(logits, targets, mask, weight):
        """moshi-finetune's loss."""
        logits, weight = logits.flatten(0, 2).nan_to_num(), (weight * mask).flatten()
        losses = F.cross_entropy(logits, targets.flatten(), reduction="none")
        return (losses * weight).sum() / weight.sum()

    def theirs():
        output, text, books = peer(codes), codes[:, :1], torch.tensor([100.0] + [1.0] * 7)[:, None]
        padding = (text == folder.moshi.pad) | (text == folder.moshi.end_of_pad)
        loss = weighted(output.text_logits, text, output.text_mask, 1 - padding / 2)
        (loss + weighted(output.logits, codes[:, 1:9], output.mask, books)).backward()
        torch.nn.utils.clip_grad_norm_(peer.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    works = {"antiphon": lambda: ours.train_step(rows, 0), "moshi": theirs}
    limit = timing.multiplying(works["antiphon"])
    timing.compare("A training step of moshi-small", timing.take_turns(works, 5), limit)


PARTS = {part.__name__: part for part in (step, mamba, training)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS)
keep_freed_memory()  # for both sides
for name in parser.parse_args().part or PARTS:
    PARTS[name]()
