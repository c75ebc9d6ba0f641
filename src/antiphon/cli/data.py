"""Commands that make and examine corpora."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from antiphon.cli.options import AsJson, Output, Seed, print_json, print_table

if TYPE_CHECKING:
    from antiphon.corpus.store import Corpus

app = typer.Typer(help="Make and examine corpora.", no_args_is_help=True)

FINDINGS_SHOWN = 20

Split = StrEnum("Split", "train dev test")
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
    int | None, typer.Option(min=1, max=256, help="Processes. [default: one a core, up to 8]")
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
    whisper: Annotated[str, typer.Option(help="The model for that.")] = "openai/whisper-small",
    aligner: Aligner = DEFAULT_ALIGNER,
    ear_features: EarFeatures = True,
    units: UnitsFile = None,
    exact: Annotated[bool, typer.Option("--exact", help="Encode in float32, not int8.")] = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Encode recordings into a corpus. Run the same command again to resume."""
    from antiphon.corpus.encoding import Encoding
    from antiphon.corpus.importer import ImportOptions, import_corpus

    encoding = Encoding(exact, ear_features, units)
    options = ImportOptions(language, monologues, transcribe, whisper, aligner, encoding)
    _report_made(import_corpus(source, output, options, workers, among_ranks=True), as_json)


@app.command()
def synth(
    script: Annotated[
        str, typer.Argument(help="A table, chat .jsonl, .yaml, .md or .txt; or 'starter'.")
    ],
    output: Output,
    conversations: Annotated[
        int | None, typer.Option(min=1, max=5_000_000, help="[default: one for each entry]")
    ] = None,
    exchanges: Annotated[
        int, typer.Option(min=1, max=100, help="At most so many of a table's questions in one.")
    ] = 3,
    language: Annotated[str, typer.Option(help="Of text that does not state its own.")] = "",
    split: Annotated[Split, typer.Option(help="Whose phrasings and voices.")] = Split.train,
    balance: Annotated[
        bool, typer.Option("--balance", help="Make each topic's answers equally frequent.")
    ] = False,
    agent_voice: Annotated[
        list[str] | None, typer.Option(help="engine:name, or hi=engine:name for one language.")
    ] = None,
    user_voice: Annotated[
        list[str] | None, typer.Option(help="The same; repeat for several.")
    ] = None,
    timing: Annotated[
        Path | None, typer.Option(help="YAML settings, or a table or corpus to fit them to.")
    ] = None,
    clean: Annotated[
        bool, typer.Option("--clean", help="Leave the user's voice as it is, in no room.")
    ] = False,
    aligner: Aligner = DEFAULT_ALIGNER,
    ear_features: EarFeatures = True,
    units: UnitsFile = None,
    exact: Annotated[bool, typer.Option("--exact", help="Encode the user exactly too.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Voice a script as a corpus. Run the same command again to resume."""
    from antiphon.synth.fitting import read_timing
    from antiphon.synth.plan import SibaTiming
    from antiphon.synth.readers import read_script
    from antiphon.synth.synthesis import Synthesis, synthesise_corpus

    chosen: Any = split.value
    settings = Synthesis(
        conversations=conversations,
        exchanges=exchanges,
        split=chosen,
        balance=balance,
        agent_voices=agent_voice or [],
        user_voices=user_voice or [],
        timing=read_timing(timing) if timing else SibaTiming(),
        clean=clean,
        aligner=aligner,
        ear_features=ear_features,
        units=units,
        exact=exact,
        seed=seed,
    )
    corpus = synthesise_corpus(
        read_script(script, language), output, settings, workers, among_ranks=True
    )
    _report_made(corpus, as_json)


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
    facts = inspect_corpus(opened, Tokenizer.read(tokenizer) if tokenizer else None)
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


def _report_made(corpus: Corpus, as_json: bool) -> None:
    from antiphon.corpus.inspection import inspect_corpus

    if corpus.complete:  # or else other ranks are at work, and the last will report
        _report(inspect_corpus(corpus), as_json)


def _report(facts: dict[str, Any], as_json: bool) -> None:
    from antiphon.corpus.inspection import findings, summary_rows

    if as_json:
        print_json(facts)
        return
    print_table(["Measure", "Value"], summary_rows(facts))
    for line in findings(facts, FINDINGS_SHOWN):
        print(line)
