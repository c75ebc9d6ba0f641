"""Run one stage to its end, from wherever it was left."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch

from antiphon.conversation import Conversation
from antiphon.layers.storage import write_tensors
from antiphon.progress import progress, say
from antiphon.training.checkpoint import Position, load_checkpoint, save_checkpoint
from antiphon.training.data import Mixture
from antiphon.training.journal import Journal
from antiphon.training.learner import Figures, Learner
from antiphon.training.prefetch import prefetched, splicing_processes
from antiphon.training.recipe import Recipe

BEST = "best.safetensors"
MAX_LOGGED_STEPS = 1000  # of a stage; longer ones log every few steps


def run_stage(
    learner: Learner,
    recipe: Recipe,
    mixture: Mixture,
    folder: Path,
    journal: Journal,
    speak: Callable[[Conversation, Path], None],
) -> None:
    stage, world = learner.stage, learner.world
    held_out = mixture.validation()
    position = load_checkpoint(folder, learner)
    journal.rewind(stage.name, position.step)
    if position.step and world.leads:
        say(f"{stage.name}: resuming after step {position.step}")

    def validate() -> None:
        figures = {name: learner.validate(rows) for name, rows in held_out.items()}
        journal.validated(stage.name, position.step, figures)
        _note_best(learner, position, figures, folder)

    def finished() -> bool:
        stale = stage.stop is not None and position.stale_validations >= stage.stop.patience
        return stale or position.step == stage.steps

    if not position.step:
        validate()
    steps = range(position.step, position.step if finished() else stage.steps)
    processes = splicing_processes(mixture, world)
    batches = prefetched(lambda step: mixture.draw(step, learner.rows), steps, processes)
    bar = progress(stage.name, stage.steps) if world.leads else nullcontext(lambda _: None)
    with _deferred_interrupt() as interrupt, bar as advance:
        advance(position.step)
        ready = time.perf_counter()
        for rows in batches:
            waited = time.perf_counter() - ready
            figures = learner.train_step(rows, position.step)
            position.step += 1
            if position.step % math.ceil(stage.steps / MAX_LOGGED_STEPS) == 0:
                times = {"seconds": time.perf_counter() - ready, "waited": waited}
                journal.trained(stage.name, position.step, figures | times)
            if position.step % stage.validate_every == 0 or position.step == stage.steps:
                validate()
            stopping = bool(world.total(torch.tensor(int(interrupt.is_set()), device=world.device)))
            if stopping or finished() or position.step % recipe.save_every == 0:
                save_checkpoint(folder, learner, position)
                if stopping:
                    say(f"Saved at step {position.step}. Run the same command to resume.")
                    raise KeyboardInterrupt
                speak(next(iter(held_out.values()))[0], folder / f"sample-{position.step:08d}.wav")
            advance(1)
            if finished():
                break
            ready = time.perf_counter()


def _note_best(
    learner: Learner, position: Position, figures: dict[str, Figures], folder: Path
) -> None:
    loss = sum(values["loss"] for values in figures.values()) / len(figures)
    rule, best = learner.stage.stop, position.best_loss
    gained = best is None or loss < best - (rule.min_gain if rule else 0)
    position.stale_validations = 0 if gained else position.stale_validations + 1
    if best is None or loss < best:
        position.best_loss = loss
        weights = learner.weights()
        if learner.world.leads:
            write_tensors(folder / BEST, weights)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C and a scheduler's SIGTERM only set a flag, so that the step can end and be saved."""
    flag = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    handlers = {number: signal.signal(number, lambda *_: flag.set()) for number in numbers}
    try:
        yield flag
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
