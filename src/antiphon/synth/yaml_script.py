"""Scripts in YAML: topics whose templates are filled from rows of slot values."""

import re
from pathlib import Path

from pydantic import Field

from antiphon.errors import ScriptError
from antiphon.schema import Schema
from antiphon.synth.patterns import parse, realise
from antiphon.synth.script import Phrasing, Question, Script, Split

Row = dict[str, str]


class Topic(Schema):
    ask: list[str] = Field(min_length=1)
    dev: list[str] = []
    test: list[str] = []
    answer: str
    keywords: str = ""
    rows: list[Row] = [{}]
    unknown: list[Row] = []  # near misses: asked in the same words, and declined
    weight: float = Field(1.0, gt=0)
    openers: bool = True


class ScriptFile(Schema):
    language: str = "en"
    decline: str = "Sorry, I don't know that one."
    openers: list[str] = []
    topics: dict[str, Topic] = Field(min_length=1)
    outside: list[str] = []  # other things that people say, all declined
    outside_weight: float = Field(10.0, gt=0)


def read_yaml_script(path: Path) -> Script:
    file = ScriptFile.from_yaml(path, ScriptError)
    questions: list[Question] = []
    for name, topic in file.topics.items():
        try:
            questions += [_question(file, name, topic, row) for row in topic.rows]
            questions += [_question(file, name, topic, row, declined=True) for row in topic.unknown]
        except ValueError as error:
            raise ScriptError(f"{path}, topic '{name}': {error}") from error
    if file.outside:
        outside = Topic(ask=file.outside, answer="", weight=file.outside_weight)
        try:
            questions.append(_question(file, "outside", outside, {}, declined=True))
        except ValueError as error:
            raise ScriptError(f"{path}, outside: {error}") from error
    return Script(tuple(questions))


def _question(
    file: ScriptFile, name: str, topic: Topic, row: Row, declined: bool = False
) -> Question:
    templates: dict[Split, list[str]] = {"train": topic.ask, "dev": topic.dev, "test": topic.test}
    phrasings = tuple(
        Phrasing(f"{name}/{split}{index}", _fill(template, row), split)
        for split, patterns in templates.items()
        for index, template in enumerate(patterns)
    )
    slots = {slot: realise(value) for slot, value in row.items() if slot != "answer"}
    asked = [slots[slot] for slot in slots if f"{{{slot}}}" in topic.ask[0]]
    return Question(
        id="/".join([name, *asked]),
        topic=name,
        language=file.language,
        phrasings=phrasings,
        answer=file.decline if declined else realise(_fill(row.get("answer", topic.answer), row)),
        keywords=() if declined else tuple(realise(_fill(topic.keywords, row)).split()),
        concept=" ".join(asked) or name,
        slots=slots,
        weight=topic.weight,
        declined=declined,
        openers=tuple(file.openers) if topic.openers else (),
    )


def _fill(template: str, row: Row) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in row:
            raise ValueError(f"the row {row} has no value for {match[0]}")
        return f"({row[match[1]]})"

    pattern = re.sub(r"\{(\w+)\}", value, template)
    try:
        parse(pattern)
    except ValueError as error:
        raise ValueError(f"{error} in '{template}'") from error
    return pattern
