"""From a script and some minutes to a recipe: how many voices, and how many steps."""

import math
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from antiphon.audio import FRAME_RATE
from antiphon.errors import SettingError
from antiphon.synth.cast import user_voices
from antiphon.synth.script import Question, Script
from antiphon.training.recipe import Recipe, read_recipe
from antiphon.workers import cores

RECIPE = Path(__file__).with_name("recipe.yaml")

# Seconds of one core, on a machine whose matrix products reach REFERENCE_FLOPS.
REFERENCE_FLOPS = 90e9
START_UP = 90
ANSWERING = 1.5  # to voice, encode and check a second of an answer
VOICING = {"kokoro": 0.8, "piper": 0.1, "flite": 0.03, "espeak": 0.03}  # a second of a question
ENCODING = 0.13  # likewise, with the silence around it
FRAME_COSTS = {"ear": 3e-4, "dialogue": 7.5e-4}  # to train on a frame
THREAD_SHARE = 0.4  # of a core, that each further thread adds to training

# What an effort of 1 gets.
CLIPS = {"kokoro": 2, "piper": 8, "flite": 4, "espeak": 2}  # of each question
WORDS = {"kokoro": 80, "piper": 600, "flite": 600, "espeak": 0}  # in lists, in each language
WORD_SECONDS = 0.4
KOKORO_TAKES = 2
# Where slots make up a reply, each value must be heard in many voices, and Kokoro has the most.
PIECED_CLIPS = CLIPS | {"kokoro": 5}
HEARINGS = 400  # of each question, by the ear alone
SAYINGS = 100  # of each answer
PIECED_LOSSES = {"ear": {"slots": 2}, "dialogue": {"slots": 2, "swap_states": True}}
BATCH_FRAMES = 1152
UNLEARNING_STEPS = 100  # of each stage, to leave the starter's script behind
EFFORTS = [0.1 * 1.1**n for n in range(40)]


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    seconds: float  # expected, from empty caches


def spoken_seconds(text: str) -> float:
    return 0.4 + 0.3 * len(text.split())


def machine_speed() -> float:
    """Of one core, against the reference."""
    matrix, times, threads = torch.ones(768, 768), [], torch.get_num_threads()
    torch.set_num_threads(1)
    for _ in range(5):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    torch.set_num_threads(threads)
    return 2 * 768**3 / min(times) / REFERENCE_FLOPS


def make_plan(
    script: Script, data: dict[str, Any], minutes: float | None, seed: int, speed: float
) -> Plan:
    """The greatest effort that fits in `minutes`. `data` says how to read the script."""
    if minutes is None:
        return _plan(script, data, 1.0, seed, speed)
    plans = [_plan(script, data, effort, seed, speed) for effort in EFFORTS]
    if plans[0].seconds > 60 * minutes:
        least = math.ceil(plans[0].seconds / 60)
        raise SettingError(f"this script needs at least {least} minutes here, not {minutes:g}")
    return [plan for plan in plans if plan.seconds <= 60 * minutes][-1]


def _voices(script: Script, effort: float) -> dict[str, dict[str, int]]:
    """The shares of engines that are not installed, or lack a language, go to Piper or Kokoro."""
    programs = {"flite": "flite", "espeak": "espeak-ng"}
    usable = [
        engine
        for engine in CLIPS
        if (engine not in programs or shutil.which(programs[engine]))
        and any(user_voices("train", engine, q.language) for q in script.exchanges)
    ]
    scale = effort * sum(CLIPS.values()) / sum(CLIPS[engine] for engine in usable)
    clips = PIECED_CLIPS if any(question.pieces for question in script.exchanges) else CLIPS
    takes = dict.fromkeys(usable, 1) | {"kokoro": KOKORO_TAKES}
    return {
        e: {
            "clips": max(round(scale * clips[e]), 1),
            "takes": takes[e],
            "words": round(scale * WORDS[e]),
        }
        for e in usable
    }


def _plan(script: Script, data: dict[str, Any], effort: float, seed: int, speed: float) -> Plan:
    def asking(question: Question) -> float:
        return spoken_seconds(question.example)

    voices, questions = _voices(script, effort), script.exchanges
    asked = sum(q.weight * asking(q) for q in questions)
    listed = len(script.languages) * WORD_SECONDS
    answers = {text for q in questions for text in q.pieces or [q.answer]}
    synthesis = ANSWERING * sum(map(spoken_seconds, answers)) + sum(
        (asked * amount["clips"] + listed * amount["words"])
        * (VOICING[engine] + amount["takes"] * ENCODING)
        for engine, amount in voices.items()
    )
    exchange = {
        q.id: asking(q) + sum(map(spoken_seconds, q.pieces or [q.answer])) + q.wait + 1.5
        for q in questions
    }
    longest = [*exchange.values()]
    longest += [sum(exchange[q.id] for q in dialogue.exchanges) for dialogue in script.dialogues]
    frames = 32 * math.ceil(max(1.3 * max(longest) + 2, 22) * FRAME_RATE / 32)
    rows = max(BATCH_FRAMES // frames, 2)
    needed = {  # seconds of training
        "ear": HEARINGS * sum(q.weight * (asking(q) + 1) for q in questions),
        "dialogue": SAYINGS * sum(q.weight * exchange[q.id] for q in questions),
    }

    recipe, training = read_recipe(RECIPE).model_dump(), 0.0
    pieced = any(question.pieces for question in questions)
    for stage in recipe["stages"]:
        own_steps = needed[stage["name"]] * FRAME_RATE / (rows * frames)
        steps = max(round(effort * (UNLEARNING_STEPS + own_steps)), 20)
        stage |= {"steps": steps, "stateful_until": steps, "rows": rows, "frames": frames}
        stage |= {"validate_every": -(-steps // 2)}
        stage["losses"] |= PIECED_LOSSES[stage["name"]] if pieced else {}
        training += steps * rows * frames * FRAME_COSTS[stage["name"]]
    development = {"piper" if "piper" in voices else "kokoro": {"clips": 1}}
    for source in recipe["data"].values():
        source |= data | {"voices": voices, "dev_voices": development}
    recipe |= {"options": {"hold_slots": pieced}, "seed": seed}
    seconds = START_UP + synthesis / cores() + training / (1 + THREAD_SHARE * (cores() - 1))
    return Plan(Recipe.model_validate(recipe), seconds / speed)
