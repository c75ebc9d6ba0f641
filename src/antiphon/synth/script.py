"""What a script says, whatever file it came from."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from antiphon.conversation import Turn
from antiphon.files import seed_of
from antiphon.synth.patterns import realise

Split = Literal["train", "dev", "test"]
MAX_QUESTION_WORDS = 300


@dataclass(frozen=True)
class Phrasing:
    id: str  # names the template, which all questions of a topic share
    pattern: str
    split: Split = "train"


@dataclass(frozen=True)
class Question:
    id: str
    topic: str
    language: str
    phrasings: tuple[Phrasing, ...]
    answer: str
    keywords: tuple[str, ...] = ()
    concept: str = ""
    slots: dict[str, str] = field(default_factory=dict)
    weight: float = 1.0  # how often it is asked, against the others
    declined: bool = False  # outside the script: the answer is the refusal
    openers: tuple[str, ...] = ()  # patterns that may come first, such as "Hey,"
    recording: Path | None = None  # of the answer, in place of the agent's voice
    pieces: tuple[str, ...] = ()  # of the answer, if they are voiced apart and joined
    wait: float = 0.0  # seconds of extra patience, where the user may go on
    file: str = ""  # the included script that it came from

    @property
    def pair(self) -> str:
        """The minimal pair of which it is one side, if any."""
        return self.slots.get("pair", "")

    @property
    def example(self) -> str:
        """The plainest way to ask."""
        return _capitalised(realise(self.phrasings[0].pattern))

    def has(self, split: Split) -> bool:
        return bool(self.phrasings_for(split))

    def phrasings_for(self, split: Split) -> list[Phrasing]:
        return [phrasing for phrasing in self.phrasings if phrasing.split == split]

    def wording(self, split: Split, seed: int) -> tuple[Phrasing, str]:
        """One way to ask. Adding a template changes the result for few seeds, so clips last."""
        phrasing = min(self.phrasings_for(split), key=lambda p: seed_of(seed, p.pattern))
        return phrasing, self.worded(phrasing, seed)

    def worded(self, phrasing: Phrasing, seed: int) -> str:
        chance = random.Random(seed)
        text = realise(phrasing.pattern, chance)
        if self.openers and phrasing.split == "train" and chance.random() < 0.25:
            text = f"{realise(chance.choice(self.openers), chance)} {text}"
        return _capitalised(text)

    def turn(self, phrasing: Phrasing, text: str) -> Turn:
        """Its labels, not yet placed in time."""
        return Turn("question", 0, 0, text, (), self.id, phrasing.id, self.concept, self.slots)


@dataclass(frozen=True)
class Dialogue:
    """Questions that make sense only in this order."""

    id: str
    exchanges: tuple[Question, ...]
    opening: str = ""  # what the agent says before the user has spoken
    between: int = 0  # at most so many unrelated questions may follow the first

    @property
    def language(self) -> str:
        return self.exchanges[0].language

    @property
    def text(self) -> str:
        return " ".join(f"{question.example} {question.answer}" for question in self.exchanges)


@dataclass(frozen=True)
class Chapter:
    id: str
    language: str
    sentences: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@dataclass(frozen=True)
class Script:
    questions: tuple[Question, ...]  # each can be asked at any moment
    dialogues: tuple[Dialogue, ...] = ()
    chapters: tuple[Chapter, ...] = ()
    skipped: tuple[str, ...] = ()  # lines that could not be used, each with its cause
    cleaned: dict[str, int] = field(default_factory=dict)  # texts that lost something, by kind

    @property
    def exchanges(self) -> list[Question]:
        """Every question, alone or in a dialogue."""
        return [*self.questions, *(q for dialogue in self.dialogues for q in dialogue.exchanges)]

    @property
    def known(self) -> list[Question]:
        return [question for question in self.questions if not question.declined]

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(question.language for question in self.exchanges))

    def only(self, wanted: Callable[[Question], bool]) -> Script:
        dialogues = tuple(d for d in self.dialogues if all(map(wanted, d.exchanges)))
        return Script(tuple(filter(wanted, self.questions)), dialogues)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
