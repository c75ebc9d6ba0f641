"""Sets of clips in the folder layout of Full-Duplex-Bench v1."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from antiphon.conversation import Word
from antiphon.errors import CorpusError, first_line
from antiphon.files import digest
from antiphon.tables import read_text

Task = Literal["pause", "turn", "interruption", "backchannel"]
TASKS: tuple[Task, ...] = "pause", "turn", "interruption", "backchannel"
ANNOTATIONS: dict[Task, str] = {
    "pause": "pause.json",
    "turn": "turn_taking.json",
    "interruption": "interrupt.json",
}
INPUT, OUTPUT, TRANSCRIPT, RATING = "input.wav", "output.wav", "output.json", "rating.json"
SET_FILE, SET_VERSION = "set.json", 1  # ours: it names a set's language
REFERENCE = "icc_gt_distribution.json"

Seconds = Annotated[FiniteFloat, Field(ge=0)]


class Event(BaseModel):
    timestamp: tuple[Seconds, Seconds]
    context: str = ""
    interrupt: str = ""


class _Chunk(BaseModel):
    text: str = ""
    timestamp: tuple[FiniteFloat, FiniteFloat | None]


class _Transcript(BaseModel):
    chunks: list[_Chunk]


class _Rating(BaseModel):
    rating: int = Field(ge=0, le=5)


class _SetFile(BaseModel):
    format_version: int = Field(le=SET_VERSION)
    language: str


@dataclass(frozen=True)
class TurnClip:
    folder: Path
    set: str
    task: Task
    events: list[Event]
    language: str

    @property
    def id(self) -> str:
        return f"{self.set}/{self.folder.name}"


def _read[Parsed](path: Path, shape: type[Parsed] | Any) -> Parsed:
    try:
        return TypeAdapter(shape).validate_json(read_text(path, CorpusError))
    except ValidationError as error:
        raise CorpusError(f"{path}: {first_line(error)}") from error


def find_clips(root: Path, first: int | None = None, language: str = "en") -> list[TurnClip]:
    """Every clip under `root`, or the first of each set in numeric order."""
    if not root.is_dir():
        raise CorpusError(f"{root}: no such folder")
    names = {INPUT, OUTPUT, TRANSCRIPT, *ANNOTATIONS.values()}
    paths = [path for path in root.rglob("*") if "__MACOSX" not in path.parts]
    sets: dict[Path, set[Path]] = defaultdict(set)
    for path in (path for path in paths if path.name in names):
        sets[path.absolute().parent.parent].add(path.absolute().parent)
    for path in paths:  # an emptied clip is a fault, not a smaller set
        if path.name.isdecimal() and path.is_dir() and path.absolute().parent in sets:
            sets[path.absolute().parent].add(path.absolute())
    if not sets:
        raise CorpusError(f"{root}: holds no clips; expected folders such as <set>/1/{INPUT}")
    clips = []
    for parent in sorted(sets):
        below = root.absolute() in parent.parents
        name = parent.relative_to(root.absolute()).as_posix() if below else parent.resolve().name
        stated = parent / SET_FILE
        own = _read(stated, _SetFile).language if stated.exists() else language
        folders = sorted(sets[parent], key=lambda folder: folder.name.zfill(20))
        clips += [_clip(folder, name, own) for folder in folders[:first]]
    return clips


def _clip(folder: Path, name: str, language: str) -> TurnClip:
    tasks = [task for task, file in ANNOTATIONS.items() if (folder / file).exists()]
    if len(tasks) > 1:
        raise CorpusError(f"{folder}: is annotated for two tasks, {' and '.join(tasks)}")
    if tasks:
        shape = Annotated[list[Event], Field(min_length=1)]
        return TurnClip(
            folder, name, tasks[0], _read(folder / ANNOTATIONS[tasks[0]], shape), language
        )
    if (folder / "metadata.json").exists():
        raise CorpusError(f"{folder}: is from Full-Duplex-Bench v1.5; only v1 can be scored")
    if "backchannel" not in name.casefold():
        raise CorpusError(
            f"{folder}: has no annotation ({', '.join(ANNOTATIONS.values())}), "
            "and its set is not named for backchannels"
        )
    return TurnClip(folder, name, "backchannel", [], language)


def identity(clips: list[TurnClip]) -> str:
    return digest([(clip.id, [event.model_dump() for event in clip.events]) for clip in clips])


def require_files(clips: list[TurnClip], name: str, advice: str = "") -> None:
    if missing := [clip for clip in clips if not (clip.folder / name).is_file()]:
        more = f", as in {len(missing) - 1} more clips" if len(missing) > 1 else ""
        raise CorpusError(f"{missing[0].folder / name}: is missing{more}{advice}")


def read_words(path: Path) -> list[Word]:
    """A word without an end, as some recognisers leave the last one, ends where it starts."""
    chunks: list[_Chunk] = _read(path, _Transcript).chunks
    return [Word(c.text, c.timestamp[0], c.timestamp[1] or c.timestamp[0]) for c in chunks]


def read_rating(path: Path) -> int:
    return _read(path, _Rating).rating


def read_reference(path: Path, clips: list[TurnClip]) -> dict[str, list[float]]:
    """For each backchannel clip's folder name, when people backchannel during it."""
    reference: dict[str, list[float]] = _read(path, dict[str, list[Seconds]])
    for clip in clips:
        if clip.task == "backchannel" and not sum(reference.get(clip.folder.name, [])):
            raise CorpusError(f"{path}: has no distribution for the clip {clip.id}")
    return reference
