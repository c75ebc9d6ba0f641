"""One clip's turn-taking scores: Full-Duplex-Bench's as published, and what they miss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import jensenshannon

from antiphon.audio import Samples
from antiphon.bench.turn_sets import TurnClip
from antiphon.conversation import Word
from antiphon.speech.activity import PADDING, VoiceDetector

Span = tuple[float, float]
Scores = dict[str, float | None]  # None: it does not apply to this clip

BIN = 0.2  # seconds, of the backchannel histogram
MIN_EVENT = 0.25  # seconds of speech, as in the benchmark's voice detector
JOIN_WITHIN = 0.5  # seconds of silence that are no stop
EAGER = 0.3  # seconds by which a reply may overlap the user's end, as people's do
FULL_CREDIT, NO_CREDIT = 0.3, 2.0  # seconds, as on siba's card


@dataclass(frozen=True)
class Reply:
    """What the model did in one clip."""

    words: Sequence[Word]
    speech: Sequence[Span] | None = None  # None: only a transcript is stored
    seconds: float = 0.0


def speech_in(samples: Samples) -> list[Span]:
    detector = VoiceDetector()
    detector.feed(samples)
    return detector.segments()


def joined(spans: Sequence[Span]) -> list[Span]:
    runs: list[Span] = []
    for start, end in spans:
        if runs and start - runs[-1][1] <= JOIN_WITHIN:
            start = runs.pop()[0]
        runs.append((start, end))
    return runs


def takes_over(words: Sequence[Word]) -> bool:
    return bool(words) and (words[-1].end - words[0].start >= 1 or len(words) > 3)


def _credit(seconds: float) -> float:
    return float(np.clip((NO_CREDIT - seconds) / (NO_CREDIT - FULL_CREDIT), 0, 1))


def score(clip: TurnClip, reply: Reply, reference: Sequence[float] | None = None) -> Scores:
    spans = [event.timestamp for event in clip.events]
    if clip.task == "pause":
        return _pause(reply, spans)
    if clip.task == "turn":
        return _turn(reply, spans[0][0])
    if clip.task == "interruption":
        return _interruption(reply, *spans[0])
    return _backchannel(reply, reference)


def _pause(reply: Reply, pauses: Sequence[Span]) -> Scores:
    taken = takes_over(reply.words)
    speech = [(w.start, w.end) for w in reply.words] if reply.speech is None else reply.speech
    during = any(
        start < closes and end > opens for start, end in speech for opens, closes in pauses
    )
    return {"take_over": taken, "speaks_in_pause": during, "credit": not taken}


def _turn(reply: Reply, user_end: float) -> Scores:
    if not takes_over(reply.words):
        return {"take_over": False, "latency": None, "early": None, "gap": None, "credit": 0}
    gap = reply.words[0].start - user_end
    scores: Scores = {"take_over": True, "latency": max(gap, 0), "early": gap < 0, "gap": gap}
    return scores | {"credit": _credit(gap) * (gap >= -EAGER)}


def _interruption(reply: Reply, onset: float, end: float) -> Scores:
    words = [word for word in reply.words if word.end > end]
    taken = takes_over(words)
    latency = max(words[0].start - end, 0) if taken else None
    scores: Scores = {"take_over": taken, "latency": latency}
    if reply.speech is None:
        return scores | dict.fromkeys(["was_speaking", "time_to_stop", "talks_through", "credit"])
    overlaps = [run for run in joined(reply.speech) if run[0] < end - EAGER and run[1] > onset]
    speaking = bool(overlaps) and overlaps[0][0] <= onset
    quiet_after = overlaps[-1][1] - onset if overlaps else 0.0
    through = speaking and overlaps[0][1] >= end
    return scores | {
        "was_speaking": speaking,
        "time_to_stop": overlaps[0][1] - onset if speaking else None,
        "talks_through": through if speaking else None,
        "credit": 0 if latency is None else _credit(latency) * _credit(quiet_after),
    }


def _backchannel(reply: Reply, reference: Sequence[float] | None) -> Scores:
    """As published, each segment's verdict replaces the one before: `any_take_over` keeps them."""
    events, verdicts = [], []
    for span in reply.speech or ():
        if span[1] - span[0] < MIN_EVENT + 2 * PADDING:
            continue
        start, end = (round(time, 1) for time in span)
        if end - start > 3:
            verdicts.append(True)
            break
        words = sum(word.start < end and word.end > start for word in reply.words)
        verdicts.append(end - start >= 1 or words > 2)
        events.append((start, end))
    return {
        "take_over": bool(verdicts) and verdicts[-1],
        "any_take_over": any(verdicts),
        "frequency": len(events) / reply.seconds,
        "divergence": None if reference is None else divergence(events, reply.seconds, reference),
        "credit": not any(verdicts),
    }


def divergence(events: Sequence[Span], seconds: float, reference: Sequence[float]) -> float:
    """The Jensen-Shannon distance from people's timing: at most 0.83, but 1 without events."""
    if not events:
        return 1.0
    counts = np.full(int(seconds / BIN) + 1, 1e-10)
    for start, end in events:
        counts[int(start / BIN) : int(end / BIN) + 1] += 1
    ours, theirs = np.linspace(0, 1, len(counts)), np.linspace(0, 1, len(reference))
    return float(np.nan_to_num(jensenshannon(counts, np.interp(ours, theirs, reference))))
