"""Right and wrong clips: sWUGGY, sBLIMP and StoryCloze as published, or a text table."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from antiphon.audio import AUDIO_SUFFIXES, Samples, read_mono
from antiphon.bench.staging import spoken
from antiphon.errors import CorpusError
from antiphon.synth.cast import agent_voice
from antiphon.synth.clips import Clip
from antiphon.tables import Row, read_table
from antiphon.text.languages import language_of

GOLD = "gold.csv"
FREQUENCY_BANDS = {100: "100 and more", 20: "20 to 100", 5: "5 to 20", 1: "1 to 5", 0: "0 to 1"}
WRONG_NAME = re.compile(r"incorrect|wrong|bad|false|neg", re.IGNORECASE)
TEXT_COLUMNS = {
    "good": ("sentence good", "correct", "grammatical", "right"),
    "bad": ("sentence bad", "incorrect", "ungrammatical", "wrong"),
}


@dataclass(frozen=True)
class Pair:
    id: str  # the same for each voice that says it
    sides: tuple[Path, Path] | tuple[Clip, Clip]  # right, wrong
    groups: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [side.name if isinstance(side, Path) else side.text for side in self.sides]

    def sounds(self) -> list[Samples]:
        return [read_mono(side) if isinstance(side, Path) else spoken(side) for side in self.sides]


def read_pairs(source: Path, voice: str | None = None) -> dict[str, list[Pair]]:
    """By the name of each set that `source` holds."""
    if source.is_file() and source.name.casefold() != GOLD:
        sets = {source.stem: list(_from_text(source, voice))}
    elif not source.exists():
        raise CorpusError(f"{source}: no such file or folder")
    elif golds := [source] if source.is_file() else sorted(source.rglob(GOLD)):
        sets = {"-".join(g.resolve().parts[-3:-1]): list(_from_gold(g)) for g in golds}
    else:
        sets = {source.resolve().name: list(_from_numbered(source))}
    if not all(sets.values()):
        raise CorpusError(f"{source}: holds no pairs: no {GOLD}, numbered clips or rows of text")
    return sets


def _checked(path: Path, rows: list[Row], needed: list[str]) -> list[Row]:
    for row in rows:
        empty = [f"its '{column}' is empty" for column in needed if not row.cells[column]]
        if row.problem or empty:
            raise CorpusError(f"{path}, line {row.line}: {row.problem or empty[0]}")
    return rows


def _from_text(path: Path, voice: str | None) -> Iterator[Pair]:
    optional = {"paradigm": ("type", "uid", "category", "topic"), "language": ()}
    rows = _checked(path, read_table(path, TEXT_COLUMNS, optional, CorpusError), [*TEXT_COLUMNS])
    for index, (line, cells, _) in enumerate(rows):
        if cells["good"] == cells["bad"]:
            raise CorpusError(f"{path}, line {line}: mismatched pair: both sides are the same")
        language = language_of(cells["good"], cells["language"])
        good, bad = (Clip(cells[s], voice or agent_voice(language), language) for s in TEXT_COLUMNS)
        yield Pair(str(index), (good, bad), (cells["paradigm"],) if cells["paradigm"] else ())


def _from_gold(path: Path) -> Iterator[Pair]:
    """ZeroSpeech 2021: within an id and a voice, the nth right row goes with the nth wrong one."""
    required: dict[str, tuple[str, ...]] = dict.fromkeys(["id", "filename", "voice", "correct"], ())
    optional: dict[str, tuple[str, ...]] = dict.fromkeys(["frequency", "type", "subtype"], ())
    sides: dict[tuple[str, str], dict[bool, list[Row]]] = defaultdict(lambda: {True: [], False: []})
    for row in _checked(path, read_table(path, required, optional, CorpusError), [*required]):
        cells = row.cells
        if cells["correct"] not in ("0", "1"):
            raise CorpusError(f"{path}, line {row.line}: 'correct' must be 0 or 1")
        name = "/".join(filter(None, (cells["type"], cells["subtype"], cells["id"])))
        sides[name, cells["voice"]][cells["correct"] == "1"].append(row)
    for (name, voice), rows in sides.items():
        if len(rows[True]) != len(rows[False]):
            raise CorpusError(
                f"{path}, line {(rows[True] + rows[False])[0].line}: mismatched pair: '{name}' in "
                f"the voice {voice} has {len(rows[True])} right and {len(rows[False])} wrong clips"
            )
        for right, wrong in zip(rows[True], rows[False], strict=True):
            yield Pair(name, (_sound(path, right), _sound(path, wrong)), _groups(path, right))


def _sound(gold: Path, row: Row) -> Path:
    path = gold.parent / f"{Path(row.cells['filename']).name.removesuffix('.wav')}.wav"
    if not path.is_file():
        raise CorpusError(f"{gold}, line {row.line}: {path.name} is missing")
    return path


def _groups(gold: Path, row: Row) -> tuple[str, ...]:
    if not row.cells["frequency"]:
        return (row.cells["type"],) if row.cells["type"] else ()
    try:
        frequency = float(row.cells["frequency"])
        band = next(name for edge, name in FREQUENCY_BANDS.items() if frequency >= edge)
    except ValueError, StopIteration:
        raise CorpusError(f"{gold}, line {row.line}: 'frequency' is not a count") from None
    return (f"frequency {band}", *(["in vocabulary"] if frequency >= 1 else []))


def _from_numbered(root: Path) -> Iterator[Pair]:
    """slamkit: in order of the number that starts each name, right and wrong take turns."""
    folders: dict[Path, list[tuple[int, bool, Path]]] = defaultdict(list)
    for path in sorted(root.rglob("[!.]*")):
        if path.suffix.lower() in AUDIO_SUFFIXES:
            if not (number := re.match(r"\d+(?=[_+.])", path.name)):
                raise CorpusError(f"{path}: its name does not start with a number and _ or +")
            folders[path.parent].append((int(number[0]), bool(WRONG_NAME.search(path.stem)), path))
    for folder, files in folders.items():
        files.sort()
        numbered = [list(same) for _, same in groupby(files, key=lambda file: file[0])]
        shared = any(len(same) > 1 for same in numbered)
        for same in numbered if shared else []:
            if [wrong for _, wrong, _ in same] != [False, True]:
                raise CorpusError(
                    f"{same[0][2]}: mismatched pair: where clips share a number there must be "
                    "two, and the wrong one's name must say 'incorrect' or 'wrong'"
                )
        if len(files) % 2:
            raise CorpusError(f"{folder}: mismatched pairs: it holds {len(files)} clips")
        for (_, _, right), (_, _, wrong) in zip(files[::2], files[1::2], strict=True):
            groups = () if folder == root else (folder.relative_to(root).as_posix(),)
            yield Pair(right.relative_to(root).as_posix(), (right, wrong), groups)
