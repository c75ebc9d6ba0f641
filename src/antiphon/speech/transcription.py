"""Timed words for a recording that has none."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from antiphon.audio import RATE, Samples
from antiphon.conversation import Word
from antiphon.speech.aligner import DEFAULT_ALIGNER, load_aligner
from antiphon.speech.recogniser import WHISPER, Recogniser

WHISPER_SECONDS = 28
JOIN_WITHIN = 1.5  # seconds of silence that Whisper hears along with the speech around them
MARGIN = 0.15  # seconds, for the soft edges that the voice detector misses

Span = tuple[float, float]
_recogniser = cache(Recogniser)


def transcribe(
    sound: Iterable[Samples],
    speech: Iterable[Span],
    language: str = "",
    whisper: str = WHISPER,
    aligner: str = DEFAULT_ALIGNER,
) -> Iterator[Word]:
    """Whisper hears the `speech` in these mono blocks, and the aligner times its words."""
    blocks = iter(sound)
    held: Samples = np.zeros(0, np.float32)
    offset = 0  # of `held` in the recording
    for start, end in _stretches(speech):
        first, last = max(round((start - MARGIN) * RATE), offset), round((end + MARGIN) * RATE)
        while offset + len(held) < last and (block := next(blocks, None)) is not None:
            held = np.concatenate([held, block])
            passed = min(first - offset, len(held))
            held, offset = held[passed:], offset + passed
        clip, at = held[first - offset : last - offset], first / RATE
        held, offset = held[last - offset :], min(last, offset + len(held))
        if len(clip):
            (text,) = _recogniser(whisper, language).transcribe([clip])
            for word in load_aligner(aligner).align(clip, text):
                yield Word(word.text, round(word.start + at, 3), round(word.end + at, 3))


def _stretches(speech: Iterable[Span]) -> list[Span]:
    stretches: list[Span] = []
    for begins, ends in speech:
        for start in np.arange(begins, ends, WHISPER_SECONDS).tolist():
            end = min(start + WHISPER_SECONDS, ends)
            opened, closed = stretches[-1] if stretches else (-np.inf, -np.inf)
            if start - closed < JOIN_WITHIN and end - opened < WHISPER_SECONDS:
                stretches[-1] = opened, end
            else:
                stretches.append((start, end))
    return stretches
