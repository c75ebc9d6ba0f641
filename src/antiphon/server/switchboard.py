"""Share one engine among the callers, off the event loop, and keep their lag bounded."""

import asyncio
import statistics
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from antiphon.audio import Samples
from antiphon.engine.loop import Engine, Spoken
from antiphon.errors import first_line
from antiphon.progress import say
from antiphon.server.limits import MAX_LAG_SECONDS, Clock
from antiphon.server.metrics import Metrics
from antiphon.server.protocol import CallEnded, CallOptions, Cause


class Heard(NamedTuple):
    samples: Samples  # one frame
    number: int  # how many frames the caller sent before it
    conversation: int  # how many times the caller had restarted
    arrived: float


@dataclass(eq=False)
class Line:
    """One caller's way to the engine and back."""

    options: CallOptions
    waiting: deque[Heard] = field(default_factory=deque)
    answered: asyncio.Queue[tuple[Heard, Spoken]] = field(default_factory=asyncio.Queue)
    ending: asyncio.Future[CallEnded] = field(default_factory=asyncio.Future)

    def end(self, cause: Cause, reason: str) -> None:
        if not self.ending.done():
            self.ending.set_result(CallEnded(cause, reason))


class _Seat(NamedTuple):
    row: int
    conversation: int


class Switchboard:
    def __init__(self, engine: Engine, clock: Clock = time.monotonic) -> None:
        self.capacity, self.clock, self.metrics = engine.capacity, clock, Metrics()
        self.lines: set[Line] = set()
        self.metrics.capacity.set(self.capacity)
        self.metrics.calls.set_function(lambda: len(self.lines))
        self._work = asyncio.Event()
        self._step_seconds = deque([0.0], maxlen=9)
        # Only the engine's own thread touches these two.
        self._engine = engine
        self._seats: dict[Line, _Seat] = {}

    @contextmanager
    def line(self, options: CallOptions) -> Iterator[Line]:
        if len(self.lines) == self.capacity:
            raise CallEnded("full", f"the server is full: it takes {self.capacity} at a time")
        line = Line(options)
        self.lines.add(line)
        try:
            yield line
        finally:
            self.lines.remove(line)

    def submit(self, line: Line, heard: Heard) -> None:
        line.waiting.append(heard)
        self._work.set()

    async def run(self) -> None:
        """Step whoever has a frame waiting, so that nobody waits for a stalled caller."""
        with ThreadPoolExecutor(1, "engine") as thread:
            while await self._work.wait():
                self._work.clear()
                while batch := {line: self._take(line) for line in self.lines if line.waiting}:
                    await self._answer(batch, thread)

    def _take(self, line: Line) -> Heard:
        """The oldest frame from which the backlog can still be cleared in time, or the newest."""
        pace = statistics.median(self._step_seconds)  # one slow step is no reason to drop more
        while True:
            needed = len(line.waiting) * pace
            heard = line.waiting.popleft()
            if not line.waiting or self.clock() - heard.arrived + needed <= MAX_LAG_SECONDS:
                return heard
            self.metrics.dropped.labels("server").inc()

    async def _answer(self, batch: dict[Line, Heard], thread: ThreadPoolExecutor) -> None:
        started = self.clock()
        try:
            spoken = await asyncio.wrap_future(thread.submit(self._step, batch, set(self.lines)))
        except Exception as error:  # these rows are spoilt, but new calls start afresh
            say(f"error: the model failed: {first_line(error)}")
            for line in batch:
                line.end("failed", "the model failed; the server's terminal says why")
            return
        finished = self.clock()
        self._step_seconds.append(finished - started)
        self.metrics.step.observe(finished - started)
        self.metrics.frames.inc(len(batch))
        for line, heard in batch.items():
            self.metrics.lag.observe(finished - heard.arrived)
            line.answered.put_nowait((heard, spoken[line]))

    def _step(self, batch: dict[Line, Heard], present: set[Line]) -> dict[Line, Spoken]:
        """Rows change hands here too, so that none is reset in the middle of a step."""
        for line, seat in list(self._seats.items()):
            restarted = line in batch and batch[line].conversation != seat.conversation
            if restarted or line not in present:
                self._engine.close(self._seats.pop(line).row)
        for line in batch.keys() - self._seats.keys():
            row = self._engine.open(line.options.seed, line.options.sampling)
            self._seats[line] = _Seat(row, batch[line].conversation)
        rows = {line: self._seats[line].row for line in batch}
        spoken = self._engine.step({rows[line]: batch[line].samples[None] for line in batch})
        return {line: spoken[row] for line, row in rows.items()}
