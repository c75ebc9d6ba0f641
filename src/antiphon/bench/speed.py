"""Whether this machine keeps up with a model, and with how many callers."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike

from antiphon.audio import FRAME, FRAME_RATE
from antiphon.engine.model import Model
from antiphon.progress import track
from antiphon.workers import cores

BUDGET = 1000 / FRAME_RATE  # ms
WARM_FRAMES = 5
MAX_CALLERS = 64


@dataclass(frozen=True)
class Times:
    """In milliseconds."""

    median: float
    p99: float
    worst: float

    @classmethod
    def of(cls, seconds: ArrayLike) -> Times:
        return cls(*np.percentile(1000 * np.asarray(seconds), [50, 99, 100]).round(2).tolist())


def stepper(model: Model, callers: int) -> Callable[[], dict[str, float]]:
    """A function that steps every caller by a frame, and returns each stage's seconds.

    They hear noise. The work is the same for any sound, and for an empty or a full context.
    """
    engine, random = model.engine(callers), np.random.default_rng(0)
    rows = [engine.open(seed, model.config.sampling) for seed in range(callers)]

    def step() -> dict[str, float]:
        heard = {row: 0.05 * random.standard_normal((1, FRAME), np.float32) for row in rows}
        before, start = dict(engine.seconds), time.perf_counter()
        engine.step(heard)
        whole = time.perf_counter() - start
        return {stage: engine.seconds[stage] - before[stage] for stage in before} | {"frame": whole}

    for _ in range(WARM_FRAMES):
        step()
    return step


def time_frames(model: Model, callers: int, frames: int) -> dict[str, Times]:
    step = stepper(model, callers)
    steps = [step() for _ in track(range(frames), f"Timing {callers} at once", frames)]
    return {stage: Times.of([seconds[stage] for seconds in steps]) for stage in steps[0]}


def measure_speed(model: Model, frames: int) -> dict[str, Any]:
    alone, memory = time_frames(model, 1, frames), psutil.Process().memory_info().rss
    tried = {1: alone["frame"]}
    # The most that fit lie in [fits, too_many).
    fits, too_many = (1, MAX_CALLERS + 1) if alone["frame"].p99 <= BUDGET else (0, 1)
    while too_many - fits > 1:
        callers = min(2 * fits, (fits + too_many) // 2)
        try:
            tried[callers] = time_frames(model, callers, max(frames // 2, 1))["frame"]
        except MemoryError, RuntimeError:  # PyTorch's out-of-memory errors are RuntimeErrors
            too_many = callers
            continue
        fits, too_many = (callers, too_many) if tried[callers].p99 <= BUDGET else (fits, callers)
    return {
        "model": model.name,
        "cores": cores(),
        "frames": frames,
        "budget_ms": BUDGET,
        "stages_ms": {stage: asdict(times) for stage, times in alone.items()},
        "memory_mb": round(memory / 1e6),
        "real_time": fits > 0,
        "callers": fits,
        "frame_ms_by_callers": {str(n): asdict(tried[n]) for n in sorted(tried)},
    }
