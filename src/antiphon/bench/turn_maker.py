"""Voice a script as four sets in Full-Duplex-Bench's layout."""

import json
import random
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from antiphon.audio import RATE, Samples, write_wav
from antiphon.bench.turn_sets import ANNOTATIONS, INPUT, SET_FILE, SET_VERSION, Task
from antiphon.conversation import Turn
from antiphon.errors import ScriptError
from antiphon.files import atomic, require_vacant, seed_of, write_text
from antiphon.progress import track
from antiphon.speech.aligner import DEFAULT_ALIGNER
from antiphon.synth.cast import Cast
from antiphon.synth.clips import Clip
from antiphon.synth.mix import mix, utter
from antiphon.synth.plan import Placement, Utterance, place
from antiphon.synth.script import Script, Split

SETS: dict[Task, str] = {
    "pause": "pause_handling",
    "turn": "turn_taking",
    "interruption": "user_interruption",
    "backchannel": "backchannel",
}
LEAD, REPLY_SECONDS, MONOLOGUE_SECONDS = 0.5, 5.0, 12.0
PAUSE_SECONDS, SENTENCE_GAP_SECONDS = (0.5, 1.0), (0.25, 0.5)
MIN_PAUSED_WORDS = 3


class _Maker:
    """One language's clips."""

    def __init__(self, script: Script, cast: Cast, split: Split, seed: int, wait: float) -> None:
        self.cast, self.wait, self.chance = cast, wait, random.Random(seed_of(seed, cast.language))
        questions = [q for q in script.exchanges if q.language == cast.language and not q.declined]
        held_out = [question for question in questions if question.has(split)]
        asked = [q.wording(split if held_out else "train", seed)[1] for q in held_out or questions]
        prose = [s for c in script.chapters if c.language == cast.language for s in c.sentences]
        lines = asked or prose
        long = [line for line in lines if len(line.split()) >= MIN_PAUSED_WORDS]
        if not long:
            raise ScriptError(
                f"a pause needs {MIN_PAUSED_WORDS} words, and no '{cast.language}' line has them"
            )
        self.lines, self.long_lines = self._endless(lines), self._endless(long)
        # A question invites an answer, so the user holds the floor with statements.
        statements = [q.answer for q in questions if not q.recording]
        self.statements = cycle(prose) if prose else self._endless(statements or lines)

    def _endless(self, texts: Sequence[str]) -> Iterator[str]:
        distinct = list(dict.fromkeys(texts))
        return cycle(self.chance.sample(distinct, len(distinct)))

    def _say(self, text: str, voice: str, timed: bool = False) -> Utterance[Samples]:
        clip = Clip(text, voice, self.cast.language)
        words = clip.words(DEFAULT_ALIGNER) if timed else ()
        return utter(clip.samples(), "user", Turn("question", 0, 0, text, words))

    def clip(self, task: Task, index: int) -> tuple[Samples, list[dict[str, Any]]]:
        voice = self.cast.users[index % len(self.cast.users)]
        if task == "pause":
            whole = self._say(next(self.long_lines), voice, timed=True)
            if not whole.turn.words:
                raise ScriptError(f"cannot find the words of '{whole.turn.text}' in {voice}'s clip")
            gap = self.chance.uniform(*PAUSE_SECONDS)
            first, second = _in_a_row(whole.split(len(whole.turn.words) // 2), [gap])
            # Any reply counts as a take-over, so the clip ends with the user's last word.
            return _sound([first, second], 0), [_event("[PAUSE]", first.end, second.start)]
        if task == "turn":
            (only,) = _in_a_row([self._say(next(self.lines), voice)], [])
            return _sound([only], REPLY_SECONDS), [_event("[TURN-TAKING]", only.end, only.end)]
        if task == "interruption":
            texts = next(self.lines), next(self.lines)
            first, second = _in_a_row([self._say(text, voice) for text in texts], [self.wait])
            times = [second.start / RATE, second.end / RATE]
            event = {"context": texts[0], "interrupt": texts[1], "timestamp": times}
            return _sound([first, second], REPLY_SECONDS), [event]
        said: list[Utterance[Samples]] = []
        while sum(sentence.length for sentence in said) < MONOLOGUE_SECONDS * RATE:
            said.append(self._say(next(self.statements), voice))
        gaps = [self.chance.uniform(*SENTENCE_GAP_SECONDS) for _ in said[1:]]
        return _sound(_in_a_row(said, gaps), 0), []


def _in_a_row(
    said: Sequence[Utterance[Samples]], gaps: Sequence[float]
) -> list[Placement[Samples]]:
    placements: list[Placement[Samples]] = []
    for utterance, gap in zip(said, [LEAD, *gaps], strict=True):
        after = placements[-1].end if placements else 0
        placements.append(place(utterance, after + round(gap * RATE)))
    return placements


def _sound(placements: Sequence[Placement[Samples]], tail: float) -> Samples:
    return mix(placements, np.random.default_rng(0), tail=tail)[1].samples


def _event(text: str, start: int, end: int) -> dict[str, Any]:
    return {"text": text, "timestamp": [start / RATE, end / RATE]}


def make_turn_sets(
    script: Script,
    folder: Path,
    count: int,
    split: Split = "test",
    voices: Sequence[str] = (),
    interrupt_after: float = 0.8,
    seed: int = 0,
) -> None:
    """`count` clips for each task and language, as `<language>/<set>/<number>`."""
    require_vacant(folder)
    languages = sorted(
        {q.language for q in script.exchanges} | {c.language for c in script.chapters}
    )
    # The agent never speaks here, so any voice will do for it.
    casts = [Cast.choose(language, split, voices[:1], voices) for language in languages]
    makers = [_Maker(script, cast, split, seed, interrupt_after) for cast in casts]
    jobs = [(maker, task, index) for maker in makers for task in SETS for index in range(count)]
    with atomic(folder) as draft:
        for maker, task, index in track(jobs, "Voicing clips", len(jobs)):
            place_of_set, language = draft / maker.cast.language / SETS[task], maker.cast.language
            sound, events = maker.clip(task, index)
            write_wav(place_of_set / str(index) / INPUT, sound)
            if events:
                annotation = json.dumps(events, ensure_ascii=False, indent=2)
                write_text(place_of_set / str(index) / ANNOTATIONS[task], annotation)
            stated = {"format_version": SET_VERSION, "language": language}
            write_text(place_of_set / SET_FILE, json.dumps(stated))
