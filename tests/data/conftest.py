import json

import numpy as np
import pytest

from antiphon.audio import RATE, write_wav
from antiphon.corpus.importer import ImportOptions, import_corpus

AGENT_WORDS = [("Good", 0.3), ("morning,", 0.9), ("caller.", 1.6)]
USER_WORDS = [("Hello", 2.6), ("there.", 3.2)]


@pytest.fixture(scope="session")
def call(speak):
    """Four seconds of two channels, and the times at which its words were put there."""
    sound, alignments = np.zeros((4 * RATE, 2), np.float32), []
    for side, (words, label) in enumerate([(AGENT_WORDS, "MAIN"), (USER_WORDS, "USER")]):
        for word, start in words:
            clip = speak(word, ("espeak:f2", "espeak:m3")[side])
            sound[round(start * RATE) :][: len(clip), side] += clip
            alignments.append([word, [start, start + len(clip) / RATE], f"SPEAKER_{label}"])
    return sound, alignments


@pytest.fixture(scope="session")
def save():
    def write(path, sound, alignments=None):
        write_wav(path, sound)
        if alignments is not None:
            path.with_suffix(".json").write_text(json.dumps({"alignments": alignments}))
        return path

    return write


@pytest.fixture
def imported(tmp_path):
    def run(source=tmp_path / "in", **options):
        folder = tmp_path / f"corpus-{len(list(tmp_path.iterdir()))}"
        return import_corpus(source, folder, ImportOptions(**{"aligner": "none"} | options), 1)

    return run
