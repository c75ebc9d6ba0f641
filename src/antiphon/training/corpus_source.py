"""Rows from a stored corpus, in bounded memory.

An epoch lays the corpus out as one tape of chunks: row groups in a shuffled order, conversations
shuffled within each, and each conversation's chunks in sequence. Lanes start evenly spaced along
the tape. So a batch draws on as many places as it has rows, and holds only their row groups.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from antiphon.audio import FRAME_RATE
from antiphon.conversation import Conversation, Turn
from antiphon.corpus import views
from antiphon.corpus.shard import count_groups, read_group
from antiphon.corpus.splits import HoldOut
from antiphon.corpus.store import Corpus
from antiphon.errors import CorpusError
from antiphon.files import atomic, cache_folder, digest, seed_of
from antiphon.progress import track
from antiphon.synth.answers import Answer
from antiphon.synth.script import Script
from antiphon.training.data import Reader, Row
from antiphon.training.recipe import StoredData

# One entry for each conversation. `block` is its row group.
Index = NDArray[np.void]
_FIELDS = {"block": "i4", "row": "i4", "frames": "i4", "held": "?", "dialogue": "?"}
_ENTRY = np.dtype([*_FIELDS.items(), ("language", "S12")])


class CorpusSource:
    def __init__(self, folder: Path, data: StoredData, ear: bool) -> None:
        corpus = Corpus.open(folder)
        if not corpus.complete:
            raise CorpusError(f"{folder}: unfinished; run the command that began it again")
        self.script: Script | None = None
        self.answers: dict[str, Answer] = {}
        self.view, self.codec, self.units = data.view, corpus.manifest.codec, corpus.manifest.units
        self.ear_features = corpus.manifest.ear_features
        self.identity = digest(corpus.manifest.made_from, corpus.manifest.shards, self.units)
        self._ear = ear

        self._blocks: list[tuple[Path, int]] = []
        parts = [np.zeros(0, _ENTRY)]
        for shard in track(corpus.shards, f"Indexing {folder.name}", len(corpus.shards)):
            parts.append(_index(shard, data.hold_out))
            parts[-1]["block"] += len(self._blocks)
            self._blocks += [(shard, group) for group in range(count_groups(shard))]
        entries = np.concatenate(parts)
        entries = entries[entries["frames"] > 0]
        if data.language:
            entries = entries[entries["language"] == data.language.encode()]
        self._train, self._held = entries[~entries["held"]], entries[entries["held"]]
        _check(folder, data, entries)
        hours = [part["frames"].sum() / FRAME_RATE / 3600 for part in (self._train, self._held)]
        self.summary = (
            f"{len(entries):,} conversations: {hours[0]:,.2f} h, and {hours[1]:,.2f} h held out"
        )

    def _fetcher(self, blocks_kept: int) -> Callable[[Any], Conversation]:
        read = lru_cache(blocks_kept)(lambda block: read_group(*self._blocks[block], self._ear))
        return lambda entry: read(int(entry["block"]))[entry["row"]]

    def _chunk(
        self, whole: Conversation, start: int, frames: int, random: Generator
    ) -> Conversation:
        piece = whole.cut(start, start + frames)
        if self.view == "book":
            return views.book(piece, int(piece.frames * random.uniform(0.25, 0.6)))
        return views.heard(piece) if self.view == "heard" else piece

    def reader(self, frames: int, lanes: int, seed: int) -> Reader:
        chunks = -(-self._train["frames"] // frames)
        total = int(chunks.sum())
        lane_length, fetch = -(-total // lanes), self._fetcher(2 * lanes)

        @lru_cache(2)
        def tape(epoch: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
            """The order of the conversations, and where each one's chunks begin."""
            random = np.random.default_rng(seed_of(seed, epoch))
            block_ranks = random.permutation(len(self._blocks))[self._train["block"]]
            order = np.lexsort((random.random(len(chunks)), block_ranks))
            return order, np.cumsum(chunks[order]) - chunks[order]

        def read(lane: int, position: int) -> Row:
            epoch, offset = divmod(position, lane_length)
            order, starts = tape(epoch)
            place = (lane * lane_length + offset) % total
            rank = np.searchsorted(starts, place, "right") - 1
            chunk, whole = int(place - starts[rank]), fetch(self._train[order[rank]])
            random = np.random.default_rng(seed_of(seed, epoch, place))
            return Row(self._chunk(whole, chunk * frames, frames, random), chunk > 0 and offset > 0)

        return read

    def validation(self, frames: int, rows: int) -> list[Conversation]:
        random, fetch, pieces = np.random.default_rng(0), self._fetcher(1), []
        for language in np.unique(self._held["language"]):
            entries = self._held[self._held["language"] == language]
            chunks = -(-entries["frames"] // frames)
            starts, total = np.cumsum(chunks) - chunks, int(chunks.sum())
            for place in np.sort(random.choice(total, min(rows, total), replace=False)):
                rank = np.searchsorted(starts, place, "right") - 1
                start = int(place - starts[rank]) * frames
                pieces.append(self._chunk(fetch(entries[rank]), start, frames, random))
        return pieces

    def turns(self) -> Iterator[Turn]:
        random, fetch = np.random.default_rng(0), self._fetcher(1)
        for entry in self._train:
            yield from self._chunk(fetch(entry), 0, entry["frames"], random).user.turns


def _index(shard: Path, hold_out: HoldOut) -> Index:
    """Remembered until the shard changes: a large corpus takes minutes to read through."""
    stat = shard.stat()
    identity = str(shard.resolve()), stat.st_size, stat.st_mtime_ns, hold_out, _ENTRY
    path = cache_folder("indexes") / f"{digest(*identity)}.npy"
    if not path.exists():
        entries = [
            (group, row, c.frames, hold_out.holds(c), c.user.active.any(), c.language.encode())
            for group in range(count_groups(shard))
            for row, c in enumerate(read_group(shard, group, ear=False))
        ]
        with atomic(path) as draft, draft.open("wb") as file:
            np.save(file, np.array(entries, _ENTRY))
    index: Index = np.load(path)
    return index


def _check(folder: Path, data: StoredData, entries: Index) -> None:
    split = f"holding out {data.hold_out.share:.0%} by {data.hold_out.by}"
    if not len(entries):
        wanted = f" in '{data.language}'" if data.language else ""
        raise CorpusError(f"{folder}: has no conversations{wanted}; see `antiphon data inspect`")
    if entries["held"].all():
        raise CorpusError(f"{folder}: {split} leaves nothing to train on; lower `hold_out.share`")
    if not entries["held"].any():
        raise CorpusError(
            f"{folder}: {split} leaves nothing to validate on; raise `hold_out.share`"
        )
    if data.view != "stored" and entries["dialogue"].any():
        raise CorpusError(f"{folder}: holds dialogues, and `view: {data.view}` is for monologues")
