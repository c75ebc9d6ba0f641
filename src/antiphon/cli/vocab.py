"""Commands for a text model's vocabulary."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from antiphon.cli.options import AsJson, ModelArgument, Output, print_json, print_table

app = typer.Typer(help="Extend and examine a text vocabulary.", no_args_is_help=True)
MAX_PIECES = 1_000_000
CHECKED_ROWS = 5000  # conversations that lateness is measured on
Texts = typer.Option("--text", metavar="FILE...", help="UTF-8 text to learn pieces from.")


class SeveralValues(TyperCommand):
    """Reads `--text a b` as `--text a --text b`, so that a shell's wildcards work."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for option in self.params if option.multiple for name in option.opts}
        spread: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in repeatable and spread[-1] != option:
                spread.append(option)
            spread.append(argument)
        return super().parse_args(ctx, spread)


@app.command(cls=SeveralValues)
def extend(
    model: ModelArgument,
    output: Output,
    text: Annotated[list[Path] | None, Texts] = None,
    pieces: Annotated[int, typer.Option(min=1, max=MAX_PIECES, help="How many to add.")] = 16_000,
    tokenizer: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Instead of --text: a tokenizer that is already extended."
        ),
    ] = None,
) -> None:
    """Add pieces for new languages to a Moshi model's tokenizer and weights."""
    if bool(text) == bool(tokenizer):
        raise typer.BadParameter("give either --text or --tokenizer")
    from antiphon.models.folder import ModelFolder
    from antiphon.models.moshi.extension import extend_from_text, extend_to
    from antiphon.text.tokenizer import Tokenizer

    if tokenizer:
        extend_to(ModelFolder.open(model), Tokenizer.read(tokenizer), output)
    elif text:
        extend_from_text(ModelFolder.open(model), text, pieces, output)
    print(output)


@app.command(cls=SeveralValues)
def compare(
    model: ModelArgument,
    text: Annotated[list[Path], Texts],
    test: Annotated[
        list[Path], typer.Option(metavar="FILE...", help="Held-out text: one file a language.")
    ],
    pieces: Annotated[
        list[int], typer.Option(metavar="N...", min=1, max=MAX_PIECES, help="Extension sizes.")
    ] = [16_000, 24_000],  # noqa: B006
    replace: Annotated[
        int, typer.Option(min=1, max=MAX_PIECES, help="The size of a whole new tokenizer.")
    ] = 32_000,
    as_json: AsJson = False,
) -> None:
    """Tokens a word for a model's tokenizer, its extensions and a replacement.

    The replacement knows only --text, so include English there.
    """
    from antiphon.models.folder import ModelFolder
    from antiphon.progress import track
    from antiphon.text.vocabulary import compare

    candidates = compare(ModelFolder.open(model).text.tokenizer, text, test, pieces, replace)
    rows = list(track(candidates, "Tokenizers", len(pieces) + 2))
    if as_json:
        found = [
            {
                "name": name,
                "pieces": size,
                "tokens_per_word": dict(zip(map(str, test), costs, strict=True)),
            }
            for name, size, costs in rows
        ]
        print_json({"tokenizers": found})
        return
    cells = [(name, f"{size:,}", *(f"{x:.2f}" for x in costs)) for name, size, costs in rows]
    print_table(["Tokenizer", "Pieces", *(path.name for path in test)], cells)


@app.command()
def show(
    model: ModelArgument,
    corpus: Path,
    index: Annotated[int, typer.Option(min=0, help="Which conversation, counted from 0.")] = 0,
) -> None:
    """Print one conversation's text frame by frame, and how late the corpus's text runs."""
    from antiphon.corpus.store import Corpus
    from antiphon.models.folder import ModelFolder

    stream, opened = ModelFolder.open(model).text, Corpus.open(corpus)
    chosen = next(islice(opened.conversations(), index, None), None)
    if chosen is None:
        raise typer.BadParameter(f"{corpus} has no conversation {index}", param_hint="--index")
    print(f"{chosen.id} ({chosen.language})")
    print_table(["Frame", "Seconds", "Id", "Token", "Word that starts"], stream.table(chosen.agent))
    for language, lateness in stream.lateness(islice(opened.conversations(), CHECKED_ROWS)).items():
        print(f"{language}: {lateness}")
        if lateness.problem:
            print(f"{language}: {lateness.problem}; add pieces with `antiphon vocab extend`")
