"""The planner: places utterances on two channels, timed in samples."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import AfterValidator, Field

from antiphon.audio import FRAME, RATE
from antiphon.conversation import Role, Turn
from antiphon.schema import Schema

# A distribution of seconds, as its values at evenly spaced quantiles from least to greatest.
Quantiles = Annotated[
    list[Annotated[float, Field(ge=-10, le=600)]], Field(min_length=1), AfterValidator(sorted)
]
Lengths = Annotated[
    list[Annotated[float, Field(ge=0, le=600)]], Field(min_length=1), AfterValidator(sorted)
]
SIBA_GAPS = [-0.45, -0.15, 0.0, 0.16, 0.3, 0.45, 0.62, 0.85, 1.5]
MIN_BEFORE_INTERRUPTION = 0.4  # seconds that the agent speaks before it can be interrupted
BREATH = RATE // 10  # the least silence between two utterances of one speaker
BACKCHANNEL_MARGIN = RATE // 2  # from the start of the other's turn, and from one's own


class Timing(Schema):
    """By default, for quick questions and answers."""

    first_wait: Lengths = [0.0, 0.2, 0.6, 1.2, 3.0]
    answer_gap: Quantiles = [0.16, 0.2, 0.24]
    # Refusals come later, as people's do, so that a hesitation is not taken for a whole question.
    decline_gap: Quantiles = [0.56, 0.64]
    # A model that has never seen a late answer stays silent for good once it has hesitated.
    late_share: float = Field(0.0, ge=0, le=1)  # of answers
    late_gap: Lengths = [1.6]
    question_gap: Quantiles = [0.1, 0.5, 0.9, 1.4, 3.0]
    sentence_gap: Lengths = [0.25, 0.4, 0.55, 0.9]  # when the same speaker goes on
    interruptions: float = Field(0.0, ge=0, le=1)  # share of the user's turns
    yield_time: Lengths = [0.27]
    pauses: float = Field(0.0, ge=0, le=1)  # share of the user's turns with one in mid-sentence
    pause_length: Lengths = [0.35, 0.5, 0.7, 1.0, 1.6]
    backchannels: float = Field(0.0, ge=0, le=60)  # for each minute that the other speaks
    echo_delay: Lengths = [0.04, 0.15, 0.4]


class SibaTiming(Timing):
    """A median gap of 0.3 s, a quarter of changes overlapping, barge-ins and backchannels."""

    first_wait: Lengths = [0.1, 0.4, 1.2]
    answer_gap: Quantiles = SIBA_GAPS
    decline_gap: Quantiles = SIBA_GAPS
    question_gap: Quantiles = SIBA_GAPS
    interruptions: float = Field(0.15, ge=0, le=1)
    pauses: float = Field(0.2, ge=0, le=1)
    backchannels: float = Field(4.0, ge=0, le=60)


def draw(seconds: list[float], random: Generator) -> int:
    """In samples."""
    quantile = random.random() * (len(seconds) - 1)
    return round(float(np.interp(quantile, range(len(seconds)), seconds)) * RATE)


@dataclass(frozen=True)
class Utterance[Source]:
    source: Source  # whatever the renderer needs
    role: Role
    length: int  # samples, from the first word's start to the last word's end
    turn: Turn  # labels and words, timed from the utterance's start
    phase: int | None = None  # if already encoded: how far into a frame it must start
    declines: bool = False
    wait: int = 0  # samples added to the gap before an answer
    offset: int = 0  # where in the source it begins

    def split(self, word: int) -> tuple[Utterance[Source], Utterance[Source]]:
        """Before this word, and from it on. Only the second part completes the question."""
        before, after = self.turn.words[:word], self.turn.words[word:]
        at = round((before[-1].end + after[0].start) / 2 * RATE)
        opening = Turn("speech", 0, 0).saying(before)
        rest = self.turn.saying(after).moved(-at / RATE)
        return (
            replace(self, length=at, turn=opening),
            replace(self, length=self.length - at, turn=rest, offset=self.offset + at),
        )


@dataclass(frozen=True)
class Placement[Source]:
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


def place[Source](utterance: Utterance[Source], start: int, earliest: int = 0) -> Placement[Source]:
    """At `start`, or as near as the utterance's phase allows, and not before `earliest`."""
    start = max(start, earliest)
    if utterance.phase is not None:
        start = round((start - utterance.phase) / FRAME) * FRAME + utterance.phase
        start += FRAME * (start < earliest)
    return Placement(utterance, start, start + utterance.length)


def plan[Source](
    utterances: Iterable[Utterance[Source]], timing: Timing, random: Generator
) -> Iterator[Placement[Source]]:
    """Placements in the order given. The input may be endless."""
    last: Placement[Source] | None = None
    other_free = 0  # when the side that is not speaking may speak again
    for utterance, resumes in _with_pauses(utterances, timing, random):
        if last is None:
            last = place(utterance, draw(timing.first_wait, random))
            continue
        if utterance.role == last.utterance.role:
            gap = draw(timing.pause_length if resumes else timing.sentence_gap, random)
            following = place(utterance, last.end + gap, last.end)
        else:
            last, following = _change_turn(last, utterance, other_free, timing, random)
            other_free = last.end + BREATH
        yield last
        last = following
    if last is not None:
        yield last


def _with_pauses[Source](
    utterances: Iterable[Utterance[Source]], timing: Timing, random: Generator
) -> Iterator[tuple[Utterance[Source], bool]]:
    """Each with whether it resumes a sentence. A pause needs word times to fall between."""
    for utterance in utterances:
        words = utterance.turn.words if utterance.role == "user" else ()
        inside = [i for i in range(1, len(words)) if words[i - 1].text[-1] not in ".?!।"]
        if inside and random.random() < timing.pauses:
            yield from zip(utterance.split(int(random.choice(inside))), (False, True), strict=True)
        else:
            yield utterance, False


def _change_turn[Source](
    last: Placement[Source],
    utterance: Utterance[Source],
    free: int,
    timing: Timing,
    random: Generator,
) -> tuple[Placement[Source], Placement[Source]]:
    """The last turn, cut short if it yields, and the next."""
    # However eager the start, half of each turn is heard alone.
    earliest = max(free, last.end - min(last.end - last.start, utterance.length) // 2)
    if utterance.role == "agent":
        gap = timing.decline_gap if utterance.declines else timing.answer_gap
        if timing.late_share and random.random() < timing.late_share:
            gap = timing.late_gap
        return last, place(utterance, last.end + draw(gap, random) + utterance.wait, earliest)
    following = place(utterance, last.end + draw(timing.question_gap, random), earliest)
    yield_time = draw(timing.yield_time, random)
    soonest = max(free, last.start + round(MIN_BEFORE_INTERRUPTION * RATE))
    latest = last.end - yield_time - FRAME
    if random.random() < timing.interruptions and soonest < latest:
        following = place(utterance, int(random.integers(soonest, latest)), free)
        return replace(last, end=following.start + yield_time), replace(following, interrupts=True)
    return last, following


def add_backchannels[Source](
    placements: Sequence[Placement[Source]],
    murmur_of: Callable[[Role], Utterance[Source] | None],
    timing: Timing,
    random: Generator,
) -> list[Placement[Source]]:
    """The placements, and the listener's murmurs inside the turns that have room for them."""
    placed = list(placements)
    for turn in placements:
        listener: Role = "user" if turn.utterance.role == "agent" else "agent"
        expected = timing.backchannels * (turn.end - turn.start) / RATE / 60
        for _ in range(random.poisson(expected)):
            if (murmur := murmur_of(listener)) is None:
                break
            own = [p for p in placed if p.utterance.role == listener]
            starts = np.arange(turn.start + BACKCHANNEL_MARGIN, turn.end - murmur.length, BREATH)
            for other in own:
                early = starts + murmur.length + BACKCHANNEL_MARGIN < other.start
                starts = starts[early | (starts > other.end + BACKCHANNEL_MARGIN)]
            if len(starts):
                placed.append(place(murmur, int(random.choice(starts))))
    return sorted(placed, key=lambda placement: placement.start)
