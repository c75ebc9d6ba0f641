"""The command that trains."""

from typing import Annotated

import typer

from antiphon.cli.options import Output

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a shipped recipe's name.")],
    output: Output,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything and estimate the cost.")
    ] = False,
) -> None:
    """Train a model. Run the same command again to resume."""
    from antiphon.training.run import train

    train(recipe, output)
