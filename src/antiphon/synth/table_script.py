"""Scripts as a table of questions and answers."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from antiphon.audio import AUDIO_SUFFIXES, RATE, read_mono
from antiphon.errors import AudioError, ScriptError
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.patterns import escape
from antiphon.synth.script import MAX_QUESTION_WORDS, Phrasing, Question, Script, Split
from antiphon.tables import read_table
from antiphon.text.cleaning import cap, clean, is_speakable
from antiphon.text.keywords import content_words
from antiphon.text.languages import language_of
from antiphon.text.words import plain

_REQUIRED = {"question": ("q", "prompt"), "answer": ("a", "reply", "response")}
_OPTIONAL = {
    "topic": ("category",),
    "language": ("lang", "locale"),
    "keyword": ("key word",),
    "split": (),
    "transcript": ("answer text",),  # of an answer that is a recording
}
_FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)")
MAX_RECORDING_SECONDS, WHISPER_SECONDS = 120, 30


@dataclass(frozen=True)
class _Row:
    line: int
    question: str
    answer: str  # empty for a recording without a transcript
    recording: Path | None
    name: str  # the same for rows that share an answer
    language: str
    topic: str
    keywords: str
    split: Split


def read_table_script(path: Path, language: str = "") -> Script:
    cleaned: Counter[str] = Counter()
    skipped: dict[int, str] = {}
    asked: dict[tuple[str, str], _Row] = {}
    groups: dict[tuple[str, str], list[_Row]] = defaultdict(list)
    for line, cells, problem in read_table(path, _REQUIRED, _OPTIONAL, ScriptError):
        try:
            if problem:
                raise ValueError(problem)
            row = _read_row(
                path, line, cells | {"language": cells["language"] or language}, cleaned
            )
        except ValueError as error:
            skipped[line] = str(error)
            continue
        first = asked.setdefault((row.language, plain(row.question)), row)
        if first.name != row.name:
            raise ScriptError(
                f"{path}, lines {first.line} and {line}: '{row.question}' has two answers, "
                f"'{first.answer or first.name}' and '{row.answer or row.name}'; keep one"
            )
        if first is row:
            groups[row.language, row.name].append(row)
        else:
            skipped[line] = f"repeats line {first.line}"

    questions = []
    for rows in groups.values():
        try:
            questions.append(_question(rows))
        except AudioError as error:
            skipped |= {row.line: str(error) for row in rows}
    reasons = tuple(f"{path}, line {line}: {why}" for line, why in sorted(skipped.items()))
    return Script(tuple(questions), skipped=reasons, cleaned=dict(cleaned))


def _read_row(path: Path, line: int, cells: dict[str, str], cleaned: Counter[str]) -> _Row:
    if failed := next(filter(_FORMULA_ERROR.fullmatch, cells.values()), None):
        raise ValueError(f"a formula failed with {failed}")
    written, recording = cells["answer"].replace("\\", "/"), None
    if written.lower().endswith(AUDIO_SUFFIXES):
        if os.path.isfile(path.parent / written):  # noqa: PTH113 (a sentence may be too long a name)
            recording = (path.parent / written).resolve()
        elif len(written.split()) <= 3 or "/" in written:  # or else a sentence about a file
            raise ValueError(f"{path.parent / written}: no such recording")
    question = clean(cells["question"], cleaned)
    if recording:
        answer = clean(cells["transcript"], cleaned)
    else:
        answer = cap(clean(cells["answer"], cleaned), cleaned)
    if not is_speakable(question) or not (recording or is_speakable(answer)):
        raise ValueError(f"no {'answer' if is_speakable(question) else 'question'} to speak")
    if len(question.split()) > MAX_QUESTION_WORDS:
        raise ValueError(f"the question has more than {MAX_QUESTION_WORDS} words")
    splits: dict[str, Split] = {name: name for name in get_args(Split)} | {"": "train"}
    if cells["split"].casefold() not in splits:
        raise ValueError(f"the split is '{cells['split']}', not train, dev or test")
    return _Row(
        line,
        question,
        answer,
        recording,
        name=Path(written).as_posix() if recording else plain(answer),
        language=language_of(f"{question} {answer}", cells["language"]),
        topic=cells["topic"].casefold(),
        keywords=cells["keyword"],
        split=splits[cells["split"].casefold()],
    )


def _question(rows: list[_Row]) -> Question:
    """Rows that share an answer are phrasings of one question. Any of them may give a detail."""
    first = rows[0]
    answer, topic, keywords = (
        next(filter(None, (getattr(row, detail) for row in rows)), "")
        for detail in ("answer", "topic", "keywords")
    )
    if first.recording:
        answer = _words_recorded(replace(first, answer=answer), first.recording)
    stated = tuple(re.findall(r"[^\s,;|]+", keywords))
    return Question(
        id=f"{first.language}/{first.name}",
        topic=topic or "general",
        language=first.language,
        phrasings=tuple(Phrasing(plain(r.question), escape(r.question), r.split) for r in rows),
        answer=answer,
        keywords=stated or content_words(answer, [row.question for row in rows]),
        concept=first.name,
        weight=max(sum(row.split == "train" for row in rows), 1),
        recording=first.recording,
    )


def _words_recorded(row: _Row, recording: Path) -> str:
    samples = read_mono(recording)
    if len(samples) > MAX_RECORDING_SECONDS * RATE:
        raise AudioError(f"{recording}: longer than {MAX_RECORDING_SECONDS} s")
    if row.answer:
        return row.answer
    if len(samples) <= WHISPER_SECONDS * RATE:
        (heard,) = Recogniser(language=row.language).transcribe([samples])
        if is_speakable(heard):
            return clean(heard, Counter())
    raise AudioError(f"{recording}: Whisper cannot give its words; add a `transcript` column")
