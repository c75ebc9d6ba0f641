"""Spread work over the cores as one-thread processes, which beat threads on these networks."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor

from antiphon.errors import SettingError


def cores() -> int:
    """The cores that this process may use. `ANTIPHON_THREADS` overrides it."""
    if limit := os.environ.get("ANTIPHON_THREADS"):
        if not limit.isdecimal() or int(limit) < 1:
            raise SettingError(f"ANTIPHON_THREADS must be a whole number above 0, not '{limit}'")
        return int(limit)
    return os.process_cpu_count() or 1


def start_worker() -> None:
    os.environ["ANTIPHON_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would keep its locks and memory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def parallel_map[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int = 1
) -> Iterator[Result]:
    """Results in order, with few jobs in flight. One worker means this process."""
    if workers == 1:
        yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), start_worker)
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 8 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
