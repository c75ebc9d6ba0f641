"""Thresholds set in advance, and whether a report meets them."""

import operator
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from antiphon.bench.display import figure
from antiphon.bench.report import Report
from antiphon.errors import SettingError
from antiphon.schema import Schema

SHIPPED = {"dauys": Path(__file__).with_name("dauys-thresholds.yaml")}
RULES = {"at_least": operator.ge, "at_most": operator.le, "clearly_above": operator.gt}


class Threshold(Schema):
    name: str
    measures: list[str] = Field(min_length=1)  # each must meet it
    at_least: float | None = None
    at_most: float | None = None
    clearly_above: float | None = None  # the whole interval is

    @property
    def bounds(self) -> dict[str, float]:
        return {rule: bound for rule in RULES if (bound := getattr(self, rule)) is not None}

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if len(self.bounds) != 1:
            raise ValueError(f"give exactly one of {', '.join(RULES)}")
        return self


class Thresholds(Schema):
    thresholds: list[Threshold] = Field(min_length=1)

    @classmethod
    def read(cls, source: str) -> Self:
        """A file, or the name of a shipped one."""
        path = Path(source) if Path(source).is_file() else SHIPPED.get(source, Path(source))
        return cls.from_yaml(path, SettingError)

    def judge(self, report: Report) -> None:
        """What was not measured is not met."""
        known = dict(report.measures())
        for threshold in self.thresholds:
            ((rule, bound),) = threshold.bounds.items()
            found = [known.get(key) for key in threshold.measures]
            estimates = [measure.estimate(report.seed) if measure else None for measure in found]
            unit = found[0].unit if found[0] else "number"
            tested = [e and (e.low if rule == "clearly_above" else e.value) for e in estimates]
            met = all(RULES[rule](value, bound) for value in tested if value is not None)
            verdict = "not measured" if met and None in tested else "met" if met else "missed"
            report.verdicts.append(
                {
                    "name": threshold.name,
                    "measures": threshold.measures,
                    "result": ", ".join(figure(e.value, unit) if e else "n/a" for e in estimates),
                    "threshold": f"{rule.replace('_', ' ')} {figure(bound, unit)}",
                    "verdict": verdict,
                }
            )
