"""On a CUDA GPU: parity with the CPU, and full-size Moshi with random weights against `moshi`."""

import sys

import numpy as np
import side_by_side as timing
import torch
from moshi.models import LMGen, loaders

import antiphon
from antiphon.audio import FRAME
from antiphon.codec.network import Decoder, Encoder
from antiphon.codec.weights import load_network
from antiphon.engine.loop import Engine
from antiphon.graphs.eager import EagerProgram
from antiphon.layers.mamba2 import TRITON_SCAN, Mamba2
from antiphon.models.config import PRESETS, Sampling
from antiphon.models.folder import ModelFolder
from antiphon.models.moshi.kyutai_config import to_kyutai
from antiphon.models.weights import build_network
from antiphon.synth.clips import Clip

if not torch.cuda.is_available():
    sys.exit("This needs a CUDA GPU.")
torch.set_grad_enabled(False)
mimi, failures = antiphon.Mimi.load(), []


def check(title, figure, passed):
    print(f"{title}: {figure:.4g}, {'passed' if passed else 'FAILED'}", flush=True)
    failures.extend([] if passed else [title])


def streamed(program, frames):
    rows = program.rows(1)
    return np.concatenate([rows.run([frame[None, None]])[0][0] for frame in frames])


question = Clip("What does a cow say?", "piper:en_US-kristin-medium").samples()
heard = np.resize(np.pad(question, (FRAME, 40 * FRAME)), (200, FRAME))
codes = streamed(EagerProgram(load_network(Encoder, mimi.weights)), heard)
share = (streamed(mimi.encoder, heard) == codes).mean()
check("Codes equal to the CPU's", share, share >= 0.99)
sound = streamed(EagerProgram(load_network(Decoder, mimi.weights)), codes)
error = np.abs(streamed(mimi.decoder, codes) - sound).max()
check("Largest error in decoded samples", error, error < 1e-3)

folder, first_codes = ModelFolder.open("starter"), []
for program in (EagerProgram(folder.network()), EagerProgram(folder.network(), "cuda", half=True)):
    engine = Engine(mimi, program, streams=8, capacity=1)
    row = engine.open(0, Sampling(temperature=0))
    first_codes.append(engine.step({row: heard})[row].tokens[:, 0])
share = np.mean(first_codes[0] == first_codes[1])
check("The starter's CB0 in bfloat16, equal to the CPU's", share, share >= 0.9)

block, x = Mamba2(768, 128), torch.randn(2, 300, 768)
expected = block(x, block.initial_state(2))[0]
error = float((block.cuda()(x.cuda(), block.initial_state(2))[0].cpu() - expected).abs().max())
check(f"Largest error of the {'Triton' if TRITON_SCAN else 'PyTorch'} scan", error, error < 2e-2)

config = PRESETS["moshi-7b"]
with torch.device("cuda"):
    program = EagerProgram(build_network(config).eval(), "cuda", half=True)
torch.cuda.empty_cache()


def calls(count):
    engine = Engine(mimi, program, config.streams, count, [b""] * config.pieces)
    frames = {engine.open(seed, Sampling()): heard[:1] for seed in range(count)}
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
sys.exit(bool(failures))
