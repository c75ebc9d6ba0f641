"""What every bench fills in: tables of measures, each kept item by item."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from antiphon.audio import Samples
from antiphon.bench.statistics import Estimate, Sums, geometric_mean, mean, share

FORMAT_VERSION = 1
WORST_CASES = 6  # of each kind

# A `share` has one outcome from 0 to 1 for each item; a `rate` pools counts over the items; an
# `average` is a percentage that follows from the items alone, such as chance, and has no interval.
Unit = Literal["share", "rate", "average", "gap", "nats", "seconds", "number", "score"]


@dataclass
class Measure:
    unit: Unit
    absent: str  # why it does not apply, should it stay empty
    items: dict[str, tuple[float, float]] = field(default_factory=dict)  # sum, number of terms
    factors: tuple[Measure, ...] = ()  # if it is the geometric mean of other measures
    less: Measure | None = None  # if it is the difference from another run's
    _estimate: Estimate | None = None

    def add(self, item: str, values: ArrayLike) -> None:
        array = np.asarray(values, np.float64)
        self.add_ratio(item, float(array.sum()), array.size)

    def add_ratio(self, item: str, total: float, weight: float) -> None:
        if weight:
            before = self.items.get(item, (0.0, 0.0))
            self.items[item] = before[0] + total, before[1] + weight

    @property
    def count(self) -> int:
        counts = [factor.count for factor in self.factors] or [len(self.items)]
        return sum(counts) if all(counts) else 0

    @property
    def sums(self) -> Sums:
        """In the order of the items' names, so that two runs line up."""
        sums = np.array([self.items[item] for item in sorted(self.items)], np.float64)
        return sums / sums[:, 1:] if self.unit == "share" else sums

    def estimate(self, seed: int) -> Estimate | None:
        """Call it once the items are all in."""
        if self.count and not self._estimate:
            self._estimate = self._estimated(seed)
        return self._estimate

    def _estimated(self, seed: int) -> Estimate:
        if self.factors:
            less = [factor.sums for factor in self.less.factors] if self.less else None
            return geometric_mean([factor.sums for factor in self.factors], seed, less)
        if self.less:
            return mean(self.sums, seed, self.less.sums)
        if self.unit == "share":
            found = share(self.sums[:, 0].tolist())
            return Estimate(found["share"], found["low"], found["high"])
        value, low, high = mean(self.sums, seed)
        if low is None or high is None or self.unit == "average":
            return Estimate(value, None, None)
        # A mean cannot lie beyond what one item can have, if the items show such a limit.
        means = self.sums[:, 0] / self.sums[:, 1]
        low = max(low, 0.0) if self.unit != "gap" and means.min() >= 0 else low
        high = min(high, 1.0) if self.unit == "rate" and means.max() <= 1 else high
        return Estimate(value, low, high)

    def as_json(self, seed: int) -> dict[str, Any]:
        if not (estimate := self.estimate(seed)):
            return dict.fromkeys(Estimate._fields) | {"unit": self.unit, "absent": self.absent}
        parts: dict[str, Any] = {"items": self.items}
        if self.factors:
            parts = {"factors": [factor.items for factor in self.factors]}
        return estimate._asdict() | {"unit": self.unit, "count": self.count} | parts


@dataclass
class Table:
    """Rows and columns of measures. A measure's key is `table/row/column`."""

    key: str
    title: str
    unit: Unit
    absent: str = ""
    detail: bool = False  # left out of the terminal
    cells: dict[tuple[str, str], Measure] = field(default_factory=dict)

    def cell(
        self, row: str, column: str = "", unit: Unit | None = None, absent: str = ""
    ) -> Measure:
        fresh = Measure(unit or self.unit, absent or self.absent or "no item has it")
        return self.cells.setdefault((row, column), fresh)

    def key_of(self, row: str, column: str) -> str:
        return "/".join(filter(None, (self.key, row, column)))


class Case(NamedTuple):
    badness: float
    text: str
    sound: Callable[[], Samples]  # made only if a page is


@dataclass
class Report:
    seed: int
    about: dict[str, Any] = field(default_factory=dict)  # the model, its weights and sampling
    data: dict[str, Any] = field(default_factory=dict)  # what each bench ran on
    headlines: dict[str, Any] = field(default_factory=dict)  # further keys of the JSON
    tables: dict[str, Table] = field(default_factory=dict)
    details: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # such as transcripts
    cases: dict[str, list[Case]] = field(default_factory=dict)
    verdicts: list[dict[str, Any]] = field(default_factory=list)

    def table(
        self, key: str, title: str, unit: Unit, absent: str = "", detail: bool = False
    ) -> Table:
        return self.tables.setdefault(key, Table(key, title, unit, absent, detail))

    def measures(self) -> Iterator[tuple[str, Measure]]:
        for table in self.tables.values():
            for place, measure in table.cells.items():
                yield table.key_of(*place), measure

    def __getitem__(self, key: str) -> Estimate | None:
        return dict(self.measures())[key].estimate(self.seed)

    def note_case(self, kind: str, case: Case) -> None:
        """Only the worst few are kept."""
        cases = sorted([*self.cases.get(kind, []), case], key=lambda case: -case.badness)
        self.cases[kind] = cases[:WORST_CASES]

    @property
    def passed(self) -> bool:
        return all(verdict["verdict"] == "met" for verdict in self.verdicts)

    def as_json(self) -> dict[str, Any]:
        layout = [
            {"key": t.key, "title": t.title, "detail": t.detail, "cells": list(t.cells)}
            for t in self.tables.values()
        ]
        return {
            "format_version": FORMAT_VERSION,
            **self.about,
            "seed": self.seed,
            "data": self.data,
            **self.headlines,
            "thresholds": self.verdicts,
            "measures": {key: measure.as_json(self.seed) for key, measure in self.measures()},
            "details": self.details,
            "tables": layout,
        }
