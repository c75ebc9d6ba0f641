"""A model taught from examples/coffee.yaml hears real orders, and must repeat every slot.

ORDERS has the recordings of the Picovoice Speech-to-Intent Benchmark, and their labels.json.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

import antiphon
from antiphon.audio import RATE, pad_to_frames, read_mono
from antiphon.bench.judge import Judge
from antiphon.bench.statistics import share
from antiphon.engine.reply import converse
from antiphon.progress import track
from antiphon.synth.answers import play_back, voice_answers
from antiphon.synth.readers import read_script
from antiphon.synth.script import Script
from antiphon.synth.takes import read_takes
from antiphon.text.words import words_of
from antiphon.workers import cores

SCRIPT = Path(__file__).parents[1] / "examples" / "coffee.yaml"
VALUES = yaml.safe_load(SCRIPT.read_bytes())["topics"]["with both"]["slots"]
LEAD = RATE // 2


def plain(text):
    return " ".join(words_of(text))


def with_amounts(name):
    amounts, kinds = VALUES[f"{name}_amount"], VALUES[f"{name}_kind"]
    return {f"{amount} {kind}".strip(): (amount, kind) for amount in amounts for kind in kinds}


ADDITIONS = {"milkAmount": with_amounts("milk"), "sugarAmount": with_amounts("sugar")}
PLAIN = {"size": "size", "roast": "roast", "numberOfShots": "shots", "coffeeDrink": "drink"}
VOCABULARY = {slot: VALUES[name] for slot, name in PLAIN.items()} | ADDITIONS
SLOT_OF = {plain(value): slot for slot, values in VOCABULARY.items() for value in values if value}
PHRASE = re.compile(rf"\b({'|'.join(sorted(SLOT_OF, key=len, reverse=True))})\b")


def parse(transcript):
    """Every value that it says, longest match first. A second value for a slot is an error."""
    return {(SLOT_OF[value], value) for value in PHRASE.findall(plain(transcript))}


def reference(label, template):
    """The script's answer to this order, joined from the pieces that the model was taught."""
    *before, drink = (label.get(slot, "") for slot in PLAIN)
    pieces = ["Okay,", *(f"{value}," for value in before if value), f"{drink}."]
    additions = [values[label[slot]] for slot, values in ADDITIONS.items() if slot in label]
    for word, (amount, kind) in zip(("With", "And"), additions, strict=False):
        pieces += [f"{word} {amount}".strip(), f"{kind}."]
    return replace(template, answer=" ".join(pieces), pieces=tuple(pieces))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("orders", type=Path)
arguments = parser.parse_args()

if __name__ == "__main__":
    labels = json.loads((arguments.orders / "labels.json").read_bytes())
    wanted = [{(slot, plain(value)) for slot, value in label.items()} for label in labels.values()]
    model, script = antiphon.load(arguments.model), read_script(SCRIPT)
    replies = []
    for seed, name in enumerate(track(labels, "Ordering", len(labels))):
        heard = pad_to_frames(np.pad(read_mono(arguments.orders / name), (LEAD, 0)))
        replies.append(np.concatenate([*converse(model.call(seed), [heard])])[:, 0])
    answers = [reference(label, script.known[0]) for label in labels.values()]
    takes = voice_answers(Script(tuple(answers)), cores(), taught=read_takes(Path(arguments.model)))
    references = [play_back(model.mimi, takes[question.answer].codes) for question in answers]

    judge = Judge(script)
    for title, sounds in (("The model", replies), ("The judge on references", references)):
        transcripts = judge.hear(sounds)
        errors = [parse(text) ^ slots for text, slots in zip(transcripts, wanted, strict=True)]
        score = "{share:.1%} [{low:.1%}, {high:.1%}]".format(**share([not e for e in errors]))
        by_slot = Counter(slot for error in errors for slot in dict(error))
        print(f"{title}: every slot right in {score} of {len(errors)} orders")
        print(f"  declined {sum(map(judge.declines, transcripts))}; wrong: {dict(by_slot)}")
