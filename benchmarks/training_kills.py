"""Kill a run at random moments, half of them during a save, and compare it with an unbroken one."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=20)
kills, chance = parser.parse_args().kills, random.Random(0)
SETTINGS = ["save_every=3", "sample_frames=0", f"stages.*.steps={4 * kills}"]


def start(folder):
    changes = [part for setting in SETTINGS for part in ("--set", setting)]
    line = [sys.executable, "-m", "antiphon", "train", "smoke", "-o", folder, *changes]
    return subprocess.Popen(line, stderr=subprocess.DEVNULL)


def checkpoints(folder):
    return set(folder.glob("run/*/checkpoint-*"))


with tempfile.TemporaryDirectory() as scratch:
    unbroken, broken, torn = Path(scratch, "unbroken"), Path(scratch, "broken"), 0
    if start(unbroken).wait():
        sys.exit("the unbroken run failed")
    for number in range(kills):
        before, process = checkpoints(broken), start(broken)
        while process.poll() is None and not checkpoints(broken) - before:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.03 if number % 2 else 0.6))
        if process.poll() is not None:
            sys.exit(f"the run ended before kill {number + 1}, with status {process.returncode}")
        process.kill()
        process.wait()
        torn += any(not (path / "position.json").exists() for path in checkpoints(broken))
    if start(broken).wait():
        sys.exit("the last resume failed")
    weights = {(run / "model.safetensors").read_bytes() for run in (unbroken, broken)}
print(f"{kills} kills, {torn} of them in a save; the same weights: {len(weights) == 1}")
sys.exit(len(weights) > 1)
