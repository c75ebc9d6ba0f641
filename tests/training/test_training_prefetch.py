import os
import subprocess
import sys
import time

import psutil
import pytest

from antiphon.errors import ScriptError
from antiphon.training.prefetch import prefetched

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.mark.parametrize("processes", [0, 2])
def test_rows_come_in_order_and_so_does_a_failure(processes):
    def draw(step):
        if step == 19:
            raise ScriptError("too long")
        return [step, os.getpid()]

    rows = prefetched(draw, range(3, 30), processes)
    steps, makers = zip(*(next(rows) for _ in range(16)), strict=True)
    assert steps == tuple(range(3, 19))
    assert (os.getpid() in makers) == (not processes)
    with pytest.raises(ScriptError, match="too long"):
        next(rows)


def test_workers_end_when_their_parent_is_killed():
    code = """
from antiphon.training.prefetch import prefetched
rows = prefetched(lambda step: [], range(99), 2)
print(next(rows), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        parent.stdout.readline()
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(workers) == 2
    deadline = time.monotonic() + 30
    while any(map(is_working, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
