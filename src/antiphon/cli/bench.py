"""Commands that measure a model."""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from antiphon.cli.options import AsJson, Exact, ModelOption, Output, Seed, print_json, print_report

if TYPE_CHECKING:
    from antiphon.bench.report import Report

app = typer.Typer(help="Measure a model.", no_args_is_help=True)

Split = StrEnum("Split", "train dev test")
Condition = StrEnum("Condition", "clean quiet noise telephone fifth pause interrupting murmur")
AnswerPart = StrEnum("AnswerPart", "ranking exam language recall decline")
Hypothesis = StrEnum("Hypothesis", "history forced paths text none")


def _count(meaning: str) -> Any:
    return typer.Option(min=1, max=100_000, help=meaning)


Folder = Annotated[
    Path | None, typer.Option("--output", "-o", help="A new folder for JSON, CSV and a page.")
]
Thresholds = Annotated[
    str | None, typer.Option(metavar="FILE", help="A file, or 'dauys'. A miss exits with 1.")
]
ScriptArgument = Annotated[str, typer.Argument(help="A script file, or a shipped script's name.")]
SplitOption = Annotated[Split, typer.Option(help="Whose phrasings and voices.")]
Engines = Annotated[
    list[str] | None, typer.Option(help="Repeat for several; 'none' for none. [kokoro, piper]")
]
AgentVoices = Annotated[
    list[str] | None, typer.Option(help="The model's voice, as for `data synth`.")
]
Books = Annotated[Path | None, typer.Option(help="A corpus of long monologues.")]
Probes = Annotated[str | None, typer.Option(help="A script with minimal pairs and facts.")]
NewConcepts = Annotated[str | None, typer.Option(help="A script of concepts it was not taught.")]
Seconds = Annotated[float, typer.Option(min=4, max=600, help="Cut conversations to this length.")]
Whisper = Annotated[str, typer.Option(help="The recogniser: a Whisper model.")]
WHISPER = "openai/whisper-small"


class _Outputs:
    """Made first, so that a full folder or bad thresholds stop the work before it starts."""

    def __init__(self, folder: Path | None, thresholds: str | None, as_json: bool) -> None:
        from antiphon.bench.thresholds import Thresholds
        from antiphon.files import require_vacant

        if folder:
            require_vacant(folder)
        self.folder, self.as_json = folder, as_json
        self.thresholds = Thresholds.read(thresholds) if thresholds else None

    def deliver(self, report: Report) -> None:
        from antiphon.bench.display import write_report
        from antiphon.progress import say

        if self.thresholds:
            self.thresholds.judge(report)
        if self.as_json:
            print_json(report.as_json())
        else:
            print_report(report)
        if self.folder:
            write_report(report, self.folder)
            say(f"Wrote {self.folder / 'report.html'}")
        if not report.passed:
            unmet = [verdict["name"] for verdict in report.verdicts if verdict["verdict"] != "met"]
            say(f"Thresholds not met: {'; '.join(unmet)}")
            raise typer.Exit(1)


def _paper(
    script: str, engines: list[str] | None, new: str | None, probes: str | None, **rest: Any
) -> Any:
    from antiphon.bench.paper import Paper
    from antiphon.synth.readers import read_script

    return Paper(
        read_script(script),
        engines=[name for name in engines or Paper.engines if name != "none"],
        new=read_script(new) if new else None,
        probes=read_script(probes) if probes else None,
        **rest,
    )


@app.command("all")
def everything(
    output: Output,
    script: ScriptArgument = "starter",
    model: ModelOption = "starter",
    corpus: Annotated[Path | None, typer.Option(help="Dialogues. [voiced from SCRIPT]")] = None,
    turns: Annotated[Path | None, typer.Option(help="Turn sets. [voiced from SCRIPT]")] = None,
    books: Books = None,
    pairs: Annotated[Path | None, typer.Option(help="As for `bench pairs`.")] = None,
    probes: Probes = None,
    new: NewConcepts = None,
    items: Annotated[int, _count("The size of each bench.")] = 300,
    split: SplitOption = Split.test,
    engine: Engines = None,
    agent_voice: AgentVoices = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Run every bench, and write one report."""
    from antiphon.bench.everything import Sources, measure_everything
    from antiphon.bench.subject import Subject

    outputs, subject = _Outputs(output, thresholds, as_json), Subject(model, exact)
    sizes = {"items": items, "probe_items": items}
    paper = _paper(
        script, engine, new, probes, split=split.value, agent_voices=agent_voice or (), **sizes
    )
    report, sources = subject.report(seed), Sources(corpus, books, pairs, turns)
    measure_everything(subject, paper, sources, output / "outputs", report)
    outputs.deliver(report)


@app.command()
def listening(
    corpus: Annotated[Path, typer.Argument(help="Dialogues, or long monologues.")],
    model: ModelOption = "starter",
    limit: Annotated[int, _count("At most so many conversations.")] = 300,
    seconds: Seconds = 120,
    hypothesis: Annotated[
        list[Hypothesis] | None, typer.Option(help="Run only these. Repeat for several.")
    ] = None,
    output: Folder = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Replace the partner, and see how much less likely the model finds its own speech."""
    from antiphon.bench.listening import PARTS, measure_listening
    from antiphon.bench.samples import draw_sample
    from antiphon.bench.subject import Subject

    outputs, subject = _Outputs(output, thresholds, as_json), Subject(model)
    sample, report = draw_sample(subject, corpus, limit, seconds, seed), subject.report(seed)
    measure_listening(subject, sample, report, hypothesis or PARTS)
    outputs.deliver(report)


@app.command()
def answers(
    script: ScriptArgument = "starter",
    model: ModelOption = "starter",
    part: Annotated[
        list[AnswerPart] | None, typer.Option(help="Run only these. Repeat for several.")
    ] = None,
    split: SplitOption = Split.test,
    engine: Engines = None,
    items: Annotated[int, _count("For each engine and language.")] = 300,
    language: Annotated[list[str] | None, typer.Option(help="Ask only in these.")] = None,
    topic: Annotated[list[str] | None, typer.Option(help="Ask only about these.")] = None,
    outside: Annotated[Path | None, typer.Option(help="A folder of speech to decline.")] = None,
    digits: Annotated[Path | None, typer.Option(help="A folder of spoken digits.")] = None,
    condition: Annotated[
        list[Condition] | None, typer.Option(help="Of the exam. Repeat for several. [clean]")
    ] = None,
    new: NewConcepts = None,
    probes: Probes = None,
    probe_items: Annotated[int, _count("Of minimal pairs, and of recall.")] = 120,
    agent_voice: AgentVoices = None,
    books: Books = None,
    output: Folder = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Rank a script's answers by likelihood, then ask its held-out questions aloud."""
    from antiphon.bench.answers import PARTS, measure_answers
    from antiphon.bench.books import measure_books
    from antiphon.bench.samples import SECONDS, draw_sample
    from antiphon.bench.subject import Subject

    outputs, subject = _Outputs(output, thresholds, as_json), Subject(model, exact)
    paper = _paper(
        script,
        engine,
        new,
        probes,
        split=split.value,
        items=items,
        digits=digits,
        conditions=[chosen.value for chosen in condition or [Condition.clean]],
        probe_items=probe_items,
        languages=language or (),
        topics=topic or (),
        outside=outside,
        agent_voices=agent_voice or (),
    )
    report = subject.report(seed)
    if books:
        measure_books(subject, draw_sample(subject, books, items, SECONDS, seed), report)
    measure_answers(subject, paper, report, part or PARTS)
    outputs.deliver(report)


@app.command()
def pairs(
    source: Annotated[Path, typer.Argument(help="A published set's folder, or a text table.")],
    model: ModelOption = "starter",
    voice: Annotated[str | None, typer.Option(help="For a table. [the agent's voice]")] = None,
    limit: Annotated[int | None, _count("A sample of so many pairs of each set.")] = None,
    output: Folder = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """sWUGGY, sBLIMP, StoryCloze: is the right clip likelier than the wrong one?"""
    from antiphon.bench.pair_sets import read_pairs
    from antiphon.bench.pairs import choose, measure_pairs
    from antiphon.bench.subject import Subject

    outputs = _Outputs(output, thresholds, as_json)
    sets = {name: choose(own, limit, seed) for name, own in read_pairs(source, voice).items()}
    subject = Subject(model, exact)
    report = subject.report(seed)
    measure_pairs(subject, sets, report)
    outputs.deliver(report)


@app.command()
def turns(
    folder: Annotated[Path, typer.Argument(help="Sets in Full-Duplex-Bench's layout.")],
    model: Annotated[
        str | None, typer.Option("--model", metavar="M", help="Without it, score stored outputs.")
    ] = None,
    first: Annotated[int | None, _count("Only the first clips of each set.")] = None,
    reference: Annotated[Path | None, typer.Option(help="icc_gt_distribution.json.")] = None,
    judge_url: Annotated[
        str | None, typer.Option(help="An OpenAI-compatible API. Its key: ANTIPHON_JUDGE_KEY.")
    ] = None,
    judge_model: Annotated[str, typer.Option(help="The model that grades relevance.")] = "",
    transcribe: Annotated[bool, typer.Option("--transcribe", help="Ignore stored words.")] = False,
    whisper: Whisper = WHISPER,
    language: Annotated[str, typer.Option(help="Of sets that state none.")] = "en",
    output: Folder = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Pauses, turn changes, interruptions and backchannels, as in Full-Duplex-Bench v1."""
    from antiphon.bench.relevance import RelevanceJudge
    from antiphon.bench.report import Report
    from antiphon.bench.turn_sets import find_clips, read_reference
    from antiphon.bench.turns import TurnOptions, measure_turns, run_model

    outputs, clips = _Outputs(output, thresholds, as_json), find_clips(folder, first, language)
    judge = RelevanceJudge(judge_url, judge_model) if judge_url else None
    options = TurnOptions(
        read_reference(reference, clips) if reference else {}, judge, transcribe, whisper
    )
    report = Report(seed, {"model": None})
    with tempfile.TemporaryDirectory() as scratch:
        if model:
            from antiphon.bench.subject import Subject

            subject, target = Subject(model, exact), (output or Path(scratch)) / "outputs"
            report, clips = (
                subject.report(seed),
                run_model(subject.live, clips, target, seed, whisper),
            )
        measure_turns(clips, options, report)
        outputs.deliver(report)


@app.command()
def make_turns(
    script: ScriptArgument,
    output: Output,
    clips: Annotated[int, _count("For each task and language.")] = 36,
    split: SplitOption = Split.test,
    voice: Annotated[list[str] | None, typer.Option(help="User voices. [the split's]")] = None,
    interrupt_after: Annotated[
        float, typer.Option(min=0.1, max=30, help="Seconds from a question to the interruption.")
    ] = 0.8,
    seed: Seed = 0,
) -> None:
    """Voice a script as sets for `bench turns`."""
    from antiphon.bench.turn_maker import make_turn_sets
    from antiphon.synth.readers import read_script

    chosen: Any = split.value
    make_turn_sets(read_script(script), output, clips, chosen, voice or (), interrupt_after, seed)
    print(output)


@app.command()
def speech(
    corpus: Annotated[Path | None, typer.Argument(help="Dialogues whose users it hears.")] = None,
    model: ModelOption = "starter",
    script: Annotated[str | None, typer.Option(help="What a textless model should say.")] = None,
    voice: Annotated[Path | None, typer.Option(help="A recording of its training voice.")] = None,
    clips: Annotated[
        Path | None, typer.Option(help="A table of paths and text, for a round trip through Mimi.")
    ] = None,
    language: Annotated[str, typer.Option(help="Of clips that state none.")] = "",
    limit: Annotated[int, _count("Conversations, and clips of each language.")] = 50,
    seconds: Seconds = 60,
    whisper: Whisper = WHISPER,
    second_whisper: Whisper = "openai/whisper-base",
    output: Folder = None,
    thresholds: Thresholds = None,
    seed: Seed = 0,
    exact: Exact = False,
    as_json: AsJson = False,
) -> None:
    """Intelligibility, amount of talk, echo and voice; or what Mimi does to your own clips."""
    from antiphon.audio import read_mono
    from antiphon.bench.report import Report
    from antiphon.bench.round_trip import measure_round_trip
    from antiphon.bench.samples import draw_sample
    from antiphon.bench.speech import SpeechOptions, measure_speech
    from antiphon.bench.subject import Subject
    from antiphon.corpus.encoding import codec
    from antiphon.speech.recogniser import Recogniser
    from antiphon.synth.readers import read_script

    if not corpus and not clips:
        raise typer.BadParameter("give a CORPUS, or --clips, or both")
    outputs, report = _Outputs(output, thresholds, as_json), Report(seed, {"model": None})
    if corpus:
        subject = Subject(model, exact)
        taught = [question.answer for question in read_script(script).exchanges] if script else []
        options = SpeechOptions(
            whisper, second_whisper, taught, read_mono(voice) if voice else None
        )
        report = subject.report(seed)
        measure_speech(subject, draw_sample(subject, corpus, limit, seconds, seed), options, report)
    if clips:
        measure_round_trip(codec(exact), clips, Recogniser(whisper), limit, language, report)
    outputs.deliver(report)


@app.command()
def compare(
    first: Annotated[Path, typer.Argument(help="A report's JSON, or its folder.")],
    second: Annotated[Path, typer.Argument(help="Another model's, on the same data and seed.")],
    output: Folder = None,
    thresholds: Thresholds = None,
    as_json: AsJson = False,
) -> None:
    """The first report less the second, with paired intervals."""
    from antiphon.bench import comparison

    _Outputs(output, thresholds, as_json).deliver(comparison.compare(first, second))
