"""The frame loop: encode what was heard, step the model, decode what it says."""

import codecs
import copy
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import Samples
from antiphon.codec.constants import CODEBOOKS
from antiphon.codec.mimi import Mimi, run_frames
from antiphon.errors import SettingError
from antiphon.graphs.program import Program
from antiphon.models.config import Sampling


class Spoken(NamedTuple):
    """For each frame heard, what the agent says during the frame after it."""

    samples: Samples  # [frames, 1920]
    tokens: NDArray[np.int64]  # [frames, streams]: 8 codebooks, then text if the model has it
    text: str = ""  # whole characters of the model's text stream, if it has one
    text_by_frame: tuple[str, ...] = ()  # the same, under the frame that completes each character


@dataclass
class _Caller:
    random: np.random.Generator
    temperature: NDArray[np.float32]  # [streams]
    top_k: NDArray[np.int64]
    forced: list[NDArray[np.int64]] = field(default_factory=list)  # for the coming frames
    unfinished: bytes = b""  # the beginning of a character

    def write(self, spelling: bytes) -> str:
        """Bytes that can never be part of a character are dropped."""
        waiting = self.unfinished + spelling
        text, used = codecs.utf_8_decode(waiting, "ignore", False)
        self.unfinished = waiting[used:]
        return text


class Engine:
    """Up to `capacity` calls, each in its own row. It is used from one thread at a time."""

    def __init__(
        self,
        mimi: Mimi,
        network: Program,
        streams: int,
        capacity: int,
        spellings: Sequence[bytes] = (),  # of the text tokens, for a model that has text
    ) -> None:
        self.capacity, self._streams, self._spellings = capacity, streams, spellings
        self._stages = [program.rows(capacity) for program in (mimi.encoder, network, mimi.decoder)]
        self._callers: dict[int, _Caller] = {}
        self.seconds = {"encode": 0.0, "model": 0.0, "decode": 0.0}  # spent so far

    def open(self, seed: int | None, sampling: Sampling) -> int:
        """Start a call, and return its row."""
        if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
            raise SettingError(f"the seed must be a whole number, 0 or more, not {seed!r}")
        row = self._free_row()
        for stage in self._stages:
            stage.reset(row)
        self._callers[row] = _Caller(
            np.random.default_rng(seed), *sampling.by_stream(self._streams)
        )
        return row

    def fork(self, row: int, seed: int | None = None) -> int:
        """A new call with the same past and, unless it gets a seed, the same future draws."""
        target = self._free_row()
        for stage in self._stages:
            stage.fork(row, target)
        self._callers[target] = copy.deepcopy(self._callers[row])
        if seed is not None:
            self._callers[target].random = np.random.default_rng(seed)
        return target

    def force(self, row: int, tokens: NDArray[np.int64]) -> None:
        """Fix the coming frames' tokens, [frames, streams]; -1 leaves one to the model."""
        self._callers[row].forced = list(tokens.astype(np.int64))

    def close(self, row: int) -> None:
        del self._callers[row]

    def _free_row(self) -> int:
        if len(self._callers) == self.capacity:
            raise SettingError(f"all {self.capacity} rows of the engine are in use")
        return min(set(range(self.capacity)) - set(self._callers))

    def step(self, heard: Mapping[int, Samples]) -> dict[int, Spoken]:
        """Advance these rows by the same number of frames, [frames, 1920]. The others wait."""
        spoken: dict[int, Spoken] = {}
        for rows in _neighbours(sorted(heard)):
            samples, tokens = self._advance(rows, np.stack([heard[row] for row in rows]))
            for row, sound, chosen in zip(rows, samples, tokens, strict=True):
                write = self._callers[row].write
                texts = tuple(write(self._spellings[x]) for x in chosen[:, CODEBOOKS:].ravel())
                spoken[row] = Spoken(sound, chosen, "".join(texts), texts)
        return spoken

    def _advance(self, rows: list[int], heard: Samples) -> tuple[Samples, NDArray[np.int64]]:
        encoder, network, decoder = self._stages
        callers = [self._callers[row] for row in rows]
        temperature = np.stack([caller.temperature for caller in callers])
        top_k = np.stack([caller.top_k for caller in callers])
        free = np.full(self._streams, -1, np.int64)

        times = [time.perf_counter()]
        codes, features = run_frames(encoder, heard, rows[0])
        times.append(time.perf_counter())
        chosen = []
        for frame in range(heard.shape[1]):
            noise = np.stack([c.random.random(self._streams, np.float32) for c in callers])
            forced = np.stack([c.forced.pop(0) if c.forced else free for c in callers])
            inputs = codes[:, frame : frame + 1], features[:, frame : frame + 1]
            chosen += network.run([*inputs, noise, temperature, top_k, forced], rows[0])
        tokens = np.stack(chosen, axis=1)
        times.append(time.perf_counter())
        (samples,) = run_frames(decoder, tokens[..., :CODEBOOKS], rows[0])
        times.append(time.perf_counter())

        for stage, spent in zip(self.seconds, np.diff(times), strict=True):
            self.seconds[stage] += spent
        return np.clip(samples, -1, 1), tokens


def _neighbours(rows: list[int]) -> Iterator[list[int]]:
    """Runs of adjacent rows. Each run is one batch over its own slice of the state."""
    first = 0
    for index in range(1, len(rows) + 1):
        if index == len(rows) or rows[index] != rows[index - 1] + 1:
            yield rows[first:index]
            first = index
