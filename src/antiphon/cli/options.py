"""Options and output that several commands share."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from antiphon.bench.report import Report

MODEL_HELP = "'starter', a model folder or a Hugging Face repository."
ModelOption = Annotated[str, typer.Option("--model", metavar="M", help=MODEL_HELP)]
ModelArgument = Annotated[str, typer.Argument(metavar="M", help=MODEL_HELP)]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Fixes every random choice.")]
Exact = Annotated[bool, typer.Option("--exact", help="Run PyTorch in float32, not int8 graphs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def print_json(values: dict[str, Any]) -> None:
    print(json.dumps(values, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console().print(table)


def print_report(report: Report) -> None:
    from antiphon.bench.display import grids

    for grid in grids(report):
        print(f"\n{grid.title}")
        if grid.rows:
            print_table(grid.header, grid.rows)
        print(*(f"  {note}\n" for note in grid.notes), sep="", end="")
