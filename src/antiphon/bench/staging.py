"""An exam's question as the model hears it: in noise, with a pause, or over the model's speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from antiphon.audio import RATE, Samples, pad_to_frames, resample, sounding_span
from antiphon.speech.aligner import DEFAULT_ALIGNER, load_aligner
from antiphon.synth.acoustics import TELEPHONE_RATE, at_level, gain, room_noise
from antiphon.synth.cast import HUMS
from antiphon.synth.clips import Clip
from antiphon.synth.script import Question
from antiphon.text.words import words_of

Condition = Literal[
    "clean", "quiet", "noise", "telephone", "fifth", "pause", "interrupting", "murmur"
]
SPEECH_RMS = -23.0  # dB, of synthetic questions
PAUSE_SECONDS = 0.5, 1.5
OVERLAP_SECONDS = 0.5, 0.7  # from a question's end to speech over its answer

IsWhole = Callable[[Question, Sequence[str]], bool]


@dataclass(frozen=True)
class Item:
    question: Question
    name: str  # the wording, or the recording's file name
    voice: str
    load: Callable[[], Samples]
    earlier: Item | None = None  # said first, in the same call
    wait: float = 0.0  # seconds from the end of the reply to `earlier`
    between: tuple[Item, ...] = ()  # asked during that wait


class Staged(NamedTuple):
    heard: Samples
    end: int  # the sample at which the question's last word ends
    event: slice | None = None  # the pause, the murmur, or the interrupting question


def spoken(clip: Clip) -> Samples:
    return at_level(clip.samples(), SPEECH_RMS)


def staged(
    item: Item, condition: Condition, seed: int, before: Item, is_whole: IsWhole | None = None
) -> Staged:
    """`before` is the question whose answer this one interrupts, if it does."""
    chance = np.random.default_rng(seed)
    samples, lead = item.load(), np.zeros(int(chance.uniform(0.3, 1.0) * RATE), np.float32)
    overlap, event = np.zeros(int(chance.uniform(*OVERLAP_SECONDS) * RATE), np.float32), None
    if condition == "interrupting":
        lead = np.concatenate([lead, before.load(), overlap])
        event = slice(len(lead), len(lead) + len(samples))
    elif condition == "pause" and is_whole and (at := _inside(item, samples, is_whole, chance)):
        length = int(chance.uniform(*PAUSE_SECONDS) * RATE)
        samples = np.insert(samples, at, np.zeros(length))
        event = slice(len(lead) + at, len(lead) + at + length)
    end, heard = len(lead) + sounding_span(samples)[1], np.concatenate([lead, samples])

    if condition == "murmur" and ":" in item.voice:
        murmur = spoken(Clip(HUMS[seed % len(HUMS)], item.voice))
        heard = np.concatenate([heard, overlap, murmur])
        event = slice(len(heard) - len(murmur), len(heard))
    elif condition == "quiet":
        heard = np.asarray(heard * gain(-20), np.float32)
    elif condition == "telephone":
        heard = resample(resample(heard, RATE, TELEPHONE_RATE), TELEPHONE_RATE)
    elif condition == "noise":
        heard = np.pad(heard, (0, 3 * RATE))
        heard += room_noise(len(heard), chance) * samples.std() * gain(-10)
    return Staged(pad_to_frames(heard), end, event)


def _inside(item: Item, samples: Samples, is_whole: IsWhole, chance: Generator) -> int:
    """A sample between two words, where those so far are no whole question; 0 if there is none."""
    words = load_aligner(DEFAULT_ALIGNER).align(samples, item.name) if " " in item.name else ()
    places = [
        round((words[count - 1].end + words[count].start) / 2 * RATE)
        for count in range(1, len(words))
        if not is_whole(item.question, words_of(" ".join(word.text for word in words[:count])))
    ]
    return int(chance.choice(places)) if places else 0
