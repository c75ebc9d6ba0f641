"""Two stored reports, item against item."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from antiphon.bench.report import FORMAT_VERSION, Measure, Report, Unit
from antiphon.errors import SettingError, first_line
from antiphon.tables import read_text

Items = dict[str, tuple[FiniteFloat, Annotated[FiniteFloat, Field(gt=0)]]]


class _StoredMeasure(BaseModel):
    unit: Unit
    absent: str = ""
    items: Items = {}
    factors: list[Items] = []


class _StoredTable(BaseModel):
    key: str
    title: str
    detail: bool
    cells: list[tuple[str, str]]


class _Stored(BaseModel):
    format_version: int
    model: str | None = None
    weights_sha256: str | None = None
    seed: int = Field(ge=0)
    data: dict[str, dict[str, Any]]
    measures: dict[str, _StoredMeasure]
    tables: list[_StoredTable]

    def measure(self, key: str) -> Measure:
        stored = self.measures.get(key, _StoredMeasure(unit="number"))
        factors = tuple(Measure("share", "", items) for items in stored.factors)
        return Measure(stored.unit, stored.absent, stored.items, factors)


def _read(path: Path) -> _Stored:
    path = path / "report.json" if path.is_dir() else path
    try:
        stored = _Stored.model_validate_json(read_text(path, SettingError))
    except ValidationError as error:
        raise SettingError(f"{path}: not a bench report: {first_line(error)}") from error
    if stored.format_version > FORMAT_VERSION:
        raise SettingError(f"{path}: its format is from a later release; upgrade Antiphon")
    return stored


def compare(first: Path, second: Path) -> Report:
    """The first less the second, on the items for which both have a measure."""
    ours, theirs = _read(first), _read(second)
    both = f"{first} and {second}"
    if not (benches := [name for name in ours.data if name in theirs.data]):
        raise SettingError(f"{both}: no bench is in both")
    if ours.seed != theirs.seed:
        raise SettingError(f"{both}: seeds {ours.seed} and {theirs.seed}; pairs need the same one")
    for name in benches:
        if ours.data[name].get("identity") != theirs.data[name].get("identity"):
            raise SettingError(f"{both}: '{name}' ran on different items, which cannot be paired")

    about = {
        "model": f"{ours.model or first} less {theirs.model or second}",
        "weights_sha256": [ours.weights_sha256, theirs.weights_sha256],
    }
    report = Report(ours.seed, about, {name: ours.data[name] for name in benches})
    for stored in ours.tables:
        title = f"{stored.title}: the first less the second"
        table = report.table(stored.key, title, "gap", detail=stored.detail)
        for place in stored.cells:
            if (key := table.key_of(*place)) in theirs.measures:
                table.cells[place] = _paired(ours.measure(key), theirs.measure(key))
    return report


def _paired(ours: Measure, theirs: Measure) -> Measure:
    if len(ours.factors) != len(theirs.factors):
        return Measure(ours.unit, "only one of the two has it")
    absent = ours.absent or theirs.absent or "no item has it in both"
    return replace(_shared(ours, theirs), absent=absent, less=_shared(theirs, ours))


def _shared(own: Measure, other: Measure) -> Measure:
    items = {item: sums for item, sums in own.items.items() if item in other.items}
    return replace(
        own, items=items, factors=tuple(map(_shared, own.factors, other.factors, strict=False))
    )
