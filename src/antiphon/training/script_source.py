"""Endless fresh dialogues, spliced from a script's clips."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from antiphon.conversation import Conversation
from antiphon.errors import TrainingError
from antiphon.files import digest, seed_of
from antiphon.synth.answers import voice_answers
from antiphon.synth.bank import Bank, echo_sets, encode_sets, question_sets
from antiphon.synth.completion import complete
from antiphon.synth.readers import read_script
from antiphon.synth.script import Script
from antiphon.synth.splice import Splicer
from antiphon.training.data import Reader, Row
from antiphon.training.recipe import ScriptData, locate_script

CARRY_SHARE = 0.7  # of dialogues that go on from the one before, as in a long call


class ScriptSource:
    ear_features, units = True, 0

    def __init__(self, data: ScriptData, base: Path, seed: int, workers: int) -> None:
        script = read_script(locate_script(data.script, base), data.language)
        script = complete(script, data.complete) if data.complete else script
        held_out = question_sets(script, "dev", data.dev_voices, seed)
        if not held_out:
            raise TrainingError(f"{data.script}: nothing to validate on; add `dev` phrasings")
        answers = voice_answers(script, workers, data.agent_voices)
        sets = question_sets(script, "train", data.voices, seed)
        sets += echo_sets(answers, data.echo_takes, seed)
        bank = Bank(script, answers, encode_sets(sets, workers))
        self.script: Script | None = script
        self.identity = digest(script)
        self._scenes = bank.scenes
        self._train = Splicer(bank, data.timing, data.echo_share, data.slow_share)
        self._dev = Splicer(Bank(script, bank.answers, encode_sets(held_out, workers)), data.timing)
        self.codec = self._train.codec
        self.summary = (
            f"{len(script.questions):,} questions in {len(self._train.questions):,} takes"
        )

    def reader(self, frames: int, lanes: int, seed: int) -> Reader:
        def read(lane: int, position: int) -> Row:
            random = np.random.default_rng(seed_of(seed, lane, position))
            return Row(self._train.dialogue(frames, random), random.random() < CARRY_SHARE)

        return read

    def validation(self, frames: int, rows: int) -> list[Conversation]:
        random = np.random.default_rng(0)
        return [self._dev.dialogue(frames, random) for _ in range(rows)]

    def conversations(self, frames: int) -> Iterable[Conversation]:
        return self._scenes
