"""What the default path loses against exact mode, on English recordings.

Without transcripts, word error is against what Whisper hears in the recording itself.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import antiphon
from antiphon.audio import RATE, read_mono
from antiphon.bench.round_trip import edits
from antiphon.corpus.sources import find_recordings
from antiphon.speech.recogniser import Recogniser
from antiphon.text.words import words_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path, help="a folder or a table, as for `data import`")
parser.add_argument("--prompt", default="", help="a vocabulary for Whisper")
parser.add_argument("--clips", type=int, default=100)
options = parser.parse_args()

rows = [row for row in find_recordings(options.source)[0] if row.language in ("", "en")]
rows = rows[:: max(len(rows) // options.clips, 1)][: options.clips]
clips = [read_mono(row.path) for row in rows]
hear = partial(Recogniser(brief=True).transcribe, prompt=options.prompt)
texts = [row.text for row in rows]
said = [words_of(text) for text in (texts if all(texts) else hear(clips))]
lengths, first_codes, errors = list(map(len, said)), [], []
print(f"{len(clips)} clips, {sum(map(len, clips)) / RATE:.0f} s, {sum(lengths)} words")
for exact in (True, False):
    mimi = antiphon.Mimi.load(exact=exact)
    codes = [mimi.encode(clip) for clip in clips]
    first_codes.append(np.concatenate(codes)[:, 0])
    heard = map(words_of, hear([mimi.decode(x) for x in codes]))
    # Whisper sometimes repeats a word without end. Such a clip is all wrong, and no more.
    errors.append(np.minimum(list(map(edits, said, heard, strict=True)), lengths))
    rate = errors[-1].sum() / sum(lengths)
    print(f"Word error after a round trip, {'exact' if exact else 'default'}: {rate:.1%}")
changes = errors[1] - errors[0]
margin = 1.96 * changes.std(ddof=1) * len(changes) ** 0.5 / sum(lengths)
print(f"Default less exact: {100 * changes.sum() / sum(lengths):+.1f} ± {100 * margin:.1f} points")
print(f"Frames that keep CB0: {np.mean(first_codes[0] == first_codes[1]):.1%}")
