"""Import against `transformers`' Mimi, the other stages of an import, and splicing."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
from transformers import MimiModel

from antiphon.audio import FRAME_RATE, RATE, read_channels, write_wav
from antiphon.corpus.importer import ImportOptions, import_corpus
from antiphon.speech.activity import VoiceDetector
from antiphon.speech.aligner import Aligner
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.answers import voice_answers
from antiphon.synth.asker import Variety
from antiphon.synth.bank import Bank, Voicing, echo_sets, empty_rooms, encode_sets, question_sets
from antiphon.synth.clips import Clip
from antiphon.synth.plan import Timing
from antiphon.synth.pool import Pool
from antiphon.synth.readers import read_script
from antiphon.synth.splice import Splicer
from antiphon.workers import cores

TEXT = "A fox ran along the river looking for a place to cross. The water was cold and quick."
TABLE = "question,answer\nWhat colour is the sky?,The sky is blue.\nWhat is hot?,Fire is hot.\n"
SECONDS = 20

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=4)
parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with one thread")
arguments = parser.parse_args()
clock = time.process_time if arguments.cpu_time else time.perf_counter


def speeds(seconds, *works):
    """Times real time, for each work in each round. They take turns, after a round to warm up."""
    rounds = []
    for number in range(arguments.rounds + 1):
        rounds.append([])
        for work in works:
            start = clock()
            work(number)
            rounds[-1].append(seconds / (clock() - start))
    return np.array(rounds[1:]).T


def show(name, values):
    print(f"{name}: {median(values):,.2f}x ({min(values):,.2f} to {max(values):,.2f})")


def importing(folder, clip):
    path, speech = folder / "call.wav", np.resize(clip, SECONDS * RATE)
    write_wav(path, np.stack([speech, np.roll(speech, RATE)], axis=1))
    # With words for both sides, an import only decodes, checks, encodes and writes.
    words = [["fox", [1, 2], "SPEAKER_MAIN"], ["fox", [2, 3], "SPEAKER_USER"]]
    path.with_suffix(".json").write_text(json.dumps({"alignments": words}))
    peer = MimiModel.from_pretrained("kyutai/mimi").eval()

    @torch.inference_mode()
    def theirs(_):
        peer.encode(torch.tensor(read_channels(path).T[:, None]), num_quantizers=8)

    ours, peers = speeds(
        2 * SECONDS, lambda n: import_corpus(path, folder / str(n), ImportOptions(), 1), theirs
    )
    show("Import, channel seconds a second", ours)
    show("transformers' Mimi", peers)
    show("Import against transformers", ours / peers)


def other_stages(clip):
    aligner, recogniser = Aligner(), Recogniser()

    def detect(_):
        detector = VoiceDetector()
        detector.feed(clip)
        detector.segments()

    def recognise(_):  # a new level each time, or the transcript would come from the cache
        recogniser.transcribe([clip * np.random.default_rng().uniform(0.5, 1)])

    found = speeds(len(clip) / RATE, detect, lambda _: aligner.align(clip, TEXT), recognise)
    for name, values in zip(("Voice detection", "Alignment", "Recognition"), found, strict=True):
        show(name, values)


def splicing(folder):
    (folder / "script.csv").write_text(TABLE)
    script = read_script(folder / "script.csv")
    answers = voice_answers(script, 1, ["piper:en_US-ljspeech-medium"])
    sets = question_sets(script, "train", {"espeak": Voicing(clips=1)}, 0)
    sets += [empty_rooms(0), *echo_sets(answers, 1, 0)]
    bank, variety = Bank(script, answers, Pool(encode_sets(sets, 1))), Variety(echo_share=0.25)
    splicer, random = Splicer(bank, Timing(interruptions=0.1), variety), np.random.default_rng(0)

    def splice(_):
        for _ in range(300):
            splicer.dialogue(192, random)

    show("Splicing, on one core", *speeds(300 * 192 / FRAME_RATE, splice))


torch.set_num_threads(cores())
print(f"{cores()} threads, {arguments.rounds} rounds: median (least to most)")
with tempfile.TemporaryDirectory() as scratch:
    spoken = Clip(TEXT, "piper:en_US-ljspeech-medium").samples()
    importing(Path(scratch), spoken)
    other_stages(spoken)
    splicing(Path(scratch))
