"""Commands that make and examine corpora."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from antiphon.cli.options import AsJson, Output, Seed, print_json, print_table

if TYPE_CHECKING:
    from antiphon.corpus.store import Corpus

app = typer.Typer(help="Make and examine corpora.", no_args_is_help=True)

FINDINGS_SHOWN = 20

Source = Annotated[
    Path, typer.Argument(help="A folder, a manifest (.jsonl), a table of paths, or one recording.")
]
CorpusArgument = Annotated[Path, typer.Argument(metavar="CORPUS")]
EarFeatures = Annotated[
    bool, typer.Option(help="Store the features that some Dauys models listen to.")
]
Aligner = Annotated[
    str, typer.Option(help="The CTC model that times words, or 'none' to leave them untimed.")
]
UnitsFile = Annotated[
    Path | None, typer.Option("--units", help="Store speech units, by a file from `data units`.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=256, help="Processes. [default: one a core]")
]
DEFAULT_ALIGNER = "facebook/wav2vec2-base-960h"


@app.command("import")
def import_(
    source: Source,
    output: Output,
    language: Annotated[str, typer.Option(help="Of recordings that do not state theirs.")] = "",
    monologues: Annotated[
        bool, typer.Option("--monologues", help="Stereo files hold one speaker, not two.")
    ] = False,
    transcribe: Annotated[
        bool, typer.Option("--transcribe", help="Get missing words from Whisper.")
    ] = False,
    aligner: Aligner = DEFAULT_ALIGNER,
    ear_features: EarFeatures = True,
    units: UnitsFile = None,
    exact: Annotated[bool, typer.Option("--exact", help="Encode in float32, not int8.")] = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Encode recordings into a corpus. Run the same command again to resume."""
    from antiphon.corpus.importer import ImportOptions, import_corpus

    options = ImportOptions(
        language=language,
        monologues=monologues,
        transcribe=transcribe,
        aligner=None if aligner == "none" else aligner,
        ear_features=ear_features,
        units=units,
        exact=exact,
    )
    _report_made(import_corpus(source, output, options, workers), as_json)


@app.command()
def inspect(
    corpus: CorpusArgument,
    tokenizer: Annotated[
        Path | None, typer.Option(help="Count tokens a word: a .model file or a model folder.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Also write a page that plays samples.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a corpus, and name what looks wrong."""
    from antiphon.corpus.inspection import inspect_corpus
    from antiphon.corpus.page import write_page
    from antiphon.corpus.store import Corpus
    from antiphon.text.tokenizer import Tokenizer

    opened = Corpus.open(corpus)
    facts = inspect_corpus(opened, Tokenizer(tokenizer) if tokenizer else None)
    if html:
        write_page(opened, facts, html)
    _report(facts, as_json)


@app.command()
def export(corpus: CorpusArgument, output: Output) -> None:
    """Write a corpus in moshi-finetune's layout: stereo WAVs, word times and a manifest."""
    from antiphon.corpus.export import export_corpus
    from antiphon.corpus.store import Corpus

    print(export_corpus(Corpus.open(corpus), output))


@app.command("units")
def fit_units(
    source: Source,
    output: Output,
    model: Annotated[str, typer.Option(help="HuBERT or wav2vec2.")] = "facebook/hubert-base-ls960",
    layer: Annotated[int, typer.Option(min=1)] = 6,
    count: Annotated[int, typer.Option(min=2, max=10_000, help="Kinds of unit.")] = 100,
    minutes: Annotated[float, typer.Option(min=0.01, max=600, help="Of sound to fit on.")] = 60,
    seed: Seed = 0,
) -> None:
    """Find the speech units that Dauys's ear learns to recall; `--units` then stores them."""
    from antiphon.corpus.sources import sample_sound
    from antiphon.speech.units import fit_units

    fit_units(sample_sound(source, minutes * 60, seed), model, layer, count, seed, output)
    print(output)


def _report_made(corpus: "Corpus", as_json: bool) -> None:
    from antiphon.corpus.inspection import inspect_made

    if facts := inspect_made(corpus):
        _report(facts, as_json)


def _report(facts: dict[str, Any], as_json: bool) -> None:
    from antiphon.corpus.inspection import findings, summary_rows

    if as_json:
        print_json(facts)
        return
    print_table(["Measure", "Value"], summary_rows(facts))
    for line in findings(facts, FINDINGS_SHOWN):
        print(line)
