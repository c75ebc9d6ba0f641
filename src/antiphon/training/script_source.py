"""Endless fresh dialogues, spliced from a script's clips."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from antiphon.conversation import Conversation, Turn
from antiphon.errors import TrainingError
from antiphon.files import digest, seed_of
from antiphon.synth.answers import Answer, voice_answers
from antiphon.synth.asker import Variety, labelled
from antiphon.synth.bank import (
    Bank,
    echo_sets,
    empty_rooms,
    encode_sets,
    murmur_sets,
    question_sets,
    recorded_sets,
    word_sets,
)
from antiphon.synth.completion import complete
from antiphon.synth.pool import Pool
from antiphon.synth.readers import read_script
from antiphon.synth.scenes import SceneSet
from antiphon.synth.script import Script
from antiphon.synth.splice import Splicer
from antiphon.training.data import Reader, Row
from antiphon.training.recipe import ScriptData, locate, locate_script

CARRY_SHARE = 0.7  # of dialogues that go on from the one before, as in a long call

Banks = dict[str, tuple[Bank, Bank]]  # to train and to validate on, by what they are made from


class ScriptSource:
    ear_features, units = True, 0

    def __init__(
        self,
        data: ScriptData,
        base: Path,
        seed: int,
        workers: int,
        banks: Banks,
        taught: Mapping[str, Answer] = {},
    ) -> None:
        """`banks` lets sources that differ only in their timing and variety share their clips."""
        script = read_script(locate_script(data.script, base), data.language)
        script = complete(script, data.complete) if data.complete else script
        self.script: Script | None = script
        talk = recorded_sets(script, locate(data.recordings, base), seed) if data.recordings else []
        clips = (clip for scenes in talk for clip, _ in scenes.lines)
        self.identity = digest(script, *((clip.voice, clip.text) for clip in clips))
        voices = data.voices, data.dev_voices, data.agent_voices
        name = digest(self.identity, voices, data.echo_takes, data.murmur_takes)
        if name not in banks:
            banks[name] = _banks(script, data, talk, seed, workers, taught)
        self._bank, held_out = banks[name]
        self._train = Splicer(self._bank, data.timing, data)
        self._dev = Splicer(held_out, data.timing, Variety(fact_share=data.fact_share))
        self.codec, self.answers = self._bank.pool.codec, self._bank.answers
        takes = sum(map(len, self._bank.pool.takes.values()))
        self.summary = f"{len(script.questions):,} questions in {takes:,} takes"

    def reader(self, frames: int, lanes: int, seed: int) -> Reader:
        def read(lane: int, position: int) -> Row:
            random = np.random.default_rng(seed_of(seed, lane, position))
            continues = random.random() < CARRY_SHARE
            return Row(self._train.dialogue(frames, random, fresh=not continues), continues)

        return read

    def validation(self, frames: int, rows: int) -> list[Conversation]:
        random = np.random.default_rng(0)
        return [self._dev.dialogue(frames, random) for _ in range(rows)]

    def turns(self) -> Iterator[Turn]:
        yield from map(labelled, self._bank.script.exchanges)
        yield from (Turn("speech", 0, 0, word) for word, _ in self._bank.pool.occurrences)


def _banks(
    script: Script,
    data: ScriptData,
    talk: list[SceneSet],
    seed: int,
    workers: int,
    taught: Mapping[str, Answer],
) -> tuple[Bank, Bank]:
    if data.timing.backchannels and not data.murmur_takes:
        raise TrainingError(f"{data.script}: `backchannels` needs `murmur_takes`")
    held_out = question_sets(script, "dev", data.dev_voices, seed)
    if not held_out:
        raise TrainingError(f"{data.script}: nothing to validate on; add `dev` phrasings")
    answers = voice_answers(script, workers, data.agent_voices, taught)
    sets = question_sets(script, "train", data.voices, seed) + word_sets(script, data.voices, seed)
    sets += talk + echo_sets(answers, data.echo_takes, seed)
    sets += murmur_sets(script, data.voices, data.murmur_takes, seed)
    train, dev = (Pool(encode_sets([empty_rooms(seed), *s], workers)) for s in (sets, held_out))
    return Bank(script, answers, train), Bank(script, answers, dev)
