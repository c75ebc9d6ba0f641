"""Commands that make or describe a model."""

from pathlib import Path
from typing import Annotated

import typer

from antiphon.cli.options import AsJson, ModelArgument, Output, Seed, print_json, print_table

app = typer.Typer()


@app.command()
def init(
    preset: Annotated[str, typer.Argument(help="Such as dauys-v0.2 or moshi-tiny.")],
    output: Output,
    tokenizer: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For Moshi: a SentencePiece model, or else a built-in."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write an untrained model."""
    from antiphon.models.weights import initialise

    initialise(preset, output, seed, tokenizer)
    print(output)


@app.command()
def export(model: ModelArgument, output: Output) -> None:
    """Write a Moshi model as Kyutai's `moshi` package reads it, with any adapter merged."""
    from antiphon.models.folder import ModelFolder
    from antiphon.models.moshi.export import export_model

    export_model(ModelFolder.open(model), output)
    print(output)


@app.command()
def info(model: ModelArgument = "starter", as_json: AsJson = False) -> None:
    """Show a model's size and parts."""
    from antiphon.models.folder import ModelFolder
    from antiphon.models.weights import describe

    facts = describe(ModelFolder.open(model))
    if as_json:
        print_json(facts)
        return
    print(f"{facts['model']}: {facts['family']}, {facts['bytes'] / 1e6:.1f} MB")
    counts = facts["components"] | {"Total": facts["parameters"], "Frozen": facts["frozen"]}
    print_table(["Part", "Parameters"], [(name, f"{n:>13,}") for name, n in counts.items()])
    if facts["prompts"]:
        rows = [(topic, len(asks), asks[0]) for topic, asks in facts["prompts"].items()]
        print_table(["Topic", "Questions", "For example"], rows)
