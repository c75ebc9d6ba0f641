"""Mimi, streamed and in bulk, and the starter's whole frame, against the other runtimes."""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import side_by_side as timing
import torch
from kyutai_layout import write_kyutai_layout
from moshi.models.loaders import get_mimi
from transformers import MimiModel

import antiphon
from antiphon.audio import FRAME, RATE
from antiphon.codec.network import Decoder, Encoder
from antiphon.synth.clips import Clip

TEXT = "A fox ran along the river looking for a place to cross. The water was cold and quick."
BULK_SECONDS = 20
# `rustymimi` has no build for this Python, so it runs in another, a frame at a time through a pipe.
RUSTYMIMI = f"""
import sys, numpy, rustymimi
codec = rustymimi.Tokenizer(sys.argv[1], num_codebooks=8)
while frame := sys.stdin.buffer.read(4 * {FRAME}):
    codec.decode_step(codec.encode_step(numpy.frombuffer(frame, "float32")[None, None]))
    print("done", flush=True)
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", help="a Python 3.13 that has `rustymimi` and `numpy`")
peer_python = parser.parse_args().python


def rusty(frame):
    peer.stdin.write(frame.tobytes())
    if peer.stdout.readline().strip() != b"done":
        raise SystemExit("rustymimi failed")


torch.set_grad_enabled(False)
speech = np.resize(Clip(TEXT, "piper:en_US-john-medium").samples(), BULK_SECONDS * RATE)
ours, exact, transformers = (
    antiphon.Mimi.load(),
    antiphon.Mimi.load(exact=True),
    MimiModel.from_pretrained("kyutai/mimi"),
)
with tempfile.TemporaryDirectory() as folder:
    weights = write_kyutai_layout(ours.weights, Path(folder))
    moshi = get_mimi(weights, num_codebooks=8)
    line = [peer_python, "-c", RUSTYMIMI, weights]
    peer = subprocess.Popen(line, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    rusty(speech[:FRAME])  # so that it has read the weights

frames, stream = itertools.cycle(speech.reshape(-1, FRAME)), ours.stream()
call = antiphon.load("starter").call()
with peer, moshi.streaming(1):
    seconds = timing.take_turns(
        {
            "antiphon": lambda: stream.decode(stream.encode(next(frames))),
            "starter": lambda: call.step(next(frames)),
            "moshi": lambda: moshi.decode(moshi.encode(torch.tensor(next(frames))[None, None])),
            "rustymimi": lambda: rusty(next(frames)),
        },
        rounds=5,
        repeats=25,
    )
starter = seconds.pop("starter")
size = timing.matrix_weights(Encoder()) + timing.matrix_weights(Decoder())
timing.compare("Streamed encode and decode", seconds, timing.reading(size))
timing.compare("The starter's whole frame", {"starter": starter, "moshi's codec": seconds["moshi"]})

codes = ours.encode(speech)
sound, tokens = torch.tensor(speech)[None, None], torch.tensor(codes).T[None]
encoders = {
    "antiphon": lambda: ours.encode(speech),
    "transformers": lambda: transformers.encode(sound, num_quantizers=8),
    "moshi": lambda: moshi.encode(sound),
}
limit = timing.multiplying(lambda: exact.encode(speech))
timing.compare(f"Encoding {BULK_SECONDS} s", timing.take_turns(encoders, 3), limit)
decoders = {
    "antiphon": lambda: ours.decode(codes),
    "transformers": lambda: transformers.decode(tokens),
    "moshi": lambda: moshi.decode(tokens),
}
limit = timing.multiplying(lambda: exact.decode(codes))
timing.compare(f"Decoding {BULK_SECONDS} s", timing.take_turns(decoders, 3), limit)
