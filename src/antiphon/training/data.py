"""Training data. Every row is a function of seed, step and index, so the step is the position."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from antiphon.conversation import Conversation
from antiphon.errors import TrainingError
from antiphon.files import digest, seed_of
from antiphon.synth.bank import Bank, build_bank, encode_sets, question_sets
from antiphon.synth.script import Script
from antiphon.synth.splice import Splicer
from antiphon.synth.yaml_script import read_yaml_script
from antiphon.text.words import words_of
from antiphon.training.recipe import ScriptData, Stage

CARRY_SHARE = 0.7  # of spliced dialogues that go on from the one before, as in a long call


class Row(NamedTuple):
    conversation: Conversation
    continues: bool  # it follows this row's previous conversation, and keeps its state


class Source(Protocol):
    codec: str
    identity: str  # changes when the data does
    script: Script | None

    def row(self, stage: Stage, seed: int, step: int, index: int) -> Row: ...

    def validation(self, stage: Stage) -> list[Conversation]: ...

    def texts(self) -> set[str]:
        """What the user says in training."""


class ScriptSource:
    def __init__(self, data: ScriptData, base: Path, seed: int, workers: int) -> None:
        script = read_yaml_script(base / data.script)
        bank = build_bank(script, "train", data.voices, data.echo_takes, seed, workers)
        held_out = encode_sets(question_sets(script, "dev", data.dev_voices, seed), workers)
        if not held_out:
            raise TrainingError(f"{data.script}: nothing to validate on; add `dev` phrasings")
        self.script: Script | None = script
        self.identity = digest(script)
        self._train = Splicer(bank, data.timing, data.echo_share)
        self._dev = Splicer(Bank(script, bank.answers, held_out), data.timing)
        self.codec = self._train.codec

    def row(self, stage: Stage, seed: int, step: int, index: int) -> Row:
        random = np.random.default_rng(seed_of(seed, stage.name, step, index))
        return Row(self._train.dialogue(stage.frames, random), random.random() < CARRY_SHARE)

    def validation(self, stage: Stage) -> list[Conversation]:
        random = np.random.default_rng(0)
        return [self._dev.dialogue(stage.frames, random) for _ in range(stage.validation_rows)]

    def texts(self) -> set[str]:
        return {utterance.turn.text for utterance in self._train.questions}


def vocabulary(sources: dict[str, Source]) -> list[str]:
    texts = {text for source in sources.values() for text in source.texts()}
    return sorted({word for text in texts for word in words_of(text)})


def draw_rows(
    sources: dict[str, Source], stage: Stage, seed: int, step: int, rows: range
) -> list[Row]:
    mix = stage.mix or dict.fromkeys(sources, 1.0)
    shares = np.array(list(mix.values())) / sum(mix.values())
    drawn = []
    for index in rows:
        random = np.random.default_rng(seed_of(seed, "source", stage.name, step, index))
        row = sources[random.choice(list(mix), p=shares)].row(stage, seed, step, index)
        drawn.append(row if step < stage.stateful_until else row._replace(continues=False))
    return drawn


def prefetched(draw: Callable[[int], list[Row]], steps: range) -> Iterator[list[Row]]:
    """Each step's rows, prepared by a thread while the steps before it run."""
    with ThreadPoolExecutor(1) as thread:
        pending: deque[Future[list[Row]]] = deque()
        for step in steps:
            pending.append(thread.submit(draw, step))
            if len(pending) > 3:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
