"""What a script says, whatever file it came from."""

import random
from dataclasses import dataclass, field
from typing import Literal

from antiphon.files import seed_of
from antiphon.synth.patterns import realise

Split = Literal["train", "dev", "test"]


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

    @property
    def example(self) -> str:
        """The plainest way to ask."""
        return _capitalised(realise(self.phrasings[0].pattern))

    def has(self, split: Split) -> bool:
        return any(phrasing.split == split for phrasing in self.phrasings)

    def wording(self, split: Split, seed: int) -> tuple[Phrasing, str]:
        """One way to ask. Adding a template changes the result for few seeds, so clips last."""
        candidates = [phrasing for phrasing in self.phrasings if phrasing.split == split]
        phrasing = min(candidates, key=lambda phrasing: seed_of(seed, phrasing.pattern))
        chance = random.Random(seed)
        text = realise(phrasing.pattern, chance)
        if self.openers and split == "train" and chance.random() < 0.25:
            text = f"{realise(chance.choice(self.openers), chance)} {text}"
        return phrasing, _capitalised(text)


@dataclass(frozen=True)
class Script:
    questions: tuple[Question, ...]

    @property
    def known(self) -> list[Question]:
        return [question for question in self.questions if not question.declined]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
