"""One Parquet file of conversations."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from antiphon.codec.constants import CODEBOOKS, FEATURES
from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.errors import CorpusError, first_line
from antiphon.files import atomic

FORMAT_VERSION = 1
FRAMES_PER_GROUP = 7_500  # ten minutes: a row group is the unit of reading and of shuffling

_TIMES = [("start", pa.float64()), ("end", pa.float64())]
_TURN = pa.struct(
    [(name, pa.string()) for name in ("kind", "text", "question", "phrasing", "concept")]
    + _TIMES
    + [("words", pa.list_(pa.struct([("text", pa.string()), *_TIMES])))]
    + [("slots", pa.map_(pa.string(), pa.string()))]
)
# Arrays are stored as their little-endian bytes: the type and the shape of one frame.
_ARRAYS = {
    "codes": ("<i2", (CODEBOOKS,)),
    "active": ("?", ()),
    "scored": ("?", ()),
    "ear": ("<f2", (FEATURES,)),
    "units": ("<i2", ()),
}
_CHANNEL = {"speaker": pa.string(), "turns": pa.list_(_TURN)} | dict.fromkeys(_ARRAYS, pa.binary())
_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("id", "language", "codec")]
    + [("notes", pa.list_(pa.string()))]
    + [(f"{role}_{name}", kind) for role in ("agent", "user") for name, kind in _CHANNEL.items()],
    metadata={"antiphon_format": str(FORMAT_VERSION)},
)


def write_shard(path: Path, results: Iterable[Conversation | str]) -> None:
    """A string says why an input was skipped, and is kept in the file's metadata."""
    skipped, group, frames = [], [], 0
    # Dictionaries and statistics would each hold copies of the arrays, which never repeat.
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    with atomic(path) as draft, pq.ParquetWriter(draft, _SCHEMA, **options) as writer:
        for result in results:
            if isinstance(result, str):
                skipped.append(result)
                continue
            group.append(_to_row(result))
            frames += result.frames
            del result  # or it would be held while the next is made
            if frames >= FRAMES_PER_GROUP:
                writer.write_table(pa.Table.from_pylist(group, _SCHEMA))
                group, frames = [], 0
        if group:
            writer.write_table(pa.Table.from_pylist(group, _SCHEMA))
        writer.add_key_value_metadata({"antiphon_skipped": json.dumps(skipped)})


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            version = int((file.schema_arrow.metadata or {}).get(b"antiphon_format", 0))
            if version != FORMAT_VERSION:
                raise CorpusError(f"{path}: format {version}; this release reads {FORMAT_VERSION}")
            yield file
    except (pa.ArrowException, OSError) as error:
        raise CorpusError(f"{path}: damaged or cut short: {first_line(error)}") from error


def count_groups(path: Path) -> int:
    with _opened(path) as file:
        return int(file.num_row_groups)


def read_group(path: Path, group: int, ear: bool = True) -> list[Conversation]:
    with _opened(path) as file:
        columns = [name for name in file.schema_arrow.names if ear or not name.endswith("_ear")]
        rows = file.read_row_group(group, columns, use_threads=False).to_pylist()
    return list(map(_from_row, rows))


def read_shard(path: Path, ear: bool = True) -> Iterator[Conversation]:
    for group in range(count_groups(path)):
        yield from read_group(path, group, ear)


def read_skipped(path: Path) -> list[str]:
    with _opened(path) as file:
        return list(json.loads(file.metadata.metadata[b"antiphon_skipped"]))


def _to_row(conversation: Conversation) -> dict[str, Any]:
    row = {name: getattr(conversation, name) for name in ("id", "language", "codec", "notes")}
    for role, channel in conversation.channels.items():
        row[f"{role}_speaker"] = channel.speaker
        row[f"{role}_turns"] = [asdict(turn) for turn in channel.turns]
        for name, (dtype, _) in _ARRAYS.items():
            array = getattr(channel, name)
            row[f"{role}_{name}"] = (
                None if array is None else array.astype(dtype, copy=False).tobytes()
            )
    return row


def _from_row(row: dict[str, Any]) -> Conversation:
    def turn(fields: dict[str, Any]) -> Turn:
        words = tuple(Word(**word) for word in fields.pop("words"))
        return Turn(words=words, slots=dict(fields.pop("slots")), **fields)

    def channel(role: str) -> Channel:
        arrays: dict[str, Any] = {
            name: np.frombuffer(stored, dtype).reshape(-1, *shape)
            for name, (dtype, shape) in _ARRAYS.items()
            if (stored := row.get(f"{role}_{name}")) is not None
        }
        turns = tuple(map(turn, row[f"{role}_turns"]))
        return Channel(speaker=row[f"{role}_speaker"], turns=turns, **arrays)

    labels = row["id"], row["language"], row["codec"]
    return Conversation(*labels, channel("agent"), channel("user"), tuple(row.get("notes", ())))
