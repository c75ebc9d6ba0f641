"""Training data. Every row is a function of seed, step and index, so the step is the position."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple, Protocol

from antiphon.conversation import Conversation, Turn
from antiphon.files import seed_of
from antiphon.synth.answers import Answer
from antiphon.synth.script import Script
from antiphon.training.recipe import Recipe, Stage


class Row(NamedTuple):
    conversation: Conversation
    continues: bool  # it follows the row before it in its lane, and keeps that row's state


# From a lane and a position in it to a row. Each row of a batch reads a lane of its own.
Reader = Callable[[int, int], Row]


class Source(Protocol):
    codec: str
    identity: str  # changes when the data does
    summary: str  # for people
    script: Script | None
    answers: dict[str, Answer]  # the takes that its script's answers have
    ear_features: bool
    units: int  # how many kinds of speech unit it stores

    def reader(self, frames: int, lanes: int, seed: int) -> Reader: ...

    def validation(self, frames: int, rows: int) -> list[Conversation]:
        """Held-out rows: at most this many in each language."""

    def turns(self) -> Iterable[Turn]:
        """The user's: enough to show every question, slot value and word that training meets."""


class Mixture:
    """One stage's batches. Each source's share is met as exactly as whole rows allow."""

    def __init__(self, sources: dict[str, Source], recipe: Recipe, stage: Stage) -> None:
        self.stage = stage
        self.weights = {name: Fraction(str(w)) for name, w in recipe.weights(stage).items()}
        self.sources = {name: sources[name] for name in self.weights}
        self._lanes = {name: max(n, 1) for name, n in self._drawn(stage.batch_rows).items()}
        self._readers = {
            name: source.reader(
                stage.frames, self._lanes[name], seed_of(recipe.seed, stage.name, name)
            )
            for name, source in self.sources.items()
        }

    def _drawn(self, rows: int) -> dict[str, int]:
        """How many of the first rows come from each source. No count ever falls."""
        counts, weight_left = {}, sum(self.weights.values())
        for name, weight in self.weights.items():
            counts[name] = int(rows * weight / weight_left + Fraction(1, 2))
            rows, weight_left = rows - counts[name], weight_left - weight
        return counts

    def _draws(self, step: int) -> list[tuple[str, int]]:
        """For each row of the batch, its source and how many rows that source gave before it."""
        before, after = (self._drawn(n * self.stage.batch_rows) for n in (step, step + 1))
        return [(name, n) for name in before for n in range(before[name], after[name])]

    def draw(self, step: int, indexes: range) -> list[Row]:
        draws, rows = self._draws(step), []
        earlier = self._draws(step - 1) if 0 < step < self.stage.stateful_until else None
        for index in indexes:
            name, count = draws[index]
            position, lane = divmod(count, self._lanes[name])
            row = self._readers[name](lane, position)
            same_lane = earlier is not None and earlier[index] == (name, count - self._lanes[name])
            rows.append(Row(row.conversation, row.continues and same_lane))
        return rows

    def validation(self) -> dict[str, list[Conversation]]:
        """By source and language."""
        sets = defaultdict(list)
        for name, source in self.sources.items():
            conversations = source.validation(self.stage.frames, self.stage.validation_rows)
            usual = max((c.language for c in conversations), key=bool)  # for rows without speech
            for conversation in conversations:
                sets[f"{name}/{conversation.language or usual}".rstrip("/")].append(conversation)
        return sets
