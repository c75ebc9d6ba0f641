"""The free-running exam: ask aloud through the engine that users get, and judge what is said."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from antiphon.audio import AUDIO_SUFFIXES, RATE, Samples, levels, read_mono
from antiphon.bench.judge import WINDOW, Judge, speech_span
from antiphon.bench.staging import Condition, Item, Staged, spoken, staged
from antiphon.engine.model import Call, Model
from antiphon.engine.reply import SPEECH_LEVEL, converse
from antiphon.errors import ScriptError
from antiphon.progress import track
from antiphon.synth.acoustics import at_level, room_noise
from antiphon.synth.cast import USER_VOICES, ask, user_voices
from antiphon.synth.clips import synthesise_all
from antiphon.synth.rewording import Reworder
from antiphon.synth.script import Question, Script, Split
from antiphon.text.words import words_of

ITEMS_PER_OPENING = 10  # fifth questions that share the same first four
JUDGE_EVERY = 64  # items, so that memory stays flat
STOPPED = 0.3  # seconds of silence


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
    length: float = 0.0  # of the reply, in seconds
    in_pause: bool | None = None  # whether it spoke during the question's pause
    stop: float | None = None  # seconds from the start of an interruption until it fell silent


def synthetic_items(
    script: Script, split: Split, engine: str, count: int, seed: int, known: bool, workers: int
) -> list[Item]:
    """Held-out phrasings in held-out voices. Topics take turns, so that none outweighs another."""
    if engine not in USER_VOICES[split]:
        raise ScriptError(f"no {split} voices for {engine}; choose {', '.join(USER_VOICES[split])}")
    topics: dict[str, list[Question]] = {}
    for question in script.questions:
        voiced = user_voices(split, engine, question.language)
        if voiced and question.declined != known and question.has(split):
            topics.setdefault(question.topic, []).append(question)
    if not topics:
        raise ScriptError(f"the script has no `{split}` phrasings that {engine} can ask")
    groups = [random.Random(seed).sample(group, len(group)) for group in topics.values()]
    askings = []
    for index in range(count):
        turn, group = index // len(groups), groups[index % len(groups)]
        askings.append(ask(group[turn % len(group)], split, engine, seed, turn // len(group)))
    synthesise_all([asking.clip for asking in askings], workers)
    return [Item(a.question, a.clip.text, a.clip.voice, partial(spoken, a.clip)) for a in askings]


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


def recorded_items(question: Question, folder: Path, count: int) -> list[Item]:
    """Recordings that all ask this, such as speech that should be declined."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in AUDIO_SUFFIXES)
    if not paths:
        raise ScriptError(f"{folder}: holds no recordings")
    chosen = random.Random(0).sample(paths, min(count, len(paths)))
    return [Item(question, path.name, "recorded", partial(read_mono, path)) for path in chosen]


def sit_exam(
    model: Model, items: Sequence[Item], judge: Judge, condition: Condition = "clean", seed: int = 0
) -> tuple[list[Outcome], dict[int, Samples]]:
    """Each item's outcome, and both sides' sound for the first wrong ones, by index."""
    engine = model.engine(2)
    opening: int | None = None
    outcomes: list[Outcome] = []
    mistakes: dict[int, Samples] = {}
    unjudged: list[Samples] = []
    replies: list[Samples] = []
    is_whole = Reworder(judge.script, bool).is_whole if condition == "pause" else None
    for index, item in enumerate(track(items, "Asking", len(items))):
        if condition != "fifth":
            row = engine.open(seed + index, model.config.sampling)
        else:
            if opening is None or index % ITEMS_PER_OPENING == 0:
                if opening is not None:
                    engine.close(opening)
                opening = engine.open(seed + index, model.config.sampling)
                for earlier in random.Random(seed + index).choices(items, k=4):
                    _ask(Call(engine, opening), staged(earlier, "clean", index, earlier).heard)
            row = engine.fork(opening, seed + index)
        if item.earlier:
            _tell(Call(engine, row), item, condition, seed + index)
        asked = staged(item, condition, seed + index, items[index - 1], is_whole)
        unjudged.append(_ask(Call(engine, row), asked.heard))
        engine.close(row)

        outcome, begins = _outcome(item, condition, asked, unjudged[-1][:, 0])
        outcomes.append(outcome)
        replies.append(unjudged[-1][begins:, 0])
        if len(unjudged) == JUDGE_EVERY or index == len(items) - 1:
            places = range(index + 1 - len(unjudged), index + 1)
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
            replies.clear()
    return outcomes, mistakes


def _outcome(
    item: Item, condition: Condition, asked: Staged, agent: Samples
) -> tuple[Outcome, int]:
    """All but the judge's part, and the sample from which the reply counts."""
    question, event, begins = item.question, asked.event, 0
    in_pause = stop = None
    if event and condition == "pause":
        in_pause = bool(speech_span(agent[event]))
    elif event and condition == "interrupting":
        begins = event.start + _speaks_on(agent[event.start :])
        stop = (begins - event.start) / RATE if speech_span(agent[: event.start]) else None
    span = speech_span(agent[begins:])
    gap = span and (begins + span[0] - asked.end) / RATE
    labels = question.topic, question.id, item.name, item.voice, question.answer
    length = (span[1] - span[0]) / RATE if span else 0.0
    return Outcome(
        *labels, not question.declined, gap, length=length, in_pause=in_pause, stop=stop
    ), begins


def _speaks_on(agent: Samples) -> int:
    """Samples until it first falls silent for longer than between two words."""
    loud = np.flatnonzero(np.r_[True, levels(agent, WINDOW) > SPEECH_LEVEL])
    breaks = np.flatnonzero(np.diff(loud, append=np.inf) * WINDOW > STOPPED * RATE)
    return int(loud[breaks[0]]) * WINDOW


def _ask(call: Call, heard: Samples) -> Samples:
    return np.concatenate(list(converse(call, [heard])))


def _tell(call: Call, item: Item, condition: Condition, seed: int) -> None:
    """What comes before the item, until `wait` seconds after the reply to the first of it."""
    assert item.earlier
    heard = staged(item.earlier, condition, seed, item.earlier).heard
    agent = _ask(call, heard)[:, 0]
    left = max((speech_span(agent) or (0, 0))[1], len(heard)) + round(item.wait * RATE) - len(agent)
    for other in item.between:
        left -= len(_ask(call, staged(other, condition, seed, other).heard))
    if left > 0:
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
