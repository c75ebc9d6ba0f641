"""Processor time and peak memory of `data import` as the hours grow, in many files and in one."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from antiphon.audio import RATE, wav_writer
from antiphon.synth.clips import Clip

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=int, default=1, help="of the smallest import")
parser.add_argument("--long", type=int, default=10, help="minutes in the one long file: try 180")
arguments = parser.parse_args()
os.environ["ANTIPHON_THREADS"] = "1"  # a second thread's waiting would be counted
minute = np.resize(Clip("A fox ran along the river.", "espeak:m3").samples(), 60 * RATE)


def measure(files, minutes):
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "in"
        for number in range(files):
            with wav_writer(source / f"{number}.wav", 1) as write:
                for _ in range(minutes):
                    write(minute)
        command = [sys.executable, "-m", "antiphon", "data", "import", source, "--workers", "1"]
        process = subprocess.Popen([*command, "-o", f"{scratch}/out"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime
    if status:
        sys.exit("the import failed")
    print(
        f"{files} x {minutes} min: {seconds:.1f} s, {seconds / files / minutes:.2f} s a minute "
        f"of sound, peak {usage.ru_maxrss / 1024:.0f} MB"
    )


measure(arguments.minutes, 1)
measure(10 * arguments.minutes, 1)
measure(1, arguments.long)
