"""The exam of a taught model, and what to add to its script."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from antiphon.bench.exam import Outcome, sit_exam, synthetic_items
from antiphon.bench.judge import Judge
from antiphon.bench.report import Case, Report
from antiphon.bench.staging import Item
from antiphon.bench.subject import Subject
from antiphon.synth.answers import play_back, voice_answers
from antiphon.synth.script import Script
from antiphon.workers import cores


def _papers(script: Script, count: int, seed: int) -> dict[str, list[Item]]:
    """All in voices that training never hears."""
    taught = Script(
        tuple(
            replace(q, phrasings=tuple(replace(p, split="test") for p in q.phrasings_for("train")))
            for q in script.known
        )
    )
    sets = {
        "wording that was held out": (script, True, count),
        "wording that was taught": (taught, True, -(-count // 2)),
        "outside the script": (script, False, -(-count // 2)),
    }
    english = all(question.language == "en" for question in script.questions)
    engines = ("kokoro", "piper") if english else ("kokoro",)
    return {
        name: [
            item
            for number, engine in enumerate(engines)
            for item in synthetic_items(
                source, "test", engine, -(-size // len(engines)), seed + number, known, cores()
            )
        ]
        for name, (source, known, size) in sets.items()
        if any(q.has("test") and q.declined != known for q in source.questions)
    }


def mark(subject: Subject, script: Script, voices: Sequence[str], count: int, seed: int) -> Report:
    report, judge = subject.report(seed), Judge(script, voices)
    table = report.table("exam", "Asked aloud in new voices", "share")
    papers = _papers(script, count, seed)
    languages = {i.question.answer: i.question.language for items in papers.values() for i in items}
    takes = voice_answers(script, cores(), voices, subject.takes)
    sounds = [play_back(subject.live.mimi, takes[answer].codes) for answer in languages]
    references = dict(zip(languages, judge.hear(sounds, [*languages.values()]), strict=True))
    advice: list[str] = []
    for name, items in papers.items():
        outcomes, mistakes = sit_exam(subject.live, items, judge, seed=seed)
        for index, (item, outcome) in enumerate(zip(items, outcomes, strict=True)):
            audible = judge.accepts(references[outcome.answer], item.question)
            marks = {
                "right": outcome.right,
                "wrong answer": not (outcome.right or outcome.declined or outcome.gap is None),
                "declined": outcome.declined,
                "judge on references": audible,
            }
            for column, value in marks.items():
                table.cell(name, column).add(f"{index} {outcome.question}", value)
            if not outcome.right:
                advice.append(advise(outcome, script, judge, audible))
            if index in mistakes:
                sound = partial(np.asarray, mistakes[index])
                report.note_case(name, Case(marks["wrong answer"], advice[-1], sound))
        report.details.setdefault("exam", []).extend({"set": name} | asdict(o) for o in outcomes)
    report.details["advice"] = [{"advice": line} for line in dict.fromkeys(advice)]
    return report


def advise(outcome: Outcome, script: Script, judge: Judge, audible: bool) -> str:
    asked = f'"{outcome.asked}"'
    given = [
        q for q in script.known if q.answer != outcome.answer and judge.accepts(outcome.heard, q)
    ]
    if not outcome.known:
        return f'{asked} is outside the script, but got "{outcome.heard}". Give it an answer.'
    if outcome.gap is None or outcome.declined:
        return f"{asked} got no answer. Add this wording, and others like it."
    if outcome.gap < 0:
        return f"{asked} was answered before it ended. Add wordings that go on as this one does."
    if given:
        return (
            f'{asked} was taken for "{given[0].example}". '
            "Add wordings of both, with the words that tell them apart."
        )
    if not audible:
        return f'Whisper cannot make out "{outcome.answer}". Reword it, or give it `keywords`.'
    return f'{asked} got an unclear reply, "{outcome.heard}". Allow more --minutes.'
