"""Whether a model knows a script's answers: by likelihood, and aloud."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from antiphon.audio import RATE
from antiphon.bench.exam import Outcome, sit_exam, unprompted_speech
from antiphon.bench.judge import Judge
from antiphon.bench.paper import Paper
from antiphon.bench.probes import facts, pair_items, recall_items
from antiphon.bench.ranking import measure_ranking, tables
from antiphon.bench.report import Case, Report
from antiphon.bench.staging import Condition, Item
from antiphon.bench.statistics import share
from antiphon.bench.subject import ALL, Subject
from antiphon.errors import ScriptError, SettingError
from antiphon.files import digest
from antiphon.progress import say
from antiphon.synth.answers import Answer, play_back
from antiphon.synth.script import Script

PARTS = "ranking", "exam", "language", "recall", "decline"
NOISE_LEVELS = (-60.0, -50.0, -40.0, -30.0)  # dB relative to full scale
RECALL_WAITS = 3.0, 20.0  # seconds from the model's acknowledgement to the question
CUT_SHORT = 0.25  # seconds less than the reference answer lasts


def measure_answers(
    subject: Subject, paper: Paper, report: Report, parts: Sequence[str] = PARTS
) -> None:
    if not paper.engines and not paper.digits:
        raise SettingError("there is nothing to ask: name an engine, or a folder of digits")
    paper, probes = replace(paper, taught=subject.takes), paper.probes or paper.script
    if not paper.script.known and not facts(probes):
        raise ScriptError("the script has no lone questions, and no facts to recall")
    asks = bool(paper.script.known) and bool(set(parts) - {"recall", "decline"})
    sets = paper.sets(paper.script, report.seed) if asks else {}
    asked = {name: [(i.name, i.voice, i.question.answer) for i in s] for name, s in sets.items()}
    others = [
        script and [(q.id, q.answer) for q in script.exchanges] for script in (paper.new, probes)
    ]
    report.data["answers"] = {
        "identity": digest(asked, others, paper.split, paper.probe_items, [*paper.agent_voices]),
        "split": paper.split,
        "items": {name: len(items) for name, items in sets.items()},
    }
    if "ranking" in parts:
        _rank(subject, paper, sets, report)
    if "recall" in parts:
        _recall(subject, paper, report)
    if "decline" in parts:
        _decline(subject, paper, report)
    if sets and {"exam", "language"} & set(parts):
        _examine(subject, paper, sets, report, detect="language" in parts)


def _rank(subject: Subject, paper: Paper, sets: dict[str, list[Item]], report: Report) -> None:
    probes, seed = paper.probes or paper.script, report.seed
    work = [
        (name, [item for item in items if not item.question.pair], paper.script.known)
        for name, items in sets.items()
    ]
    if paper.new:
        fresh = paper.sets(paper.new, seed).items()
        work += [(f"{name}, new concepts", items, paper.new.known) for name, items in fresh]
    for engine in paper.engines[:1]:
        pairs = pair_items(probes, paper.split, engine, paper.probe_items, seed)
        work.append(("minimal pairs", pairs, probes.known))
    for name, items, known in work:
        topics = {item.question.topic for item in items}
        questions = [question for question in known if question.topic in topics]
        takes = {text: take.codes for text, take in paper.takes(questions).items()}
        measure_ranking(subject, name, items, questions, takes, report)

    ranking, _ = tables(report)
    for row in ("word order, within the pair", "negation, within the pair"):
        ranking.cell(row, ALL, absent="the script has no such minimal pairs")
    if not paper.new:
        ranking.cell("new concepts", ALL, absent="no script of new concepts was given")


def _recall(subject: Subject, paper: Paper, report: Report) -> None:
    script = paper.probes or paper.script
    title = "Recall of something said earlier, asked aloud (H4)"
    table = report.table("recall", title, "share", "the script has no facts to recall")
    if not (known := facts(script)) or not paper.engines:
        table.cell("any wait", "right")
        return
    questions = [asked for _, asked in known]
    judge = Judge(Script(tuple(questions)), paper.agent_voices)
    count = -(-paper.probe_items // len(RECALL_WAITS))
    for wait in RECALL_WAITS:
        name = f"recall after {wait:g} s"
        crowded = wait == max(RECALL_WAITS) and paper.script.known
        others = next(iter(paper.sets(paper.script, report.seed).values())) if crowded else []
        engine = paper.engines[0]
        items = recall_items(script, paper.split, engine, count, report.seed, wait, others)
        takes = paper.takes([*questions, *(i.earlier.question for i in items if i.earlier)])
        codes = {text: take.codes for text, take in takes.items()}
        measure_ranking(subject, name, items, questions, codes, report)
        outcomes, _ = sit_exam(subject.live, items, judge, seed=report.seed)
        for index, outcome in enumerate(outcomes):
            table.cell(name, "right").add(f"{index} {outcome.question}", outcome.right)
        report.details.setdefault("recall", []).extend({"set": name} | asdict(o) for o in outcomes)


def _decline(subject: Subject, paper: Paper, report: Report) -> None:
    absent = "the script holds out nothing to decline"
    table = report.table("decline", "Speech outside the script", "share", absent)
    judge, sets = Judge(paper.script, paper.agent_voices), paper.outside_sets(report.seed)
    if not sets:
        table.cell("any", "declined or quiet")
    for name, items in sets.items():
        outcomes, _ = sit_exam(subject.live, items, judge, seed=report.seed)
        for index, outcome in enumerate(outcomes):
            table.cell(name, "declined or quiet").add(f"{index} {outcome.question}", outcome.right)
            table.cell(name, "quiet").add(f"{index} {outcome.question}", outcome.gap is None)
        report.details.setdefault("decline", []).extend({"set": name} | asdict(o) for o in outcomes)


def _examine(
    subject: Subject, paper: Paper, sets: dict[str, list[Item]], report: Report, detect: bool
) -> None:
    model, seed = subject.live, report.seed
    judge = Judge(paper.script, paper.agent_voices, detects=detect)
    asked = {i.question.answer: i.question for items in sets.values() for i in items}
    takes = paper.takes(asked.values())
    references = [play_back(model.mimi, takes[answer].codes) for answer in asked]
    transcripts = judge.hear(references, [question.language for question in asked.values()])
    heard_as = dict(zip(asked, transcripts, strict=True))
    detected_as = dict(zip(asked, judge.detect(references), strict=True))

    scores: dict[str, dict[str, Any]] = {}
    for condition in paper.conditions:
        for name, items in sets.items():
            label = name if condition == "clean" else f"{name}, {condition}"
            outcomes, sounds = sit_exam(model, items, judge, condition, seed)
            ceiling = [judge.accepts(heard_as[i.question.answer], i.question) for i in items]
            scores[label] = _summary(outcomes) | {"judge_on_references": share(ceiling)["share"]}
            _tabulate(report, label, outcomes, ceiling)
            _tabulate_turns(report, label, condition, outcomes, takes)
            if detect:
                _tabulate_languages(report, label, items, outcomes, detected_as)
            for index, sound in sounds.items():
                o = outcomes[index]
                text = f"{label}. Asked: {o.asked} Right: {o.answer} Heard: {o.heard}"
                report.note_case("exam", Case(-index, text, partial(np.asarray, sound)))
            say(f"{label}: {scores[label]['right']['share']:.1%} right")

    unprompted = {"digital silence": unprompted_speech(model, None, seed)} | {
        f"room noise at {level:g} dB": unprompted_speech(model, level, seed + index)
        for index, level in enumerate(NOISE_LEVELS)
    }
    table = report.table("unprompted", "Speech in a minute in which nobody asks", "seconds")
    for name, seconds in unprompted.items():
        table.cell(name).add(name, seconds)
    report.headlines |= {
        "judge": {"model": judge.recogniser.name, "prompt": judge.prompt},
        "seconds_spoken_in_a_minute_of": unprompted,
        "sets": scores,
    }


def _summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    gaps = [outcome.gap for outcome in outcomes if outcome.gap is not None]
    stops = [outcome.stop for outcome in outcomes if outcome.stop is not None]
    topics = dict.fromkeys(outcome.topic for outcome in outcomes)
    return {
        "right": share([outcome.right for outcome in outcomes]),
        "early": sum(gap < 0 for gap in gaps),
        "silent": len(outcomes) - len(gaps),
        "declined": sum(outcome.declined for outcome in outcomes),
        "median_gap": median(gaps) if gaps else None,
        "median_stop": median(stops) if stops else None,
        "topics": {t: share([o.right for o in outcomes if o.topic == t]) for t in topics},
        "items": [asdict(outcome) for outcome in outcomes],
    }


def _tabulate(
    report: Report,
    name: str,
    outcomes: Sequence[Outcome],
    ceiling: Sequence[bool],
) -> None:
    exam = report.table("exam", "Asked aloud", "share", "it never replied")
    topics = report.table("exam by topic", "Right answers by topic", "share", detail=True)
    voices = report.table("exam by voice", "Right answers by voice", "share", detail=True)
    for index, outcome in enumerate(outcomes):
        key, gaps = f"{index} {outcome.question}", [] if outcome.gap is None else [outcome.gap]
        exam.cell(name, "right").add(key, outcome.right)
        exam.cell(name, "judge on references").add(key, ceiling[index])
        exam.cell(name, "early").add(key, bool(gaps) and gaps[0] < 0)
        exam.cell(name, "declined").add(key, outcome.declined)
        exam.cell(name, "mean gap", "seconds").add(key, gaps)
        topics.cell(outcome.topic, name).add(key, outcome.right)
        voices.cell(outcome.voice, name).add(key, outcome.right)
    report.details.setdefault("exam", []).extend({"set": name} | asdict(o) for o in outcomes)


def _tabulate_turns(
    report: Report,
    name: str,
    condition: Condition,
    outcomes: Sequence[Outcome],
    takes: dict[str, Answer],
) -> None:
    for index, outcome in enumerate(outcomes):
        key = f"{index} {outcome.question}"
        table = partial(report.table, "exam turns", "Pauses and overlaps", "share")
        if outcome.in_pause is not None:
            table().cell(name, "speaks in the pause").add(key, outcome.in_pause)
        if outcome.stop is not None:
            table().cell(name, "mean time to stop", "seconds").add(key, outcome.stop)
        if condition == "murmur":
            whole = outcome.length > takes[outcome.answer].length / RATE - CUT_SHORT
            table().cell(name, "gives the whole answer").add(key, outcome.right and whole)


def _tabulate_languages(
    report: Report,
    name: str,
    items: Sequence[Item],
    outcomes: Sequence[Outcome],
    detected_as: dict[str, str | None],
) -> None:
    table = report.table("language", "In the question's language", "share", "it never replied")
    for index, (item, outcome) in enumerate(zip(items, outcomes, strict=True)):
        key, wanted = f"{index} {outcome.question}", item.question.language
        row, matches = f"{name}, {wanted}", [outcome.language == wanted] if outcome.language else []
        table.cell(row, "replies").add(key, matches)
        table.cell(row, "judge on references").add(key, detected_as[outcome.answer] == wanted)
