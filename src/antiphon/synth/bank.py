"""Everything that a script's dialogues are spliced from, voiced and encoded once."""

import math
from collections import defaultdict
from dataclasses import dataclass

from pydantic import Field

from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation, Turn
from antiphon.corpus.shard import read_shard
from antiphon.files import seed_of
from antiphon.progress import track
from antiphon.schema import Schema
from antiphon.synth.answers import Answer
from antiphon.synth.cast import ask, user_voices
from antiphon.synth.clips import synthesise_all
from antiphon.synth.scenes import Line, SceneSet
from antiphon.synth.script import Script, Split
from antiphon.workers import parallel_map


class Voicing(Schema):
    """How much speech one engine supplies."""

    clips: int = Field(ge=1)  # for each question of weight 1
    takes: int = Field(1, ge=1)  # rooms that each clip is played in: cheaper than a new clip


@dataclass(frozen=True)
class Bank:
    script: Script
    answers: dict[str, Answer]
    scenes: list[Conversation]


def question_sets(
    script: Script, split: Split, voicing: dict[str, Voicing], seed: int
) -> list[SceneSet]:
    """One set for each round through the questions, so that asking for more keeps the old ones."""
    sets = []
    for engine, amount in voicing.items():
        rounds: dict[int, list[Line]] = defaultdict(list)
        for question in script.exchanges:
            if not user_voices(split, engine, question.language) or not question.has(split):
                continue
            for index in range(math.ceil(amount.clips * question.weight - 0.5)):
                asking = ask(question, split, engine, seed, index)
                rounds[int((index + 0.5) / question.weight)].append((asking.clip, asking.turn))
        sets += [
            SceneSet(tuple(lines), 1, seed_of(seed, split, engine, number, take))
            for number, lines in sorted(rounds.items())
            for take in range(amount.takes)
        ]
    return sets


def echo_sets(answers: dict[str, Answer], takes: int, seed: int) -> list[SceneSet]:
    lines = tuple((answer.clip, Turn("echo", 0, 0, text)) for text, answer in answers.items())
    return [SceneSet(lines, 1, seed_of(seed, "echo", take)) for take in range(takes)]


def encode_sets(sets: list[SceneSet], workers: int) -> list[Conversation]:
    codec = Mimi.load().fingerprint
    missing = [scenes for scenes in sets if not scenes.path(codec).exists()]
    synthesise_all([clip for scenes in missing for clip, _ in scenes.lines], workers)
    for _ in track(parallel_map(SceneSet.encode, missing, workers), "Encoding", len(missing)):
        pass
    return [scene for scenes in sets for scene in read_shard(scenes.path(codec))]
