"""Two processes under torchrun, against one."""

import subprocess
import sys

import pytest
from training_kit import assert_same_weights, losses_of

from antiphon.training.run import train

STAGE = {"steps": 9, "rows": 5, "accumulate": 2, "stateful_until": 9, "losses": {"intent": 0.1}}
# One process takes up what two began, and two take up what one began.
WORKER = """
import sys
from pathlib import Path
from antiphon.training.learner import Learner
from antiphon.training import run, world
from contextlib import nullcontext, suppress

recipe, begun_here, begun_elsewhere = sys.argv[1:]
train_step = Learner.train_step
def stop_at_8(learner, rows, step):
    if step == 8:
        raise KeyboardInterrupt
    return train_step(learner, rows, step)

with world.join_world() as joined:
    run.join_world = lambda: nullcontext(joined)
    run.train(recipe, Path(begun_elsewhere))
    Learner.train_step = stop_at_8
    with suppress(KeyboardInterrupt):
        run.train(recipe, Path(begun_here))
"""


def stop(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("parallel", ["ddp", "fsdp"])
def test_two_processes_match_one_and_resume_each_other(recipe, before_step, tmp_path, parallel):
    path = recipe(STAGE, parallel=parallel)
    alone, one_first, two_first = (tmp_path / name for name in ("1", "1 then 2", "2 then 1"))
    train(path, alone)
    before_step(8, stop)
    with pytest.raises(KeyboardInterrupt):
        train(path, one_first)

    (tmp_path / "worker.py").write_text(WORKER, encoding="utf-8")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    line = [*torchrun, *loopback, tmp_path / "worker.py", path, two_first, one_first]
    finished = subprocess.run(line, capture_output=True, encoding="utf-8", timeout=300)
    assert finished.returncode == 0, finished.stderr[-3000:]
    assert len(losses_of(two_first)) == 8
    train(path, two_first)

    for run in (one_first, two_first):
        assert losses_of(run) == pytest.approx(losses_of(alone), abs=1e-3)
        assert_same_weights(run, alone, 5e-3)
