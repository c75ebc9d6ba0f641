"""Turn-taking, measured from the times at which each side speaks."""

import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from antiphon.conversation import Turn, Word

JOIN_WITHIN = 0.3  # seconds of silence that do not end a turn
BACKCHANNEL_SECONDS = 1.0
INTERRUPTION_OVERLAP = 0.6  # in a recording, a longer overlap is no longer an eager start


@dataclass
class TurnTaking:
    """In seconds. Interruptions are counted apart from other changes of turn."""

    gaps: list[float] = field(default_factory=list)  # negative where the two overlap
    yields: list[float] = field(default_factory=list)  # from an interruption to the other's stop
    pauses: list[float] = field(default_factory=list)  # within one speaker's hold of the floor
    backchannels: int = 0

    def add(self, *sides: Sequence[Turn]) -> None:
        """One conversation's two sides."""
        spoken = [(turn, side) for side, turns in enumerate(sides) for turn in turns]
        floor: tuple[Turn, int] | None = None
        for turn, side in sorted(spoken, key=lambda pair: pair[0].start):
            if turn.kind == "backchannel":
                self.backchannels += 1
            elif turn.kind == "echo":
                continue
            elif floor is None:
                floor = turn, side
            else:
                gap = turn.start - floor[0].end
                if side == floor[1]:
                    self.pauses.append(gap)
                elif turn.kind == "interruption":
                    self.yields.append(-gap)
                elif turn.end > floor[0].end:
                    self.gaps.append(gap)
                if turn.end > floor[0].end or turn.kind == "interruption":
                    floor = turn, side


def turns_from_spans(
    spans: Iterable[tuple[float, float]], words: Sequence[Word] = ()
) -> list[Turn]:
    """Join stretches of speech, and any timed words, into turns."""
    pieces = [Turn("speech", start, end) for start, end in spans]
    pieces += [Turn("speech", word.start, word.end, words=(word,)) for word in words]
    groups: list[list[Turn]] = []
    end = float("-inf")
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if piece.start - end > JOIN_WITHIN:
            groups.append([])
        groups[-1].append(piece)
        end = max(end, piece.end)
    turns = []
    for group in groups:
        said = tuple(word for piece in group for word in piece.words)
        text = " ".join(word.text for word in said)
        turns.append(Turn("speech", group[0].start, max(p.end for p in group), text, said))
    return turns


def name_kinds(own: Sequence[Turn], other: Sequence[Turn]) -> tuple[Turn, ...]:
    """Tell backchannels and interruptions from how a turn lies against the other side's."""
    named, starts = [], [turn.start for turn in other]
    for turn in own:
        index = bisect.bisect_left(starts, turn.start) - 1
        held_until = other[index].end if index >= 0 else float("-inf")
        if turn.end <= held_until and turn.end - turn.start <= BACKCHANNEL_SECONDS:
            turn = replace(turn, kind="backchannel")
        elif turn.end > held_until > turn.start + INTERRUPTION_OVERLAP:
            turn = replace(turn, kind="interruption")
        named.append(turn)
    return tuple(named)
