"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 30

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that adds to the amount done."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    hidden = not console.is_terminal
    with Progress(
        *columns, TimeRemainingColumn(), console=console, transient=True, disable=hidden
    ) as bar:
        task, last_line = bar.add_task(label, total=total), time.monotonic()

        def advance(amount: float) -> None:
            nonlocal last_line
            bar.advance(task, amount)
            if hidden and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                done = f"{bar.tasks[0].completed:,.0f}"
                say(f"{label}: {done} of {total:,.0f}" if total else f"{label}: {done}")
                last_line = time.monotonic()

        yield advance


def track[Item](items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    with progress(label, total) as advance:
        for item in items:
            yield item
            advance(1)
