"""Commands that make a model speak."""

from pathlib import Path
from typing import Annotated

import typer

from antiphon.cli.options import Exact, ModelOption, Output, Seed

app = typer.Typer()


@app.command()
def reply(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="Any common audio format.")],
    output: Output,
    model: ModelOption = "starter",
    seed: Seed = 0,
    exact: Exact = False,
) -> None:
    """Audio in, conversation out: a stereo WAV, left the agent and right the user.

    With several inputs, the output is a folder that gets <stem>.wav for each. A model
    with a text stream also writes its timed words, to <stem>.words.json.
    """
    from antiphon.engine.model import load
    from antiphon.engine.reply import output_paths, reply_to_files

    targets = output_paths(inputs, output)
    failures = reply_to_files(lambda: load(model, exact), inputs, targets, seed)
    raise typer.Exit(1 if failures else 0)
