"""Commands that measure a model."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from antiphon.cli.options import AsJson, Exact, ModelOption, Seed, print_json, print_table

app = typer.Typer(help="Measure a model.", no_args_is_help=True)

Split = StrEnum("Split", "dev test")
Condition = StrEnum("Condition", "clean quiet noise telephone fifth")


@app.command()
def answers(
    script: Annotated[str, typer.Argument(help="A script file, or 'starter'.")] = "starter",
    model: ModelOption = "starter",
    split: Annotated[Split, typer.Option(help="Whose phrasings and voices.")] = Split.test,
    engine: Annotated[list[str], typer.Option(help="Repeat for several; 'none' for none.")] = [  # noqa: B006
        "kokoro",
        "piper",
    ],
    items: Annotated[int, typer.Option(min=1, max=100_000, help="For each engine.")] = 300,
    digits: Annotated[Path | None, typer.Option(help="A folder of spoken digits.")] = None,
    condition: Annotated[list[Condition], typer.Option(help="Repeat for several.")] = [  # noqa: B006
        Condition.clean
    ],
    html: Annotated[Path | None, typer.Option(help="Also write a page with the mistakes.")] = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Ask a script's held-out questions aloud, and judge the replies with Whisper."""
    from antiphon.bench.answers import HEADER, examine, item_sets, rows
    from antiphon.engine.model import load
    from antiphon.synth.readers import read_script

    questions, loaded = read_script(script), load(model, exact)
    chosen: Any = split.value, [c.value for c in condition]
    engines = [name for name in engine if name != "none"]
    sets = item_sets(questions, chosen[0], engines, items, digits, seed)
    report = examine(loaded, questions, sets, chosen[1], seed, html)
    if as_json:
        print_json(report)
        return
    print_table(HEADER, rows(report))
    print_table(["A minute of", "Seconds spoken"], report["seconds_spoken_in_a_minute_of"].items())
