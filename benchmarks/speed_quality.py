"""What the default path loses against exact mode, on a table of recordings and their text."""

import argparse
import csv
from pathlib import Path

import numpy as np

import antiphon
from antiphon.audio import RATE, read_mono
from antiphon.bench.round_trip import edits
from antiphon.speech.recogniser import Recogniser
from antiphon.text.words import words_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="tab-separated, with path, text and language")
parser.add_argument("--clips", type=int, default=100)
options = parser.parse_args()

with options.table.open(encoding="utf-8") as file:
    rows = [row for row in csv.DictReader(file, delimiter="\t") if row["language"] == "en"]
rows = rows[:: max(len(rows) // options.clips, 1)][: options.clips]
clips = [read_mono(options.table.parent / row["path"]) for row in rows]
said, first_codes = [words_of(row["text"]) for row in rows], []
print(f"{len(clips)} clips, {sum(map(len, clips)) / RATE:.0f} s, {sum(map(len, said))} words")
for exact in (True, False):
    mimi = antiphon.Mimi.load(exact=exact)
    codes = [mimi.encode(clip) for clip in clips]
    first_codes.append(np.concatenate(codes)[:, 0])
    heard = map(words_of, Recogniser(brief=True).transcribe([mimi.decode(x) for x in codes]))
    errors = sum(map(edits, said, heard)) / sum(map(len, said))
    print(f"Word error after a round trip, {'exact' if exact else 'default'}: {errors:.1%}")
print(f"Frames that keep CB0: {np.mean(first_codes[0] == first_codes[1]):.1%}")
