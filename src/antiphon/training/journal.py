"""A run's record: JSON lines, TensorBoard events and a page of curves."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from time import time
from typing import Any

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from antiphon.errors import OutputError, first_line
from antiphon.files import make_folder, write_text
from antiphon.pages import line_chart, page
from antiphon.progress import say

Figures = dict[str, float]


class Journal:
    """Inert unless `writes`: under `torchrun` only the leader keeps one."""

    def __init__(self, folder: Path, writes: bool) -> None:
        self.folder, self.path, self.writes = folder, folder / "log.jsonl", writes
        # Not SummaryWriter: its thread dies on a full disk, and then its queue blocks for ever.
        self._board: EventsWriter | None = None
        text = self.path.read_text(encoding="utf-8") if self.path.exists() else ""
        # A kill can leave half a line.
        self._records = [json.loads(line) for line in text.split("\n")[:-1]]

    def rewind(self, stage: str, step: int) -> None:
        """Forget what came after the checkpoint that the stage goes on from."""
        if not self.writes:
            return
        self._records = [r for r in self._records if r["stage"] != stage or r["step"] <= step > 0]
        write_text(self.path, "".join(json.dumps(record) + "\n" for record in self._records))
        self.close()
        folder = make_folder(self.folder / "tensorboard" / stage)
        with self._writing():
            self._board = EventsWriter(str(folder / "events"))
            restart = SessionLog(status=SessionLog.START)  # hides the events from this step on
            self._board.write_event(Event(step=step + 1 if step else 0, session_log=restart))

    def trained(self, stage: str, step: int, figures: Figures) -> None:
        self._add({"stage": stage, "step": step, "set": "train", **figures})

    def validated(self, stage: str, step: int, sets: dict[str, Figures]) -> None:
        if not self.writes:
            return
        for name, figures in sets.items():
            self._add({"stage": stage, "step": step, "set": name, **figures})
            shown = [f"{k} {v:.3f}" for k, v in figures.items() if not re.fullmatch("cb[1-7]", k)]
            say(f"{stage}, step {step}, held-out {name}: {', '.join(shown)}")
        write_text(self.folder / "curves.html", self._curves())

    def measured(self, stage: str, figures: Figures) -> None:
        if figures:
            write_text(self.folder / stage / "measures.json", json.dumps(figures, indent=2))
            say(f"{stage}, probes: " + ", ".join(f"{k}: {v:.3f}" for k, v in figures.items()))

    def _add(self, record: dict[str, Any]) -> None:
        if self._board is None:
            return
        self._records.append(record)
        with self._writing(), self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
            for name, value in _figures(record).items():
                point = scalar(f"{record['set']}/{name}", value)
                self._board.write_event(Event(wall_time=time(), step=record["step"], summary=point))
            if record["set"] != "train":
                self._board.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"{self.folder}: cannot write a log: {first_line(error)}") from error

    def close(self) -> None:
        if self._board is not None:
            with self._writing():
                self._board.close()

    def _curves(self) -> str:
        stages: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for record in self._records:
            for name, value in _figures(record).items():
                stages[record["stage"]][name][record["set"]].append((record["step"], value))
        sections = [
            f"<h2>{escape(stage)}</h2><div class=grid>"
            + "".join(line_chart(name, series) for name, series in charts.items())
            + "</div>"
            for stage, charts in stages.items()
        ]
        return page("Training curves", "".join(sections))


def _figures(record: dict[str, Any]) -> Figures:
    return {name: value for name, value in record.items() if name not in ("stage", "step", "set")}
