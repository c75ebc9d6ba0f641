"""What Mimi allows in a language: the user's own clips, heard before and after the codec."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from antiphon.audio import RATE, Samples, read_mono
from antiphon.bench.report import Case, Report
from antiphon.codec.mimi import Mimi
from antiphon.corpus.sources import Recording, find_recordings
from antiphon.errors import CorpusError
from antiphon.files import digest, seed_of
from antiphon.progress import track
from antiphon.speech.recogniser import Recogniser
from antiphon.speech.speaker import INSTALL, SpeakerEncoder
from antiphon.text.languages import language_of
from antiphon.text.words import words_of

MAX_SECONDS = 30  # what Whisper hears at once


def edits(reference: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest insertions, deletions and substitutions between two sequences."""
    row = list(range(len(heard) + 1))
    for index, wanted in enumerate(reference, 1):
        above, row = row, [index]
        for place, found in enumerate(heard):
            row.append(min(above[place] + (wanted != found), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def word_errors(reference: str, heard: str) -> tuple[int, int]:
    """Errors, and the words that they are counted against."""
    return edits(words_of(reference), words_of(heard)), len(words_of(reference))


def letter_errors(reference: str, heard: str) -> tuple[int, int]:
    wanted, found = ("".join(words_of(text)) for text in (reference, heard))
    return edits(wanted, found), len(wanted)


def _by_language(source: Path, language: str, limit: int, seed: int) -> dict[str, list[Recording]]:
    recordings, skipped = find_recordings(source)
    if skipped:
        raise CorpusError(skipped[0])
    groups = defaultdict(list)
    for recording in sorted(recordings, key=lambda recording: seed_of(seed, recording.id)):
        if not words_of(recording.text):
            raise CorpusError(f"{recording.path}: has no text; give a table of paths and text")
        groups[language_of(recording.text, recording.language or language)].append(recording)
    return {code: groups[code][:limit] for code in sorted(groups)}


def measure_round_trip(
    mimi: Mimi, source: Path, whisper: Recogniser, limit: int, language: str, report: Report
) -> None:
    """At most `limit` clips of each language."""
    groups, encoder = _by_language(source, language, limit, report.seed), SpeakerEncoder.installed()
    chosen = [(code, recording) for code, group in groups.items() for recording in group]
    report.data["round trip"] = {
        "identity": digest([(recording.id, recording.text) for _, recording in chosen]),
        "clips": {code: len(group) for code, group in groups.items()},
        "recogniser": whisper.name,
        "codec": mimi.fingerprint,
    }
    errors = report.table("round trip", "Recognition errors before and after Mimi", "rate")
    voices = report.table("round trip voice", "A clip's voice against its copy", "number", INSTALL)
    for code, recording in track(chosen, "Round trip", len(chosen)):
        before = read_mono(recording.path)
        if len(before) > MAX_SECONDS * RATE:
            raise CorpusError(f"{recording.path}: is longer than the limit of {MAX_SECONDS} s")
        after, whisper.language = mimi.decode(mimi.encode(before)), code
        heard = whisper.transcribe([before, after])
        for name, count in (("words", word_errors), ("letters", letter_errors)):
            (first, total), (second, _) = (count(recording.text, text) for text in heard)
            for column, wrong in (("before", first), ("after", second), ("added", second - first)):
                errors.cell(f"{code}, {name}", column).add_ratio(recording.id, wrong, total)
        cosines = [encoder.embed(before) @ encoder.embed(after)] if encoder else []
        voices.cell(code, "cosine").add(recording.id, cosines)
        row = {"clip": recording.id, "text": recording.text, "before": heard[0], "after": heard[1]}
        report.details.setdefault("round-trip", []).append(row)
        text = f"{recording.text} After Mimi: {heard[1]}"
        case = Case((second - first) / total, text, partial(_both, before, after))
        report.note_case("round trip, before and then after", case)


def _both(before: Samples, after: Samples) -> Samples:
    return np.concatenate([before, after])
