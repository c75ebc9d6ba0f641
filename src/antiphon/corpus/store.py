"""A corpus: a folder of shards, each a function of its own job, so that any can be made later."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from antiphon.conversation import Conversation
from antiphon.corpus.shard import (
    FORMAT_VERSION,
    count_groups,
    read_shard,
    read_skipped,
    write_shard,
)
from antiphon.errors import CorpusError, OutputError, first_line
from antiphon.files import remove, write_text
from antiphon.progress import track
from antiphon.schema import Schema
from antiphon.workers import cores, parallel_map

MANIFEST = "corpus.json"
MAX_WORKERS = 8  # by default: each holds its own models
# For each input of a job: its conversation, or why it has none.
type Maker[Job] = Callable[[Job], Iterable[Conversation | str]]


class Manifest(Schema):
    format_version: int = FORMAT_VERSION
    codec: str
    agent_mode: Literal["exact", "fast"]
    user_mode: Literal["exact", "fast"]
    ear_features: bool
    units: int = 0  # how many kinds of speech unit are stored, if any are
    units_from: str = ""  # a fingerprint of the file that defines them
    made_from: str  # a digest of the inputs and settings
    shards: int
    skipped: list[str] = []  # inputs refused before any work
    cleaned: dict[str, int] = {}  # texts that lost something, by what they lost


@dataclass(frozen=True)
class Corpus:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Corpus:
        """An unfinished corpus opens too, with the shards that it has."""
        path = folder / MANIFEST
        if not path.is_file():
            raise CorpusError(
                f"{folder}: not a corpus; make one with `antiphon data import` or `synth`"
            )
        try:
            values = json.loads(path.read_bytes())
            if values["format_version"] > FORMAT_VERSION:
                raise CorpusError(f"{folder}: its format is from a later release; upgrade Antiphon")
            return cls(folder, Manifest.model_validate(values))
        except (OSError, ValueError, ValidationError, KeyError, TypeError) as error:
            raise CorpusError(f"{path}: damaged: {first_line(error)}") from error

    def shard(self, index: int) -> Path:
        return self.folder / f"shard-{index:06d}.parquet"

    @property
    def shards(self) -> list[Path]:
        return [path for path in map(self.shard, range(self.manifest.shards)) if path.exists()]

    @property
    def complete(self) -> bool:
        return len(self.shards) == self.manifest.shards

    @property
    def skipped(self) -> list[str]:
        return self.manifest.skipped + [why for path in self.shards for why in read_skipped(path)]

    def conversations(self, ear: bool = False) -> Iterator[Conversation]:
        for path in self.shards:
            yield from read_shard(path, ear)

    def require_codec(self, fingerprint: str) -> None:
        if self.manifest.codec != fingerprint:
            raise CorpusError(
                f"{self.folder}: encoded by the codec {self.manifest.codec}, not {fingerprint}; "
                "make the corpus again"
            )


def claim(folder: Path, manifest: Manifest) -> Corpus:
    """Start a corpus, or find the same one begun. Anything else in the folder is left alone."""
    if (folder / MANIFEST).exists():
        found = Corpus.open(folder)
        if found.manifest == manifest:
            return found
        if found.shards:  # without any, it is what a mistyped option left
            raise OutputError(
                f"{folder}: holds a corpus from other inputs or settings; choose another folder"
            )
    # Another rank may write the manifest, and more, at any moment.
    elif (folder.is_file() or any(folder.glob("[!.]*"))) and not (folder / MANIFEST).exists():
        raise OutputError(f"{folder}: already exists and is not a corpus; choose another folder")
    write_text(folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")
    return Corpus(folder, manifest)


def divide[Item](items: Sequence[Item], costs: Sequence[int], largest: int) -> list[list[Item]]:
    """The jobs of the shards. A small corpus gets small ones, so that many cores can share it."""
    limit = min(max(sum(costs) / 16, largest / 64), largest)
    jobs: list[list[Item]] = []
    filled = limit
    for item, cost in zip(items, costs, strict=True):
        if filled >= limit:
            jobs.append([])
            filled = 0
        jobs[-1].append(item)
        filled += cost
    return jobs


def fill[Job](
    corpus: Corpus,
    jobs: Sequence[Job],
    make: Maker[Job],
    workers: int | None,
    among_ranks: bool = False,
) -> None:
    """Write the missing shards. `among_ranks`: under `torchrun`, each rank takes every n-th."""
    rank, ranks = _join_ranks() if among_ranks else (0, 1)
    own = [(corpus.shard(index), job) for index, job in enumerate(jobs)][rank::ranks]
    missing = [(path, job) for path, job in own if not path.exists()]
    workers = workers or (min(cores(), MAX_WORKERS) if ranks == 1 else 1)
    written = parallel_map(partial(_write, make), missing, min(workers, max(len(missing), 1)))
    for _ in track(written, "Shards", len(missing)):
        pass
    if ranks == 1:
        for draft in corpus.folder.glob(".*.part"):  # of a run that was killed
            remove(draft)
        if not any(map(count_groups, corpus.shards)):
            reasons = corpus.skipped
            for path in (*corpus.shards, corpus.folder / MANIFEST):
                remove(path)
            raise CorpusError("; ".join([f"{corpus.folder}: nothing to store", *reasons[:3]]))


def _join_ranks() -> tuple[int, int]:
    """This process's rank, and how many there are. It keeps to its share of cores and its GPU."""
    if "LOCAL_RANK" in os.environ:
        local, neighbours = (
            int(os.environ["LOCAL_RANK"]),
            int(os.environ.get("LOCAL_WORLD_SIZE", 1)),
        )
        os.environ.setdefault("ANTIPHON_THREADS", str(max(cores() // neighbours, 1)))
        gpus = os.environ.get("CUDA_VISIBLE_DEVICES", str(local)).split(",")
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[local % len(gpus)]
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def _write[Job](make: Maker[Job], task: tuple[Path, Job]) -> None:
    write_shard(task[0], make(task[1]))
