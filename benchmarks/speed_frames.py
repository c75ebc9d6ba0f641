"""Whole frames against the 80 ms that they have: alone, on a busy machine, in company, and late."""

import argparse
import subprocess
import sys

import psutil

import antiphon
from antiphon.bench.speed import Times, stepper, time_frames
from antiphon.files import cache_folder
from antiphon.models.weights import initialise

PARTS = "full", "callers", "long"
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS)
parts = parser.parse_args().part or PARTS


def show(title, step, frames):
    steps = [step() for _ in range(frames)]
    times = {stage: Times.of([seconds[stage] for seconds in steps]) for stage in steps[0]}
    whole = times.pop("frame")
    stages = ", ".join(f"{stage} {spent.median:.1f}" for stage, spent in times.items())
    memory = psutil.Process().memory_info().rss / 1e6
    print(f"{title}: {whole} ({stages}), {memory:,.0f} MB", flush=True)


if "full" in parts:
    folder = cache_folder("benchmarks") / "dauys-v0.2"
    if not folder.exists():
        initialise("dauys-v0.2", folder)
    model = antiphon.load(folder)
    step = stepper(model, 1)
    show("dauys-v0.2, while its context fills", step, model.config.network.tower.window)
    show("dauys-v0.2, context full", step, 400)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            show("dauys-v0.2, one core kept busy", step, 400)
        finally:
            hog.kill()

if "callers" in parts:
    for callers in (4, 6):
        times = time_frames(antiphon.load("starter"), callers, 200)["frame"]
        print(f"The starter, {callers} callers: {times}", flush=True)

if "long" in parts:
    model = antiphon.load("starter")
    old, young = stepper(model, 1), stepper(model, 1)
    for step, frames in ((young, 700), (old, 700), (old, 9_000)):
        for _ in range(frames):
            step()
        print(f"{frames:,} more frames: {psutil.Process().memory_info().rss / 1e6:,.0f} MB")
    # In turns, since the host's speed drifts over the minutes between the two.
    seconds = [(young()["frame"], old()["frame"]) for _ in range(300)]
    for frame, spent in zip((1_000, 10_000), zip(*seconds, strict=True), strict=True):
        print(f"The starter, the 300 frames before frame {frame:,}: {Times.of(spent)}")
