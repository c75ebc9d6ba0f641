"""Phrasing patterns: `(a|b)` is a choice, `[a]` is optional, and a backslash escapes either."""

import itertools
import random
import re
from collections.abc import Iterator
from functools import lru_cache

from antiphon.text.words import words_of

MAX_NESTING = 16

Sequence = tuple["str | Choice", ...]
Choice = tuple[Sequence, ...]
_CLOSERS = {"(": ")", "[": "]"}


def escape(text: str) -> str:
    """A pattern that stands for exactly this text."""
    return re.sub(r"([()\[\]|\\])", r"\\\1", text)


@lru_cache(maxsize=4096)
def parse(pattern: str) -> Choice:
    """Raises ValueError for unbalanced brackets."""
    return _parse_choice(iter(re.findall(r"\\.|[()\[\]|]|[^()\[\]|\\]+", pattern)), None, 0)


def _parse_choice(tokens: Iterator[str], closer: str | None, depth: int) -> Choice:
    if depth > MAX_NESTING:
        raise ValueError(f"brackets nest more than {MAX_NESTING} deep")
    options: list[list[str | Choice]] = [[]]
    for token in tokens:
        if token == closer:
            break
        if token in _CLOSERS:
            inner = _parse_choice(tokens, _CLOSERS[token], depth + 1)
            options[-1].append(((), (inner,)) if token == "[" else inner)
        elif token in _CLOSERS.values():
            raise ValueError(f"'{token}' closes nothing")
        elif token == "|":
            options.append([])
        else:
            options[-1].append(token.removeprefix("\\"))
    else:
        if closer:
            raise ValueError(f"'{closer}' is missing")
    return tuple(tuple(option) for option in options)


def realise(pattern: str, chance: random.Random | None = None) -> str:
    """One wording. Without `chance`: every first choice, and nothing optional."""

    def walk(choice: Choice) -> str:
        option = chance.choice(choice) if chance else choice[0]
        return "".join(part if isinstance(part, str) else walk(part) for part in option)

    return _tidy(walk(parse(pattern)))


def wordings(pattern: str) -> Iterator[str]:
    """Every wording."""

    def walk(choice: Choice) -> Iterator[str]:
        for option in choice:
            parts = [[part] if isinstance(part, str) else walk(part) for part in option]
            yield from map("".join, itertools.product(*parts))

    return map(_tidy, walk(parse(pattern)))


def spellings(pattern: str) -> list[str]:
    """Its words as they are written, for a voice to read."""
    pieces = re.split(r"[\s()\[\]|\\,.?!।]+", pattern)
    return [piece for piece in pieces if piece[:1] != "'" and words_of(piece)]


@lru_cache(maxsize=8192)
def expression(pattern: str) -> re.Pattern[str]:
    """It matches the end of a text that is some wording's `words_of`, joined without spaces."""

    def walk(choice: Choice) -> str:
        options = (
            "".join("".join(words_of(p)) if isinstance(p, str) else walk(p) for p in option)
            for option in choice
        )
        return f"(?:{'|'.join(options)})"

    return re.compile(walk(parse(pattern)) + "$")


def _tidy(text: str) -> str:
    return re.sub(r" (?=[,.?!])", "", " ".join(text.split()))
