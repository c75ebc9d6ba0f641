"""The command that trains."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from antiphon.cli.options import Output, print_table

if TYPE_CHECKING:
    from antiphon.training.forecast import Forecast

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a shipped recipe such as smoke.")],
    output: Output,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Such as stages.0.steps=100. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything, and estimate memory and time.")
    ] = False,
) -> None:
    """Train a model. Run the same command again to resume."""
    from antiphon.training import run

    if not dry_run:
        run.train(recipe, output, changes or ())
    elif forecast := run.dry_run(recipe, output, changes or ()):
        _print_forecast(forecast)


def _print_forecast(forecast: Forecast) -> None:
    print_table(["Data", "Holds"], forecast.data.items())
    for stage in forecast.stages:
        duration = timedelta(seconds=round(stage.seconds))
        print(
            f"{stage.name}: {stage.steps:,} steps, about {duration} and {stage.memory / 1e9:.2f} GB"
        )
        rows = [
            (
                p.name,
                f"{p.parameters:>13,}",
                "loaded" if p.loaded else "fresh",
                "frozen" if p.frozen else "trained",
            )
            for p in stage.parts
        ]
        print_table(["Part", "Parameters", "Starts", "Is"], rows)
