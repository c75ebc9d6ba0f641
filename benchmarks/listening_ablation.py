"""What makes a small model listen: the faithful Dauys, with each listening option, and with all.

BOOKS is a corpus of monologues with speech units. Run it again to resume. Runs with different
seeds can share WORK at the same time.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import yaml

from antiphon.audio import FRAME, FRAME_RATE, RATE, sounding_span
from antiphon.bench.exam import synthetic_items
from antiphon.bench.generate import generate
from antiphon.bench.judge import Judge
from antiphon.bench.listening import OPENING, SPEECH, measure_listening
from antiphon.bench.partners import SAME_VOICE, TIMED
from antiphon.bench.samples import Sample
from antiphon.bench.statistics import mean, share
from antiphon.bench.subject import Subject
from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.corpus.encoding import codec
from antiphon.files import write_text
from antiphon.synth.answers import voice_answers
from antiphon.synth.readers import read_script
from antiphon.training.recipe import SHIPPED
from antiphon.training.run import train
from antiphon.workers import cores

TOPICS = "colours", "opposites", "baby animals"
SEEDS, ITEMS = (0, 1, 2), 50  # items for each seed and engine
LEAD, GAP, AFTER = 0.5, 0.2, 3.0  # seconds


def loss(setting):
    return [f"stages.{stage}.losses.{setting}" for stage in (1, 2)]


UNFROZEN = ["model.ear.trainable=true"]
OPTIONS = {
    "more dialogue (H2)": ["stages.1.groups={children: 7, books: 1}"],
    "unfrozen ear (H5)": UNFROZEN,
    "ear added to the input (H5)": ["model.tower.add_ear=true"],
    "ear features": ["model.ear.input=features", *loss("intent=0")],  # which needs codes
    # In place of one Mamba-2 block, of the same size.
    "spotter": [
        "model.ear.blocks=1",
        "model.ear.spotter={convolutions: 2, detectors: 96, windows: 3, shortest_window: 8}",
    ],
    "unfrozen ear, question loss": UNFROZEN + loss("question=1"),
    "the same, named to the tower": [*UNFROZEN, *loss("question=1"), "model.ear.names=1"],
    "weight on openings": loss("opening_weight=4"),
}
VARIANTS = {"faithful": [], **OPTIONS, "all": [x for changes in OPTIONS.values() for x in changes]}
GAPS = f"CB0 gap/{TIMED}/{SPEECH}", f"CB0 gap/{SAME_VOICE}/{OPENING}"


def write_script(path):
    starter = yaml.safe_load((SHIPPED / "scripts" / "starter-en.yaml").read_bytes())
    topics = {name: starter["topics"][name] | {"unknown": []} for name in TOPICS}
    write_text(path, json.dumps({"openers": starter["openers"], "topics": topics}))


def dialogue(name, item, answer):
    """A test question, encoded once for all variants, with its right answer."""
    question = item.load()
    start, end = (LEAD + sample / RATE for sample in sounding_span(question))
    heard = np.pad(question, (round(LEAD * RATE), round(AFTER * RATE)))
    codes, features = codec(False).analyse([heard])[0]
    agent, at = np.tile(SILENCE, (len(codes), 1)), round((end + GAP) * FRAME_RATE)
    agent[at:][: len(answer.codes)] = answer.codes
    said = Turn("answer", at / FRAME_RATE, (at * FRAME + answer.length) / RATE)
    user = Channel.of(item.voice, codes, (Turn("question", start, end, item.name),), features)
    return Conversation(name, "en", "", Channel.of("", agent, (said,)), user)


def examine(subject, items, dialogues, judge, seed):
    """The network runs freely. It is right if it starts after the question and Whisper agrees."""
    sampling, replies, early = subject.folder.config.sampling, [], []
    for batch in subject.batches(dialogues):
        said = generate(subject.network, batch, sampling, seed).numpy()
        for codes, asked in zip(said, batch.conversations, strict=True):
            speech = np.flatnonzero(codes[: asked.frames, 0] != SILENCE[0])
            early.append(not len(speech) or speech[0] / FRAME_RATE < asked.user.turns[0].end)
            replies.append(codes[:0] if early[-1] else codes[speech[0] - 1 : speech[-1] + 2])
    distinct = {reply.tobytes(): reply for reply in replies if len(reply)}
    heard = dict(
        zip(distinct, judge.hear([*map(subject.mimi.decode, distinct.values())]), strict=True)
    )
    return [
        not wrong and judge.accepts(heard[reply.tobytes()], item.question)
        for wrong, reply, item in zip(early, replies, items, strict=True)
    ]


def folder_of(variant, seed):
    return arguments.work / f"{list(VARIANTS).index(variant)}-{seed}"


def run(seed, variants):
    path = arguments.work / "script.yaml"
    write_script(path)
    script = read_script(path)
    answers, judge = voice_answers(script, cores()), Judge(script)
    items = [
        item
        for engine in ("piper", "kokoro")
        for item in synthetic_items(script, "test", engine, ITEMS, seed, True, cores())
    ]
    dialogues = [dialogue(str(n), i, answers[i.question.answer]) for n, i in enumerate(items)]
    data = [f"data.{name}.corpus={arguments.books.resolve()}" for name in ("heard", "books")]
    data += [f"data.children.script={path.resolve()}", f"seed={seed}"]
    for variant in variants:
        folder, start = folder_of(variant, seed), time.monotonic()
        train(str(Path(__file__).with_suffix(".yaml")), folder, data + VARIANTS[variant])
        seconds, subject = time.monotonic() - start, Subject(str(folder))
        report = subject.report(seed)
        measure_listening(subject, Sample(folder, dialogues, [], {}), report, parts=())
        measures = report.as_json()["measures"]
        result = {gap: list(measures[gap]["items"].values()) for gap in GAPS} | {
            "right": examine(subject, items, dialogues, judge, seed),
            "parameters": sum(subject.network.components().values()),
            "seconds": seconds,
        }
        write_text(folder / "result.json", json.dumps(result))


def show():
    print("| Design | Parameters | Right | By seed | Timed swap | Same voice, first 2 s |")
    for variant in VARIANTS:
        paths = [folder_of(variant, seed) / "result.json" for seed in SEEDS]
        if not (results := [json.loads(path.read_bytes()) for path in paths if path.exists()]):
            continue
        right = share([outcome for result in results for outcome in result["right"]])
        cells = [
            variant,
            f"{results[0]['parameters'] / 1e6:.2f}M",
            "{share:.0%} [{low:.0%}, {high:.0%}]".format(**right),
            ", ".join(f"{np.mean(result['right']):.0%}" for result in results),
        ]
        for gap in GAPS:
            estimate = mean(np.concatenate([result[gap] for result in results]))
            cells.append("{:+.3f} [{:+.3f}, {:+.3f}]".format(*estimate))
        print(f"| {' | '.join(cells)} | {max(result['seconds'] for result in results):.0f} s")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("books", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--seed", type=int, action="append", choices=SEEDS)
parser.add_argument("--variant", action="append", choices=VARIANTS)
arguments = parser.parse_args()

if __name__ == "__main__":
    for seed in arguments.seed or SEEDS:
        chosen = arguments.variant or VARIANTS
        if left := [v for v in chosen if not (folder_of(v, seed) / "result.json").exists()]:
            run(seed, left)
    show()
