"""A report as tables for the terminal, as one page, and as files."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from antiphon.bench.published import PUBLISHED, SOURCES
from antiphon.bench.report import Measure, Report, Table, Unit
from antiphon.files import write_text
from antiphon.pages import heading, interval_chart, page, paragraph, player, table

FORMATS: dict[Unit, str] = {
    "share": ".1%",
    "rate": ".2%",
    "average": ".1%",
    "gap": "+.3f",
    "nats": ".3f",
    "seconds": ".2f",
    "number": ".3f",
    "score": ".2f",
}
NOT_APPLICABLE = "n/a"


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def figure(value: float, unit: Unit) -> str:
    return format(value, FORMATS[unit].replace(".", "z."))  # z: never -0.000


def _cell(measure: Measure | None, seed: int) -> str:
    if measure is None:
        return ""
    if not (estimate := measure.estimate(seed)):
        return NOT_APPLICABLE
    value, *ends = (figure(x, measure.unit) for x in estimate if x is not None)
    value += " s" if measure.unit == "seconds" else ""
    return f"{value} [{', '.join(ends)}]" if ends else value


def _grid(measures: Table, seed: int) -> Grid:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*measures.cells, strict=True))
    lines = []
    for row in rows:
        cells = [measures.cells.get((row, column)) for column in columns]
        count = max(cell.count for cell in cells if cell)
        lines.append([row, *(_cell(cell, seed) for cell in cells), str(count or "")])
    reasons = dict.fromkeys(cell.absent for cell in measures.cells.values() if not cell.count)
    notes = [f"{NOT_APPLICABLE}: {reason}" for reason in reasons]
    if not any(cell.count for cell in measures.cells.values()):
        lines = []
    return Grid(measures.title, ["", *columns, "items"], lines, notes)


def _verdicts(report: Report) -> Iterator[Grid]:
    if report.verdicts:
        header = ["name", "result", "threshold", "verdict"]
        rows = [[verdict[column] for column in header] for verdict in report.verdicts]
        yield Grid("Thresholds", ["", *header[1:]], rows, [])


def grids(report: Report) -> Iterator[Grid]:
    """For the terminal."""
    yield from (_grid(t, report.seed) for t in report.tables.values() if t.cells and not t.detail)
    yield from _verdicts(report)


def _html(grid: Grid) -> str:
    body = table(grid.header, grid.rows) if grid.rows else ""
    return heading(grid.title) + body + "".join(map(paragraph, grid.notes))


def _charts(measures: Table, seed: int) -> str:
    """One for each column, of the rows in its commonest unit."""
    charts = []
    for column in dict.fromkeys(column for _, column in measures.cells):
        cells = {row: m for (row, at), m in measures.cells.items() if at == column and m.count}
        for unit, count in Counter(measure.unit for measure in cells.values()).most_common(1):
            points = {
                row: found
                for row, measure in cells.items()
                if measure.unit == unit and (found := measure.estimate(seed))
            }
            if count > 1:
                charts.append(interval_chart(column, points, FORMATS[unit]))
    return f'<div class="grid">{"".join(charts)}</div>'


def _published(measures: Table) -> str:
    if any(measure.less for measure in measures.cells.values()):
        return ""
    rows = [
        (", ".join(filter(None, place)), model, text, SOURCES[model])
        for place in [("", ""), *measures.cells]
        for model, text in PUBLISHED.get(measures.key_of(*place), {}).items()
    ]
    if not rows:
        return ""
    summary = "<summary>Published figures, from other data: not directly comparable</summary>"
    return f"<details>{summary}{table(['', 'model', 'figure', 'source'], rows)}</details>"


def report_page(report: Report) -> str:
    facts = report.about | {"seed": report.seed} | report.data
    body: str = paragraph("Brackets and bars are 95% intervals over items.")
    body += "".join(map(_html, _verdicts(report)))
    for measures in (measures for measures in report.tables.values() if measures.cells):
        body += _html(_grid(measures, report.seed))
        body += _charts(measures, report.seed) + _published(measures)
    for kind, cases in report.cases.items():
        rows = [(case.text, player(case.sound())) for case in cases]
        body += heading(f"Worst cases: {kind}") + table(["", "left: agent; right: user"], rows)
    described = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in facts.items()
    ]
    body += heading("What was run") + table(["", ""], described)
    return page(f"Bench of {report.about.get('model') or 'stored results'}", body)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([header, *(map(inert, row) for row in rows)])
    return text.getvalue()


def write_report(report: Report, folder: Path) -> None:
    values = json.dumps(report.as_json(), ensure_ascii=False, allow_nan=False)
    write_text(folder / "report.json", values + "\n")
    items = [
        (key, item, total / weight, weight)
        for key, measure in report.measures()
        for item, (total, weight) in measure.items.items()
    ]
    write_text(folder / "items.csv", _csv(["measure", "item", "value", "weight"], items))
    for name, rows in report.details.items():
        header = list(dict.fromkeys(column for row in rows for column in row))
        cells = ([row.get(column) for column in header] for row in rows)
        write_text(folder / f"{name}.csv", _csv(header, cells))
    write_text(folder / "report.html", report_page(report))
