"""The report of an exam: its sets of items, their scores, and a page to listen to."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

from antiphon.audio import Samples
from antiphon.bench.exam import (
    Condition,
    Item,
    Judge,
    Outcome,
    digit_items,
    sit_exam,
    synthetic_items,
    unprompted_speech,
)
from antiphon.bench.statistics import share
from antiphon.engine.model import Model
from antiphon.files import write_text
from antiphon.pages import page, player, table
from antiphon.progress import say
from antiphon.synth.answers import play_back, voice_answers
from antiphon.synth.script import Script, Split
from antiphon.workers import cores

NOISE_LEVELS = (-60.0, -50.0, -40.0, -30.0)  # dB relative to full scale
HEADER = "Set", "Items", "Right", "95% interval", "Early", "Declined", "Median gap", "Judge's own"


def item_sets(
    script: Script, split: Split, engines: Sequence[str], count: int, digits: Path | None, seed: int
) -> dict[str, list[Item]]:
    sets = {
        engine: synthetic_items(script, split, engine, count, seed, known=True, workers=cores())
        for engine in engines
    }
    return sets | ({"digits": digit_items(script, digits)} if digits else {})


def examine(
    model: Model,
    script: Script,
    sets: dict[str, list[Item]],
    conditions: Sequence[Condition],
    seed: int,
    html: Path | None = None,
) -> dict[str, Any]:
    judge = Judge(script)
    references = voice_answers(script, cores())
    transcripts = judge.hear([play_back(model.mimi, take) for take in references.values()])
    heard_as = dict(zip(references, transcripts, strict=True))

    scores: dict[str, Any] = {}
    mistakes: list[tuple[str, Outcome, Samples]] = []
    for condition in conditions:
        for name, items in sets.items():
            label = name if condition == "clean" else f"{name}, {condition}"
            outcomes, sounds = sit_exam(model, items, judge, condition, seed)
            ceiling = [judge.accepts(heard_as[i.question.answer], i.question) for i in items]
            scores[label] = _summary(outcomes) | {"judge_on_references": share(ceiling)["share"]}
            mistakes += [(label, outcomes[index], sound) for index, sound in sounds.items()]
            say(f"{label}: {scores[label]['right']['share']:.1%} right")
    unprompted = {"digital silence": unprompted_speech(model, None, seed)} | {
        f"room noise at {level:g} dB": unprompted_speech(model, level, seed + index)
        for index, level in enumerate(NOISE_LEVELS)
    }
    report = {
        "model": model.name,
        "weights_sha256": model.weights_hash,
        "sampling": model.config.sampling.model_dump(),
        "exact": model.mimi.exact,
        "seed": seed,
        "judge": {"model": judge.recogniser.name, "prompt": judge.prompt},
        "seconds_spoken_in_a_minute_of": unprompted,
        "sets": scores,
    }
    if html:
        write_text(html, _page(report, mistakes))
    return report


def _summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    gaps = [outcome.gap for outcome in outcomes if outcome.gap is not None]
    topics = dict.fromkeys(outcome.topic for outcome in outcomes)
    return {
        "right": share([outcome.right for outcome in outcomes]),
        "early": sum(gap < 0 for gap in gaps),
        "silent": len(outcomes) - len(gaps),
        "declined": sum(outcome.declined for outcome in outcomes),
        "median_gap": median(gaps) if gaps else None,
        "topics": {t: share([o.right for o in outcomes if o.topic == t]) for t in topics},
        "items": [asdict(outcome) for outcome in outcomes],
    }


def rows(report: dict[str, Any]) -> list[tuple[object, ...]]:
    """The lines under `HEADER`."""
    return [
        (
            name,
            score["right"]["count"],
            f"{score['right']['share']:.1%}",
            f"{score['right']['low']:.1%} to {score['right']['high']:.1%}",
            score["early"],
            score["declined"],
            "no reply" if score["median_gap"] is None else f"{score['median_gap']:.2f} s",
            f"{score['judge_on_references']:.1%}",
        )
        for name, score in report["sets"].items()
    ]


def _page(report: dict[str, Any], mistakes: list[tuple[str, Outcome, Samples]]) -> str:
    sets = report["sets"]
    topics = dict.fromkeys(topic for score in sets.values() for topic in score["topics"])
    by_topic = [
        [t, *(f"{s['topics'][t]['share']:.0%}" if t in s["topics"] else "" for s in sets.values())]
        for t in topics
    ]
    wrong = [(name, o.asked, o.answer, o.heard, player(sound)) for name, o, sound in mistakes]
    body = (
        table(HEADER, rows(report))
        + table(["A minute of", "Seconds spoken"], report["seconds_spoken_in_a_minute_of"].items())
        + "<h2>By topic</h2>"
        + table(["Topic", *sets], by_topic)
        + "<h2>Mistakes</h2>"
        + table(["Set", "Asked", "Right answer", "Heard", "Left: agent; right: user"], wrong)
    )
    return page(f"Exam of {report['model']}", body)
