"""Synthesise 500 short dialogues, and print their timing as `data inspect` measures it."""

import argparse
import itertools
import json
import tempfile
from pathlib import Path

from antiphon.corpus.inspection import inspect_corpus
from antiphon.synth.readers import read_script
from antiphon.synth.synthesis import Synthesis, synthesise_corpus

EXCHANGES = [
    ("Too hot?", "Yes, it is."),
    ("Who won?", "The reds did."),
    ("Why?", "It was late."),
]
SHOWN = "conversations hours turn_changes median_gap overlapping_changes interruptions "
SHOWN += "longest_yield backchannels pauses"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dialogues", type=int, default=500)
arguments = parser.parse_args()

if __name__ == "__main__":
    settings = Synthesis(
        conversations=arguments.dialogues,
        agent_voices=["espeak:f2"],
        user_voices=["espeak:m3"],
        ear_features=False,
    )
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "chats.jsonl"
        chats = [
            [{"role": r, "content": t} for r, t in zip(["user", "agent"] * 2, a + b, strict=True)]
            for a, b in itertools.permutations(EXCHANGES, 2)
        ]
        script.write_text("\n".join(map(json.dumps, chats)))
        facts = inspect_corpus(synthesise_corpus(read_script(script), Path(folder) / "c", settings))
    for name in SHOWN.split():
        print(f"{name}: {facts[name]:.4g}")
