"""Every bench on one model, with data made from a script wherever none is given."""

from dataclasses import dataclass
from pathlib import Path

from antiphon.bench.answers import measure_answers
from antiphon.bench.books import measure_books
from antiphon.bench.listening import measure_listening
from antiphon.bench.pair_sets import read_pairs
from antiphon.bench.pairs import choose, measure_pairs
from antiphon.bench.paper import Paper
from antiphon.bench.report import Report
from antiphon.bench.samples import SECONDS, draw_sample
from antiphon.bench.speech import SpeechOptions, measure_speech
from antiphon.bench.subject import Subject
from antiphon.bench.turn_maker import make_turn_sets
from antiphon.bench.turn_sets import find_clips
from antiphon.bench.turns import TurnOptions, measure_turns, run_model
from antiphon.files import cache_folder, digest
from antiphon.synth.clips import EDITION
from antiphon.synth.synthesis import Synthesis, synthesise_corpus

TURN_SHARE = 4  # items for each clip of a turn-taking set, of which there are four


@dataclass(frozen=True)
class Sources:
    corpus: Path | None = None
    books: Path | None = None
    pairs: Path | None = None
    turns: Path | None = None


def measure_everything(
    subject: Subject, paper: Paper, sources: Sources, outputs: Path, report: Report
) -> None:
    """`paper.items` sizes each bench. What was given is read first, so that it fails early."""
    seed, items, per_task = report.seed, paper.items, -(-paper.items // TURN_SHARE)
    pairs = read_pairs(sources.pairs) if sources.pairs else {}
    clips = find_clips(sources.turns, per_task) if sources.turns else None
    books = sources.books and draw_sample(subject, sources.books, items, SECONDS, seed)
    made = cache_folder("benches") / digest(
        paper.script, paper.split, [*paper.agent_voices], items, seed, EDITION
    )
    if not sources.corpus:
        settings = Synthesis(
            conversations=max(items, 2),
            split=paper.split,
            agent_voices=[*paper.agent_voices],
            seed=seed,
        )
        synthesise_corpus(paper.script, made / "corpus", settings)
    sample = draw_sample(subject, sources.corpus or made / "corpus", max(items, 2), SECONDS, seed)

    measure_listening(subject, sample, report)
    if books:
        measure_books(subject, books, report)
    elif not sample.monologues:
        report.table("meaning", "Books", "gap", "no corpus of books was given").cell("any")
    measure_answers(subject, paper, report)
    if pairs:
        measure_pairs(
            subject, {name: choose(own, items, seed) for name, own in pairs.items()}, report
        )
    else:
        report.table("pairs", "Pairs of clips", "share", "no pairs were given").cell("any")
    if clips is None:
        if not (made / "turns").exists():
            make_turn_sets(paper.script, made / "turns", per_task, paper.split, seed=seed)
        clips = find_clips(made / "turns")
    measure_turns(run_model(subject.live, clips, outputs, seed), TurnOptions(), report)
    answers = [question.answer for question in paper.script.exchanges]
    measure_speech(subject, sample, SpeechOptions(answers=answers), report)
