"""The planner: places utterances on two channels, timed in samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Generic, TypeVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from antiphon.audio import FRAME, RATE
from antiphon.conversation import Role, Turn
from antiphon.schema import Schema

Source = TypeVar("Source")

# A distribution of seconds, as its values at evenly spaced quantiles from least to greatest.
Quantiles = Annotated[list[float], Field(min_length=1)]
MIN_BEFORE_INTERRUPTION = 0.4  # seconds that the agent speaks before it can be interrupted


class Timing(Schema):
    first_wait: Quantiles = [0.0, 0.2, 0.6, 1.2, 3.0]
    answer_gap: Quantiles = [0.16, 0.2, 0.24]
    # Refusals come later, as people's do, so that a hesitation is not taken for a whole question.
    decline_gap: Quantiles = [0.56, 0.64]
    question_gap: Quantiles = [0.1, 0.5, 0.9, 1.4, 3.0]
    interruptions: float = Field(0.0, ge=0, le=1)  # share of the user's turns
    yield_time: Quantiles = [0.27]
    echo_delay: Quantiles = [0.04, 0.15, 0.4]


def draw(seconds: list[float], random: Generator) -> int:
    """In samples."""
    quantile = random.random() * (len(seconds) - 1)
    return round(float(np.interp(quantile, range(len(seconds)), seconds)) * RATE)


@dataclass(frozen=True)
class Utterance(Generic[Source]):
    source: Source  # whatever the renderer needs
    role: Role
    length: int  # samples, from the first word's start to the last word's end
    turn: Turn  # labels and words, timed from the utterance's start
    phase: int | None = None  # if already encoded: how far into a frame it must start
    declines: bool = False


@dataclass(frozen=True)
class Placement(Generic[Source]):
    utterance: Utterance[Source]
    start: int
    end: int  # earlier than the utterance's own end if the speaker yields
    interrupts: bool = False

    @property
    def cut_short(self) -> bool:
        return self.end < self.start + self.utterance.length

    @property
    def turn(self) -> Turn:
        turn = replace(self.utterance.turn, start=0, end=self.utterance.length / RATE)
        turn = turn.moved(self.start / RATE).until(self.end / RATE)
        return replace(turn, kind="interruption") if self.interrupts else turn


def place(utterance: Utterance[Source], start: int, earliest: int = 0) -> Placement[Source]:
    """At `start`, or as near as the utterance's phase allows, and not before `earliest`."""
    start = max(start, earliest)
    if utterance.phase is not None:
        start = round((start - utterance.phase) / FRAME) * FRAME + utterance.phase
        start += FRAME * (start < earliest)
    return Placement(utterance, start, start + utterance.length)


def plan(
    utterances: Iterable[Utterance[Source]], timing: Timing, random: Generator
) -> Iterator[Placement[Source]]:
    """Placements in the order given. The input may be endless."""
    last: Placement[Source] | None = None
    for utterance in utterances:
        if last is None:
            last = place(utterance, draw(timing.first_wait, random))
            continue
        if utterance.role == "agent":
            gap = timing.decline_gap if utterance.declines else timing.answer_gap
            following = place(utterance, last.end + draw(gap, random))
        else:
            following = place(utterance, last.end + draw(timing.question_gap, random))
            yield_time = draw(timing.yield_time, random)
            earliest = last.start + round(MIN_BEFORE_INTERRUPTION * RATE)
            latest = last.end - yield_time - FRAME
            if random.random() < timing.interruptions and earliest < latest:
                moment = int(random.integers(earliest, latest))
                following = replace(place(utterance, moment), interrupts=True)
                last = replace(last, end=following.start + yield_time)
        yield last
        last = following
    if last is not None:
        yield last
