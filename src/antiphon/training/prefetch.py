"""Prepare each step's rows while the steps before it run."""

import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

from antiphon.training.data import Mixture, Row
from antiphon.training.world import World
from antiphon.workers import cores, start_worker

STEPS_AHEAD = 3
MAX_PROCESSES = 6

Draw = Callable[[int], list[Row]]
_inherited: list[Draw] = []  # in a forked process, what its parent gave it


def splicing_processes(mixture: Mixture, world: World) -> int:
    """A GPU trains on dialogues faster than one thread splices them. Forks share the clips."""
    splices = any(source.script for source in mixture.sources.values())
    if world.device.type != "cuda" or sys.platform != "linux" or not splices:
        return 0
    return min(max(cores() // world.size - 1, 0), MAX_PROCESSES)


def prefetched(draw: Draw, steps: range, processes: int = 0) -> Iterator[list[Row]]:
    """Without `processes`, by a thread."""
    pool: Executor = ThreadPoolExecutor(1)
    if processes:
        fork = multiprocessing.get_context("fork")
        pool, draw = ProcessPoolExecutor(processes, fork, _inherit, (draw,)), _draw_inherited
    with pool:
        pending: deque[Future[list[Row]]] = deque()
        for step in steps:
            pending.append(pool.submit(draw, step))
            if len(pending) > STEPS_AHEAD + processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _inherit(draw: Draw) -> None:
    start_worker()
    _inherited.append(draw)


def _draw_inherited(step: int) -> list[Row]:
    return _inherited[0](step)
