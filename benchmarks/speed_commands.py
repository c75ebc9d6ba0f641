"""Whole-process time and peak memory of commands, with warm caches. Not for Windows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from antiphon.audio import RATE, wav_writer
from antiphon.synth.clips import Clip


def run(*arguments):
    """Seconds, and peak megabytes."""
    start, line = time.perf_counter(), [sys.executable, "-m", "antiphon", *map(str, arguments)]
    # Through a small process, or this one's own peak would be counted.
    meter = "import os,sys; _,s,u=os.wait4(os.spawnv(1,sys.argv[1],sys.argv[1:]),0); "
    meter += "print('\\n',u.ru_maxrss); sys.exit(s>0)"
    printed = subprocess.check_output([sys.executable, "-S", "-c", meter, *line])
    kilobytes = int(printed.split()[-1]) / (1024 if os.uname().sysname == "Darwin" else 1)
    return time.perf_counter() - start, kilobytes * 1024 / 1e6


def show(title, *arguments, times=3):
    seconds, megabytes = np.median([run(*arguments) for _ in range(times)], axis=0)
    print(f"{title}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, nargs="*", default=[1, 10], help="of long inputs")
    options = parser.parse_args()
    question = Clip("What does a cow say?", "piper:en_US-kristin-medium").samples()
    with tempfile.TemporaryDirectory() as scratch:
        heard, said = Path(scratch, "in.wav"), Path(scratch, "out.wav")

        def write_input(seconds, repeats):
            with wav_writer(heard, 1) as write:
                for _ in range(repeats):
                    write(np.pad(question, (seconds * RATE - len(question), 0)))

        write_input(3, 1)
        run("reply", heard, "-o", said)
        show("--help", "--help")
        show("info", "info")
        show("reply, 3 s", "reply", heard, "-o", said)
        for minutes in options.minutes:
            write_input(6, 10 * minutes)
            show(f"reply, {minutes} min", "reply", heard, "-o", said, times=1)
