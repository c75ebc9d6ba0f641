"""On a CUDA GPU: parity with the CPU, and full-size Moshi with random weights against `moshi`.

CORPUS holds a few of the starter's dialogues, with ear features.
"""

import argparse
import copy
import os
import sys
from itertools import islice
from pathlib import Path

os.environ["NO_TORCH_COMPILE"] = ""  # `moshi` is at its best with its compiled kernels

import numpy as np
import side_by_side as timing
import torch
from moshi.models import LMGen, loaders

import antiphon
from antiphon.codec.mimi import DEFAULT_SOURCE
from antiphon.codec.network import Decoder, Encoder
from antiphon.codec.weights import load_network
from antiphon.corpus.store import Corpus
from antiphon.engine.loop import Engine
from antiphon.graphs.eager import EagerProgram
from antiphon.layers.mamba2 import TRITON_SCAN, Mamba2
from antiphon.models.config import PRESETS, Sampling
from antiphon.models.folder import ModelFolder
from antiphon.models.moshi.kyutai_config import to_kyutai
from antiphon.models.weights import build_network

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("--codec", default=DEFAULT_SOURCE)
arguments = parser.parse_args()
if not torch.cuda.is_available():
    sys.exit("This needs a CUDA GPU.")
torch.set_grad_enabled(False)
mimi, failures = antiphon.Mimi.load(arguments.codec), []
users = [c.user for c in islice(Corpus.open(arguments.corpus).conversations(ear=True), 12)]


def check(title, figure, passed):
    print(f"{title}: {figure:.4g}, {'passed' if passed else 'FAILED'}", flush=True)
    failures.extend([] if passed else [title])


def streamed(program, *inputs, settings=()):
    """A frame at a time, so that a GPU replays its recording."""
    rows = program.rows(1)
    frames = ([part[None, None] for part in frame] for frame in zip(*inputs, strict=True))
    return np.concatenate([rows.run([*frame, *settings])[0] for frame in frames])


def check_codec():
    codes = users[0].codes[:150].astype(np.int64)
    sound = streamed(EagerProgram(load_network(Decoder, mimi.weights)), codes)[:, 0]
    error = np.abs(streamed(mimi.decoder, codes)[:, 0] - sound).max() / np.abs(sound).max()
    check("Largest error in decoded samples, over their peak", error, error < 1e-3)
    expected = streamed(EagerProgram(load_network(Encoder, mimi.weights)), sound)
    share = (streamed(mimi.encoder, sound) == expected).mean()
    check("Codes equal to the CPU's", share, share >= 0.99)
    clips = [sound.ravel()] * 64
    seconds = np.median(timing.take_turns({"": lambda: mimi.analyse(clips)}, 3)[""])
    print(f"Encoding 64 clips at once: {64 * len(sound) * 0.08 / seconds:,.0f}x real time")
    return sound


def check_starter():
    folder, zeros = ModelFolder.open("starter"), np.zeros((1, 8), np.float32)
    greedy = zeros, zeros, np.ones((1, 8), np.int64), np.full((1, 8), -1)
    heard = [(user.codes.astype(np.int64), user.ear.astype(np.float32)) for user in users]
    expected, found = (
        np.concatenate([streamed(program, *inputs, settings=greedy)[:, 0] for inputs in heard])
        for program in (
            EagerProgram(folder.network()),
            EagerProgram(folder.network(), "cuda", True),
        )
    )
    speaking = expected != expected[0]
    share = np.mean((found == expected)[speaking])
    check(f"The starter's CB0 in bfloat16, in {speaking.sum()} spoken frames", share, share >= 0.9)


@torch.enable_grad()
def check_scan():
    block, x, results = Mamba2(768, 128), torch.randn(2, 300, 768), []
    for own in (block, copy.deepcopy(block).cuda()):
        y = own(x.to(own.D.device), own.initial_state(2))[0]
        y.square().sum().backward()
        results.append([y.detach().cpu(), *(weight.grad.cpu() for weight in own.parameters())])
    error = max(float((a - b).norm() / a.norm()) for a, b in zip(*results, strict=True))
    scan = "Triton" if TRITON_SCAN else "PyTorch"
    check(f"Relative error of the {scan} scan and its gradients", error, error < 1e-2)


def check_moshi(frame):
    config = PRESETS["moshi-7b"]
    with torch.device("cuda"):
        program = EagerProgram(build_network(config).eval(), "cuda", half=True)
    torch.cuda.empty_cache()

    def calls(count):
        engine = Engine(mimi, program, config.streams, count, [b""] * config.pieces)
        frames = {engine.open(seed, Sampling()): frame for seed in range(count)}
        return engine, lambda: engine.step(frames)

    slowest = 1000 * np.percentile(timing.take_turns({"": calls(16)[1]}, 4, 50)[""], 99)
    check("16 callers, p99 of a whole frame in ms", slowest, slowest <= 80)

    generator = LMGen(loaders.get_moshi_lm(None, to_kyutai(config), "cuda", torch.bfloat16))
    generator.streaming_forever(1)
    (engine, step), user, spent = calls(1), torch.randint(2048, (1, 8, 1), device="cuda"), [0.0]
    works = {
        "antiphon": lambda: (step(), spent.append(engine.seconds["model"])),
        "moshi": lambda: (generator.step(user), torch.cuda.synchronize()),
    }
    seconds = timing.take_turns(works, 4, 50) | {"antiphon": np.diff(spent).reshape(5, 50)[1:]}
    timing.compare("A step of full-size Moshi", seconds)
    ratio = np.median(seconds["moshi"]) / np.median(seconds["antiphon"])
    check("One caller, against moshi", ratio, ratio >= 1.3)


print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
speech = check_codec()
check_starter()
check_scan()
check_moshi(speech[:1])
sys.exit(bool(failures))
