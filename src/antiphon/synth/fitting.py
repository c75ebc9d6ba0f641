"""Timing for the planner, from a file of settings or from real conversations."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from antiphon.conversation import Turn
from antiphon.corpus.store import Corpus
from antiphon.corpus.turns import TurnTaking, name_kinds, turns_from_spans
from antiphon.errors import SettingError
from antiphon.synth.plan import SibaTiming
from antiphon.tables import read_table

MIN_CHANGES = 20
# Every twentieth, but not the very ends: one stray hour of silence would shape a whole step.
LEVELS = np.clip(np.linspace(0, 1, 21), 0.01, 0.99)
_COLUMNS = {
    "conversation": ("dialogue", "call", "recording", "file"),
    "speaker": ("role", "channel"),
    "start": ("begin", "start time"),
    "end": ("stop", "end time"),
}


def read_timing(path: Path) -> SibaTiming:
    """YAML states it. A corpus, or a table of who spoke when, is fitted with both sides pooled."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return SibaTiming.from_yaml(path, SettingError)
    taking, seconds = TurnTaking(), 0.0
    for sides in _from_corpus(path) if path.is_dir() else _from_table(path):
        taking.add(*sides)
        turns = [turn for side in sides for turn in side]
        seconds += sum(t.end - t.start for t in turns if t.kind not in ("backchannel", "echo"))
    if len(taking.gaps) < MIN_CHANGES:
        raise SettingError(
            f"{path}: has {len(taking.gaps)} changes of turn; fitting needs {MIN_CHANGES}"
        )
    changes = len(taking.gaps) + len(taking.yields)
    measured = dict.fromkeys(("answer_gap", "decline_gap", "question_gap"), taking.gaps)
    measured |= {"yield_time": taking.yields, "pause_length": taking.pauses}
    return SibaTiming(
        interruptions=len(taking.yields) / changes,
        pauses=min(len(taking.pauses) / changes, 1),
        backchannels=min(60 * taking.backchannels / seconds, 60),
        **{
            name: np.quantile(values, LEVELS).clip(-10 * name.endswith("gap"), 10).round(3).tolist()
            for name, values in measured.items()
            if values
        },
    )


def _from_corpus(folder: Path) -> Iterator[Sequence[Sequence[Turn]]]:
    for conversation in Corpus.open(folder).conversations():
        yield conversation.agent.turns, conversation.user.turns


def _from_table(path: Path) -> Iterator[Sequence[Sequence[Turn]]]:
    spans: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for line, cells, problem in read_table(path, _COLUMNS, {}, SettingError):
        try:
            start, end = (float(cells[name].replace(",", ".")) for name in ("start", "end"))
        except ValueError:
            start = end = math.nan
        if problem or not 0 <= start <= end < math.inf:
            cause = problem or "start and end must be seconds, in that order"
            raise SettingError(f"{path}, line {line}: {cause}")
        spans[cells["conversation"]][cells["speaker"].casefold()].append((start, end))
    for name, speakers in spans.items():
        if len(speakers) != 2:
            raise SettingError(f"{path}: '{name}' has {len(speakers)} speakers, not 2")
        first, second = map(turns_from_spans, speakers.values())
        yield name_kinds(first, second), name_kinds(second, first)
