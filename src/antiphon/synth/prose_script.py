"""Scripts as prose, in Markdown or plain text: each chapter is read aloud as a monologue."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from antiphon.errors import ScriptError
from antiphon.synth.script import Chapter, Script
from antiphon.tables import read_text
from antiphon.text.cleaning import MAX_WORDS, SENTENCE_END, clean, is_speakable
from antiphon.text.languages import language_of

MAX_SENTENCES = 200  # a longer chapter goes on as another monologue
_HEADINGS = r"^# +\S", r"^## +\S", r"(?i)^chapter +(\d+|[ivxlc]+)\b.{0,60}$"
_CREDIT = r"(?im)^[*-] +(licen[cs]e|text|author|illustrations?|translation|language|source):.*$"


def read_prose_script(path: Path, language: str = "") -> Script:
    cleaned: Counter[str] = Counter()
    chapters, skipped = [], []
    for number, (line, text) in enumerate(_chapters(read_text(path, ScriptError)), 1):
        text, credits = re.subn(_CREDIT, "", text)
        cleaned.update(["credits"] * bool(credits))
        sentences = list(filter(is_speakable, _sentences(text, cleaned)))
        if not sentences:
            skipped.append(f"{path}, line {line}: nothing to speak")
        spoken = language_of(" ".join(sentences), language)
        for part, start in enumerate(range(0, len(sentences), MAX_SENTENCES), 1):
            name = f"{path.stem}/{number}" + f".{part}" * (len(sentences) > MAX_SENTENCES)
            chapters.append(Chapter(name, spoken, tuple(sentences[start : start + MAX_SENTENCES])))
    return Script((), chapters=tuple(chapters), skipped=tuple(skipped), cleaned=dict(cleaned))


def _chapters(text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line. They begin at the highest kind of heading that recurs."""
    lines = text.split("\n")
    found = ([n for n, line in enumerate(lines) if re.match(kind, line)] for kind in _HEADINGS)
    starts = sorted({0, *next((places for places in found if len(places) > 1), [])})
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        if (chapter := "\n".join(lines[start:end])).strip():
            yield start + 1, chapter


def _sentences(chapter: str, cleaned: Counter[str]) -> Iterator[str]:
    # A heading, a list item or a paragraph ends a sentence. A mere line break does not.
    marked = re.sub(r"(?m)^#+(.*)$", r"\n\1\n", chapter)
    marked = re.sub(r"\n\s*\n|\n(?=[-*•] )", "\N{PILCROW SIGN}\n", marked)
    for paragraph in clean(marked, cleaned).split("\N{PILCROW SIGN}"):
        for sentence in SENTENCE_END.split(paragraph):
            words = sentence.split()
            while len(words) > MAX_WORDS:  # a voice loses its way in more: break at a comma
                commas = [n for n in range(10, MAX_WORDS) if words[n - 1][-1] in ",;:"]
                end = max(commas, default=MAX_WORDS)
                yield " ".join(words[:end])
                del words[:end]
            yield " ".join(words)
