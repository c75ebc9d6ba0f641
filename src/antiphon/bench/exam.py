"""The free-running exam: ask aloud through the engine that users get, and judge what is said."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from antiphon.audio import (
    RATE,
    Samples,
    levels,
    pad_to_frames,
    read_mono,
    resample,
    sounding_span,
)
from antiphon.bench.judge import WINDOW, Judge, speech_span
from antiphon.engine.model import Call, Model
from antiphon.engine.reply import SPEECH_LEVEL, converse
from antiphon.errors import ScriptError
from antiphon.progress import track
from antiphon.synth.acoustics import TELEPHONE_RATE, at_level, gain, room_noise
from antiphon.synth.cast import USER_VOICES, ask
from antiphon.synth.clips import Clip, synthesise_all
from antiphon.synth.script import Question, Script, Split
from antiphon.text.words import words_of

Condition = Literal["clean", "quiet", "noise", "telephone", "fifth"]
SPEECH_RMS = -23.0  # dB, of synthetic questions
ITEMS_PER_OPENING = 10  # fifth questions that share the same first four
JUDGE_EVERY = 64  # items, so that memory stays flat


@dataclass(frozen=True)
class Item:
    question: Question
    name: str  # the wording, or the recording's file name
    voice: str
    load: Callable[[], Samples]
    earlier: "Item | None" = None  # said first, in the same call
    wait: float = 0.0  # seconds from the end of the reply to `earlier`


@dataclass(frozen=True)
class Outcome:
    topic: str
    question: str
    asked: str
    voice: str
    answer: str
    known: bool  # false if the right answer is to decline
    gap: float | None  # from the question's last word to the reply's first; None if it is silent
    heard: str = ""
    right: bool = False
    declined: bool = False
    language: str | None = None  # of the reply, if the judge detects it


def synthetic_items(
    script: Script, split: Split, engine: str, count: int, seed: int, known: bool, workers: int
) -> list[Item]:
    """Held-out phrasings in held-out voices. Topics take turns, so that none outweighs another."""
    if engine not in USER_VOICES[split]:
        raise ScriptError(f"no {split} voices for {engine}; choose {', '.join(USER_VOICES[split])}")
    topics: dict[str, list[Question]] = {}
    for question in script.questions:
        if question.declined != known and question.has(split):
            topics.setdefault(question.topic, []).append(question)
    if not topics:
        raise ScriptError(f"the script has no `{split}` phrasings to ask")
    groups = [random.Random(seed).sample(group, len(group)) for group in topics.values()]
    askings = []
    for index in range(count):
        turn, group = index // len(groups), groups[index % len(groups)]
        askings.append(ask(group[turn % len(group)], split, engine, seed, turn // len(group)))
    synthesise_all([asking.clip for asking in askings], workers)
    return [Item(a.question, a.clip.text, a.clip.voice, partial(spoken, a.clip)) for a in askings]


def spoken(clip: Clip) -> Samples:
    return at_level(clip.samples(), SPEECH_RMS)


def digit_items(script: Script, folder: Path) -> list[Item]:
    """Recordings of one digit each, named as in the Free Spoken Digit Dataset: 7_george_0.wav."""
    by_wording = {words_of(question.example): question for question in script.known}
    items = []
    for path in sorted(folder.glob("[0-9]_*")):
        if words_of(path.name[0]) not in by_wording:
            raise ScriptError(f"{path}: the script has no question that is this digit alone")
        question, speaker = by_wording[words_of(path.name[0])], path.stem.split("_")[1]
        items.append(Item(question, path.name, speaker, partial(read_mono, path)))
    if not items:
        raise ScriptError(f"{folder}: holds no recordings named like 7_george_0.wav")
    return items


def _staged(item: Item, condition: Condition, seed: int) -> tuple[Samples, int]:
    """The user's channel, and the sample at which the question's last word ends."""
    chance = np.random.default_rng(seed)
    samples, lead = item.load(), int(chance.uniform(0.3, 1.0) * RATE)
    end = lead + sounding_span(samples)[1]
    heard = np.pad(samples, (lead, 0))
    if condition == "quiet":
        heard = np.asarray(heard * gain(-20), np.float32)
    elif condition == "telephone":
        heard = resample(resample(heard, RATE, TELEPHONE_RATE), TELEPHONE_RATE)
    elif condition == "noise":
        heard = np.pad(heard, (0, 3 * RATE))
        heard += room_noise(len(heard), chance) * samples.std() * gain(-10)
    return pad_to_frames(heard), end


def sit_exam(
    model: Model, items: Sequence[Item], judge: Judge, condition: Condition = "clean", seed: int = 0
) -> tuple[list[Outcome], dict[int, Samples]]:
    """Each item's outcome, and both sides' sound for the first wrong ones, by index."""
    engine = model.engine(2)
    opening: int | None = None
    outcomes: list[Outcome] = []
    mistakes: dict[int, Samples] = {}
    unjudged: list[Samples] = []
    for index, item in enumerate(track(items, "Asking", len(items))):
        if condition != "fifth":
            row = engine.open(seed + index, model.config.sampling)
        else:
            if opening is None or index % ITEMS_PER_OPENING == 0:
                if opening is not None:
                    engine.close(opening)
                opening = engine.open(seed + index, model.config.sampling)
                for earlier in random.Random(seed + index).choices(items, k=4):
                    list(converse(Call(engine, opening), [_staged(earlier, "clean", index)[0]]))
            row = engine.fork(opening, seed + index)
        if item.earlier:
            _tell(Call(engine, row), _staged(item.earlier, condition, seed + index)[0], item.wait)
        heard, end = _staged(item, condition, seed + index)
        unjudged.append(np.concatenate(list(converse(Call(engine, row), [heard]))))
        engine.close(row)

        span, question = speech_span(unjudged[-1][:, 0]), item.question
        labels = question.topic, question.id, item.name, item.voice, question.answer
        outcomes.append(Outcome(*labels, not question.declined, span and (span[0] - end) / RATE))
        if len(unjudged) == JUDGE_EVERY or index == len(items) - 1:
            places = range(index + 1 - len(unjudged), index + 1)
            replies = [both[:, 0] for both in unjudged]
            transcripts = judge.hear(replies, [items[at].question.language for at in places])
            for at, text, language, both in zip(
                places, transcripts, judge.detect(replies), unjudged, strict=True
            ):
                early = (outcomes[at].gap or 0) < 0 and outcomes[at].known
                right = judge.accepts(text, items[at].question) and not early
                outcomes[at] = replace(
                    outcomes[at],
                    heard=text,
                    right=right,
                    declined=judge.declines(text),
                    language=language,
                )
                if not right and len(mistakes) < 12:
                    mistakes[at] = both
            unjudged.clear()
    return outcomes, mistakes


def _tell(call: Call, heard: Samples, wait: float) -> None:
    """Say something, let the model reply, and keep quiet until `wait` seconds after it ends."""
    agent = np.concatenate(list(converse(call, [heard])))[:, 0]
    end = max((speech_span(agent) or (0, 0))[1], len(heard))
    if (left := end + round(wait * RATE) - len(agent)) > 0:
        list(converse(call, [np.zeros(left, np.float32)], run_on=False))


def unprompted_speech(
    model: Model, noise_level: float | None, seed: int, seconds: int = 60
) -> float:
    """Seconds that the model speaks when it hears only digital silence, or only room noise."""
    heard = np.zeros(seconds * RATE, np.float32)
    if noise_level is not None:
        heard = at_level(room_noise(len(heard), np.random.default_rng(seed)), noise_level)
    agent = np.concatenate(
        [both[:, 0] for both in converse(model.call(seed), [heard], run_on=False)]
    )
    return float((levels(agent, WINDOW) > SPEECH_LEVEL).sum() * WINDOW / RATE)
