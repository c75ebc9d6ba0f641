"""Whole-process time and peak memory of commands, on small and large inputs. Not for Windows."""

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

SYLLABLES = [consonant + vowel for consonant in "कगचजतदनपबमयरलवसह" for vowel in ("", *"ािीुेो")]


def run(*arguments):
    """Seconds, and peak megabytes of the largest process."""
    start, line = time.perf_counter(), [sys.executable, "-m", "antiphon", *map(str, arguments)]
    # Through a small process, or this one's own peak would be counted.
    meter = "import os,sys; _,s,u=os.wait4(os.spawnv(1,sys.argv[1],sys.argv[1:]),0); "
    meter += "print('\\n',u.ru_maxrss); sys.exit(s>0)"
    printed = subprocess.check_output([sys.executable, "-S", "-c", meter, *line])
    kilobytes = int(printed.split()[-1]) / (1024 if os.uname().sysname == "Darwin" else 1)
    return time.perf_counter() - start, kilobytes * 1024 / 1e6


def show(title, *arguments, times=1):
    seconds, megabytes = np.median([run(*arguments) for _ in range(times)], axis=0)
    print(f"{title}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


def reply():
    question = Clip("What does a cow say?", "piper:en_US-kristin-medium").samples()

    def write_input(seconds, repeats):
        with wav_writer(Path("in.wav"), 1) as write:
            for _ in range(repeats):
                write(np.pad(question, (seconds * RATE - len(question), 0)))

    write_input(3, 1)
    run("reply", "in.wav", "-o", "out.wav")  # builds any graph that is missing
    show("--help", "--help", times=3)
    show("reply, 3 s", "reply", "in.wav", "-o", "out.wav", times=3)
    write_input(6, 10)
    show("reply, 1 min", "reply", "in.wav", "-o", "out.wav")


def models():
    show("info", "info")
    for preset in ("moshi-tiny", "moshi-300m"):
        show(f"init {preset}", "init", preset, "-o", preset)
        show(f"export {preset}", "export", preset, "-o", f"{preset}-exported")
    random = np.random.default_rng(0)
    words = ["".join(random.choice(SYLLABLES, random.integers(1, 5))) for _ in range(30_000)]
    for lines in (2_000, 20_000):
        ranks = random.zipf(1.2, (lines, 12)) % len(words)
        text = "\n".join(" ".join(words[rank] for rank in line) for line in ranks)
        Path("text.txt").write_text(text, encoding="utf-8")
        options = "--text", "text.txt", "--pieces", 1_000, "-o", f"extended-{lines}"
        show(f"vocab extend, {lines} lines", "vocab", "extend", "moshi-tiny", *options)


def corpora():
    voices = "--agent-voice", "espeak:f2", "--user-voice", "espeak:m3", "--aligner", "none"
    for count in (3, 30):
        corpus, size = f"corpus-{count}", f"{count} dialogues"
        options = "--conversations", count, "-o", corpus
        show(f"data synth, {size}", "data", "synth", "starter-en", *voices, *options)
        show(f"data inspect, {size}", "data", "inspect", corpus)
        show(f"data export, {size}", "data", "export", corpus, "-o", f"{corpus}-exported")
        show(f"bench listening, {size}", "bench", "listening", corpus)


def smoke():
    show("train smoke", "train", "smoke", "-o", "smoke")


PARTS = {part.__name__: part for part in (reply, models, corpora, smoke)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS)
names = parser.parse_args().part or PARTS
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for name in names:
        PARTS[name]()
