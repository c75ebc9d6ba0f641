"""Find the recordings in a folder, a manifest or a table."""

import json
import math
import os
import random
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from antiphon.audio import AUDIO_SUFFIXES, FRAME, RATE, Samples, read_blocks, rechunk
from antiphon.conversation import Role, Word
from antiphon.errors import AudioError, CorpusError, first_line
from antiphon.progress import progress, say
from antiphon.tables import RECORDS, TABLES, read_records, read_table, read_text
from antiphon.text.languages import language_code

BLOCK = 128 * FRAME  # sound is read in pieces of this length
AGENT_LABEL, USER_LABEL = "SPEAKER_MAIN", "SPEAKER_USER"
_PATH = {"path": ("file", "filename", "file name", "audio", "audio path", "wav")}
_DETAILS = {
    "text": ("sentence", "transcript", "transcription"),
    "speaker": ("client id", "speaker id"),
    "language": ("locale", "lang"),
}


@dataclass(frozen=True)
class Recording:
    id: str  # its path within the source
    path: Path
    place: str = ""  # the line that names it, if one does
    monologue: bool | None = None  # None: a recording with two channels is a dialogue
    language: str = ""
    speaker: str = ""
    text: str = ""

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes when anything that the import reads does."""
        files = [path.stat() for path in (self.path, _beside(self.path, ".json")) if path.exists()]
        stamps = [(file.st_size, file.st_mtime_ns) for file in files]
        return self.id, self.monologue, self.language, self.speaker, self.text, stamps


def find_recordings(source: Path) -> tuple[list[Recording], list[str]]:
    """The recordings in a stable order, and the rows that had to be skipped."""
    if not source.exists():
        raise CorpusError(f"{source}: no such file or folder")
    found: list[Recording | str]
    if source.is_dir():
        found = list(_from_folder(source))
    elif source.suffix.lower() in RECORDS:
        found = list(_from_manifest(source))
    elif source.suffix.lower() in (*TABLES, ".txt"):
        found = list(_from_table(source))
    else:
        found = [Recording(source.name, source)]

    recordings: dict[str, Recording] = {}
    skipped = []
    for item in found:
        if isinstance(item, str):
            skipped.append(item)
        elif not os.path.isfile(item.path):  # noqa: PTH113 (a name may be too long for Path)
            skipped.append(f"{item.place}: {item.path}: no such file")
        elif recordings.setdefault(item.id, item) is not item:
            skipped.append(f"{item.place}: {item.id} is listed twice")
    if not recordings:
        raise CorpusError(
            f"{source}: holds no recordings" + "".join(f"; {why}" for why in skipped[:1])
        )
    return list(recordings.values()), skipped


def sample_sound(source: Path, seconds: float, seed: int) -> Iterator[Samples]:
    """About this much sound, as mono blocks from recordings in a random order."""
    recordings, _ = find_recordings(source)
    random.Random(seed).shuffle(recordings)
    with progress("Listening, seconds", seconds) as advance:
        for recording in recordings:
            try:
                for block in rechunk(read_blocks(recording.path), BLOCK):
                    yield block.mean(axis=1)
                    advance(len(block) / RATE)
                    if (seconds := seconds - len(block) / RATE) <= 0:
                        return
            except AudioError as error:
                say(f"skipped {error}")


def _from_folder(folder: Path) -> Iterator[Recording | str]:
    if manifests := sorted(folder.glob("*.jsonl")):
        for manifest in manifests:
            yield from _from_manifest(manifest)
        return
    # Common Voice's other tables repeat or reject these clips.
    for table in (folder / name for name in ("validated.tsv", "clips.tsv", "metadata.csv")):
        if table.is_file():
            yield from _from_table(table)
            return
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in AUDIO_SUFFIXES and path.is_file() and path.name[0] != ".":
            try:
                yield _described(Recording(path.relative_to(folder).as_posix(), path))
            except CorpusError as error:
                yield str(error)


def _described(recording: Recording) -> Recording:
    """With what the files beside it say, in the layouts of LibriSpeech and Libri-Light."""
    path = recording.path
    chapter = path.with_name(f"{path.stem.rpartition('-')[0]}.trans.txt")
    if chapter.is_file():
        text = _chapter(chapter).get(path.stem, "").lower()
        return replace(recording, monologue=True, text=text, speaker=path.stem.split("-")[0])
    if (transcript := _beside(path, ".txt")).is_file():
        return replace(recording, text=read_text(transcript, CorpusError).strip())
    if "book_meta" in (details := _sidecar(path)):
        return replace(recording, monologue=True, speaker=str(details.get("speaker", "")))
    return recording


@lru_cache(maxsize=1)
def _chapter(path: Path) -> dict[str, str]:
    return dict(line.partition(" ")[::2] for line in read_text(path, CorpusError).splitlines())


def _listed(listing: Path, place: str, name: str) -> Recording:
    """A path is relative to its listing, to Common Voice's `clips`, or to where one stands."""
    name = name.replace("\\", "/")
    options = listing.parent / name, listing.parent / "clips" / name, Path(name)
    path = next((option for option in options if os.path.isfile(option)), options[0])  # noqa: PTH113
    return Recording(Path(name).as_posix(), path, f"{listing}, {place}")


def _from_manifest(manifest: Path) -> Iterator[Recording | str]:
    for place, entry in read_records(manifest, CorpusError):
        try:
            language = language_code(entry.get("language") or "")
            yield replace(
                _listed(manifest, place, entry["path"]), monologue=False, language=language
            )
        except KeyError, AttributeError:
            yield f'{manifest}, {place}: expected a JSON object with a "path"'


def _from_table(table: Path) -> Iterator[Recording | str]:
    for line, cells, problem in read_table(table, _PATH, _DETAILS, CorpusError):
        if problem or not cells["path"]:
            yield f"{table}, line {line}: {problem or 'no path'}"
        else:
            yield replace(
                _listed(table, f"line {line}", cells["path"]),
                monologue=True,
                language=language_code(cells["language"]),
                speaker=cells["speaker"],
                text=" ".join(cells["text"].split()),
            )


def _beside(audio: Path, suffix: str) -> Path:
    """Recorders and FAT drives write suffixes in capitals."""
    capitals = audio.with_suffix(suffix.upper())
    return capitals if capitals.is_file() else audio.with_suffix(suffix)


def _sidecar(audio: Path) -> dict[str, Any]:
    path = _beside(audio, ".json")
    try:
        return dict(json.loads(read_text(path, CorpusError))) if path.is_file() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise CorpusError(f"{path}: not a JSON object: {first_line(error)}") from error


def timed_words(audio: Path) -> dict[Role, list[Word]]:
    """From a moshi-finetune sidecar. Every speaker but the main one is the user."""
    words: dict[Role, list[Word]] = {"agent": [], "user": []}
    entries = _sidecar(audio).get("alignments") or []
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        try:
            text, (start, end), speaker = entry
            word = Word(unicodedata.normalize("NFC", text), float(start), float(end))
            if not math.isfinite(word.start + word.end) or word.end < word.start:
                raise ValueError
            words["agent" if speaker.upper() == AGENT_LABEL else "user"].append(word)
        except (ValueError, TypeError, AttributeError) as error:
            raise CorpusError(
                f"{_beside(audio, '.json')}: alignment {number} is not "
                "[word, [start, end], speaker]"
            ) from error
    return words
