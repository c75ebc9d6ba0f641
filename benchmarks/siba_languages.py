"""Does a model from the recipe siba-small reply in the language that it was asked in?

    python benchmarks/siba_languages.py MODEL [--split dev]

Questions are held-out templates, each voice asks in every language, and no voice was trained on.
The model runs freely through the engine, with its default sampling. Text is judged by its
writing system, and speech as in the exam: by the closed set of answers, or else by Whisper.
"""

import argparse
import unicodedata
from collections import Counter
from itertools import count

import numpy as np

import antiphon
from antiphon.audio import RATE
from antiphon.bench.judge import Judge
from antiphon.engine.reply import converse
from antiphon.synth.acoustics import at_level
from antiphon.synth.answers import play_back, voice_answers
from antiphon.synth.clips import Clip
from antiphon.synth.readers import read_script
from antiphon.synth.script import Script

WRITING = {"hi": "DEVANAGARI", "te": "TELUGU", "en": "LATIN"}
VOICES = {"dev": ["m5", "f1"], "test": ["m6", "m8", "linda", "steph"]}  # eSpeak NG's variants
LEAD, TAIL = RATE // 2, 4 * RATE  # of silence around a question


def questions(scripts, split, total):
    """Each language in turn, and no clip twice."""
    clips = {}
    for index in range(total):
        turn, language = index // len(WRITING), list(WRITING)[index % len(WRITING)]
        topics = scripts[language].questions
        voice = VOICES[split][turn // len(topics) % len(VOICES[split])]
        question = topics[turn % len(topics)]
        wordings = (question.wording(split, 1000 * index + n)[1] for n in count())
        fresh = (Clip(text, f"espeak:{voice}", language) for text in wordings)
        clips[next(clip for clip in fresh if clip not in clips)] = question
    return clips


def writing_of(text):
    return {unicodedata.name(letter).split()[0] for letter in text if letter.isalpha()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("--split", choices=VOICES, default="test")
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--text-only", action="store_true", help="do not judge the speech")
    options = parser.parse_args()

    model = antiphon.load(options.model)
    scripts = {language: read_script(f"siba-{language}") for language in WRITING}
    asked = questions(scripts, options.split, options.questions)
    texts, sounds = [], []
    for seed, clip in enumerate(asked):
        call, heard = model.call(seed), np.pad(at_level(clip.samples(), -23), (LEAD, TAIL))
        spoken = np.concatenate(list(converse(call, [heard], run_on=False)))[:, 0]
        texts.append(" ".join(word.text for word in call.words))
        sounds.append(spoken)

    right = {
        "text": [writing_of(t) == {WRITING[c.language]} for c, t in zip(asked, texts, strict=True)]
    }
    if not options.text_only:
        everything = Script(tuple(q for script in scripts.values() for q in script.questions))
        judge, wanted = Judge(everything, detects=True), [clip.language for clip in asked]
        right["speech"] = np.equal(judge.detect(sounds), wanted)
        right["both"] = np.logical_and(right["text"], right["speech"])
        for language, script in scripts.items():
            takes = [play_back(model.mimi, a.codes) for a in voice_answers(script, 1).values()]
            print(f"The judge on the {language} reference answers:", *judge.detect(takes))
            print("  Whisper alone:", *judge.recogniser.languages(takes))
    right["answer"] = [text == q.answer for q, text in zip(asked.values(), texts, strict=True)]

    totals = Counter(clip.language for clip in asked)
    for name, marks in right.items():
        got = Counter(clip.language for clip, mark in zip(asked, marks, strict=True) if mark)
        parts = ", ".join(f"{language} {got[language]}/{n}" for language, n in totals.items())
        print(f"{name}: {got.total()}/{len(asked)} ({parts})")
    for clip, text, mark in zip(asked, texts, right["text"], strict=True):
        if not mark:
            print(f"  {clip.voice}: {clip.text} -> {text or '(nothing)'}")


if __name__ == "__main__":
    main()
