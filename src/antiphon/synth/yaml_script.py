"""Scripts in YAML: templates that are filled from rows and lists of slot values."""

import math
import random
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from antiphon.conversation import LINK_SLOTS
from antiphon.errors import ScriptError
from antiphon.schema import Schema
from antiphon.synth.patterns import parse, realise
from antiphon.synth.script import Dialogue, Phrasing, Question, Script, Split
from antiphon.text.cleaning import is_speakable
from antiphon.text.keywords import content_words
from antiphon.text.languages import language_code

MAX_COMBINATIONS = 100_000  # for one entry
SLOT = re.compile(r"\{(\w+)\}")
Row = dict[str, str]


class Wordings(Schema):
    ask: list[str] = Field(min_length=1)
    dev: list[str] = []
    test: list[str] = []


class Exchange(Wordings):
    answer: str | list[str]  # a list: pieces that are voiced once, for every answer that has them
    keywords: str = ""


class Entry(Schema):
    rows: list[Row] = [{}]  # values that belong together
    slots: dict[str, list[str]] = {}  # values that combine freely, with each other and each row
    sample: int | None = Field(None, ge=1, le=MAX_COMBINATIONS)  # keep so many combinations
    weight: float = Field(1.0, gt=0, le=10_000)
    openers: bool = True
    wait: float = Field(0.0, ge=0, le=10)

    def combinations(self) -> Iterator[Row]:
        lists = [self.rows, *([{slot: v} for v in values] for slot, values in self.slots.items())]
        total = math.prod(map(len, lists))
        if not total:
            raise ValueError("`rows` or a slot has no values")
        if total > (2**62 if self.sample else MAX_COMBINATIONS):
            raise ValueError(f"its slots make {total:,} combinations; use fewer, or set `sample`")
        for number in sorted(
            random.Random(0).sample(range(total), min(self.sample or total, total))
        ):
            row: Row = {}
            for values in lists:
                number, index = divmod(number, len(values))
                row |= values[index]
            yield row


class Topic(Exchange, Entry):
    unknown: list[Row] = []  # near misses: asked in the same words, and declined


class Pair(Entry):
    """Nearly the same words, with different answers."""

    sides: list[Exchange] = Field(min_length=2, max_length=2)


class Fact(Entry):
    """The user tells something, and later asks for it."""

    tell: Exchange
    recall: Exchange
    between: int = Field(1, ge=0, le=50)  # at most so many other questions


class ScriptFile(Schema):
    language: str = "en"
    decline: str = "Sorry, I don't know that one."
    include: list[str] = Field([], max_length=100)  # YAML scripts beside this one
    phrases: Row = {}  # like slots, but they only save typing, and may hold slots
    openers: list[str] = []
    topics: dict[str, Topic] = {}
    pairs: dict[str, Pair] = {}
    facts: dict[str, Fact] = {}
    outside: list[str] | Wordings = []  # other things that people say, all declined
    outside_weight: float = Field(10.0, gt=0, le=10_000)


def read_yaml_script(path: Path) -> Script:
    file = ScriptFile.from_yaml(path, ScriptError)
    scripts = [_script(path, file)]
    for name in file.include:
        taken = any(question.id == "outside" for part in scripts for question in part.questions)
        scripts.append(_included(path.parent / name, taken))
    script = Script(
        tuple(question for part in scripts for question in part.questions),
        tuple(dialogue for part in scripts for dialogue in part.dialogues),
    )
    seen: dict[str, Question] = {}
    for question in script.exchanges:
        if (first := seen.setdefault(question.id, question)) is not question:
            raise ScriptError(
                f"{path}, '{question.topic}': '{question.example}' is there twice, answered "
                f"'{first.answer}' and '{question.answer}'; the first `ask` must tell rows apart"
            )
    return script


def _included(path: Path, renames_outside: bool) -> Script:
    file = ScriptFile.from_yaml(path, ScriptError)
    if file.include:
        raise ScriptError(f"{path}: an included script cannot include others")
    script = _script(path, file)

    def marked(question: Question) -> Question:
        name = question.id + f"/{path.stem}" * (renames_outside and question.id == "outside")
        return replace(question, id=name, file=path.name)

    return Script(
        tuple(map(marked, script.questions)),
        tuple(replace(d, exchanges=tuple(map(marked, d.exchanges))) for d in script.dialogues),
    )


def _script(path: Path, file: ScriptFile) -> Script:
    questions: list[Question] = []
    dialogues: list[Dialogue] = []

    @contextmanager
    def reading(place: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ScriptError(f"{path}, {place}: {error}") from error

    with reading("openers"):
        for opener in file.openers:
            _fill(opener, {})
    for name, topic in file.topics.items():
        with reading(f"topic '{name}'"):
            questions += [_question(file, name, topic, topic, r) for r in topic.combinations()]
            questions += [_question(file, name, topic, topic, r, True) for r in topic.unknown]
    for name, pair in file.pairs.items():
        with reading(f"pair '{name}'"):
            questions += [q for row in pair.combinations() for q in _sides(file, name, pair, row)]
    for name, fact in file.facts.items():
        with reading(f"fact '{name}'"):
            dialogues += [_fact(file, name, fact, row) for row in fact.combinations()]
    if file.outside:
        said = Wordings(ask=file.outside) if isinstance(file.outside, list) else file.outside
        outside = Topic(**dict(said), answer="", weight=file.outside_weight)
        with reading("outside"):
            questions.append(_question(file, "outside", outside, outside, {}, declined=True))
    return Script(tuple(questions), tuple(dialogues))


def _sides(file: ScriptFile, name: str, pair: Pair, row: Row) -> list[Question]:
    sides = [_question(file, name, pair, side, row) for side in pair.sides]
    if sides[0].answer == sides[1].answer or sides[0].example == sides[1].example:
        raise ValueError(f"its two sides must differ in question and in answer, for {row}")
    label = "/".join([name, *sides[0].slots.values()])
    return [
        replace(side, id=f"{label}/{index}", slots=side.slots | {"pair": label})
        for index, side in enumerate(sides)
    ]


def _fact(file: ScriptFile, name: str, fact: Fact, row: Row) -> Dialogue:
    tell, recall = (_question(file, name, fact, part, row) for part in (fact.tell, fact.recall))
    label = "/".join([name, *tell.slots.values()])
    tell = replace(tell, id=f"{label}/tell")
    recall = replace(
        recall,
        id=f"{label}/recall",
        phrasings=tuple(replace(p, id=f"{p.id}/recall") for p in recall.phrasings),
        concept=tell.concept,
        slots=recall.slots | {"refers_to": tell.id},
    )
    return Dialogue(label, (tell, recall), between=fact.between)


def _question(
    file: ScriptFile, name: str, entry: Entry, exchange: Exchange, row: Row, declined: bool = False
) -> Question:
    if reserved := set(LINK_SLOTS) & set(row):
        raise ValueError(f"a slot cannot be named '{reserved.pop()}'")

    def spelled(template: str) -> str:
        return SLOT.sub(
            lambda m: f"({file.phrases[m[1]]})" if m[1] in file.phrases else m[0], template
        )

    splits: dict[Split, list[str]] = {
        "train": exchange.ask,
        "dev": exchange.dev,
        "test": exchange.test,
    }
    templates = {split: [*map(spelled, written)] for split, written in splits.items()}
    phrasings = tuple(
        Phrasing(f"{name}/{split}{index}", _fill(template, row), split)
        for split, patterns in templates.items()
        for index, template in enumerate(patterns)
    )
    slots = {s: realise(_fill(value, {})) for s, value in row.items() if s != "answer"}
    asked = [slots[s] for s in slots if f"{{{s}}}" in templates["train"][0]]
    answer = file.decline
    keywords: tuple[str, ...] = ()
    pieces: tuple[str, ...] = ()
    if not declined:
        written = row.get("answer", exchange.answer)
        if isinstance(written, list):
            pieces = tuple(filter(is_speakable, (realise(_fill(spelled(p), row)) for p in written)))
        answer = (
            " ".join(pieces) if isinstance(written, list) else realise(_fill(spelled(written), row))
        )
        keywords = tuple(realise(_fill(spelled(exchange.keywords), row)).split())
        keywords = keywords or content_words(answer, [realise(phrasings[0].pattern)])
    if not is_speakable(answer):
        raise ValueError("an answer has nothing to speak")
    return Question(
        id="/".join([name, *asked]),
        topic=name,
        language=language_code(file.language),
        phrasings=phrasings,
        answer=answer,
        keywords=keywords,
        concept=" ".join(filter(None, asked)) or name,
        slots=slots,
        weight=entry.weight,
        declined=declined,
        openers=tuple(file.openers) if entry.openers else (),
        pieces=pieces,
        wait=entry.wait,
    )


def _fill(template: str, row: Row) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in row:
            raise ValueError(f"the row {row} has no value for {match[0]}")
        return f"({row[match[1]]})"

    pattern = unicodedata.normalize("NFC", SLOT.sub(value, template))
    try:
        parse(pattern)
    except ValueError as error:
        raise ValueError(f"{error} in '{template}'") from error
    return pattern
