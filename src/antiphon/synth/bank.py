"""Everything that a script's dialogues are spliced from, voiced and encoded once."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, product
from pathlib import Path

from pydantic import Field

from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation, Turn
from antiphon.corpus.shard import read_shard
from antiphon.corpus.sources import find_recordings
from antiphon.errors import ScriptError
from antiphon.files import fingerprint, seed_of
from antiphon.progress import track
from antiphon.schema import Schema
from antiphon.synth.answers import Answer
from antiphon.synth.cast import BACKCHANNELS, HUMS, ask, user_voices
from antiphon.synth.clips import RecordedClip, synthesise_all
from antiphon.synth.patterns import escape, spellings
from antiphon.synth.pool import Pool, Take
from antiphon.synth.rewording import Reworder
from antiphon.synth.scenes import Line, SceneSet
from antiphon.synth.script import Phrasing, Question, Script, Split
from antiphon.text.words import words_of
from antiphon.workers import parallel_map

LINES_PER_EMPTY_ROOM = 100  # a smaller set goes without one
MURMUR_WEIGHT = 2
RECORDED = "recorded talk"  # in place of a question's id
MAX_RECORDED_WORDS = 30
LIST_WORDS, LISTS_PER_SET = 8, 40
SUBJECT_WEIGHT = 5  # times that a deciding word is listed, for each time that another is


class Voicing(Schema):
    """How much speech one engine supplies."""

    clips: float = Field(gt=0)  # for each question of weight 1
    takes: int = Field(1, ge=1)  # rooms that each clip is played in: cheaper than a new clip
    words: int = Field(0, ge=0)  # in each language, read as lists, for assembled questions


@dataclass(frozen=True)
class Bank:
    script: Script
    answers: dict[str, Answer]
    pool: Pool

    @cached_property
    def reworder(self) -> Reworder:
        talk = {
            code: [take.words for take in self.recorded(code)] for code in self.script.languages
        }
        return Reworder(self.script, self.pool.has, talk)

    def recorded(self, language: str) -> list[Take]:
        return self.pool.takes.get(f"{RECORDED}/{language}", [])


def question_sets(
    script: Script, split: Split, voicing: dict[str, Voicing], seed: int
) -> list[SceneSet]:
    """One set for each round through a file's questions, so that adding more keeps the old ones."""
    sets = []
    for engine, amount in voicing.items():
        rounds: dict[tuple[str, int], list[Line]] = defaultdict(list)
        for question in script.exchanges:
            if not user_voices(split, engine, question.language) or not question.has(split):
                continue
            wanted = amount.clips * question.weight
            lucky = seed_of(seed, question.id, engine) % 10**6 < wanted * 10**6
            for index in range(math.ceil(wanted - 0.5) if wanted >= 1 else lucky):
                asking = ask(question, split, engine, seed, index)
                number = int((index + 0.5) / question.weight) if wanted >= 1 else 0
                rounds[question.file, number].append((asking.clip, asking.turn))
        sets += [
            SceneSet(
                tuple(lines),
                int(len(lines) > LINES_PER_EMPTY_ROOM),
                seed_of(seed, split, engine, number, take),
            )
            for (_, number), lines in sorted(rounds.items())
            for take in range(amount.takes)
        ]
    return sets


def murmur_sets(
    script: Script, voicing: dict[str, Voicing], takes: int, seed: int
) -> list[SceneSet]:
    """What a listener says to mean "go on"."""
    murmurs = [
        Question(f"murmur/{language}", "", language, _murmurs(language), "", weight=MURMUR_WEIGHT)
        for language in script.languages
    ]
    once = {engine: Voicing(clips=amount.clips) for engine, amount in voicing.items()}
    lines = [
        (clip, Turn("backchannel", 0, 0, clip.text))
        for scenes in question_sets(Script(tuple(murmurs)), "train", once, seed)
        for clip, _ in scenes.lines
    ]
    return [SceneSet(tuple(lines), 0, seed_of(seed, "murmur", take)) for take in range(takes)]


def _murmurs(language: str) -> tuple[Phrasing, ...]:
    return tuple(Phrasing("", text) for text in (*HUMS, *BACKCHANNELS.get(language, ())))


def word_sets(script: Script, voicing: dict[str, Voicing], seed: int) -> list[SceneSet]:
    """Shuffled words: a deciding word in one more voice, for a fraction of a question's cost."""
    reworder, sets = Reworder(script, bool), []
    for language, (engine, amount) in product(script.languages, voicing.items()):
        if not user_voices("train", engine, language):
            continue
        own = [question for question in script.exchanges if question.language == language]
        patterns = {p.pattern for question in own for p in question.phrasings_for("train")}
        spelled = sorted({word for pattern in patterns for word in spellings(pattern)})
        deciding = set[str]().union(*(reworder.deciding(q) for q in own if not q.declined))
        stock = [
            w for w in spelled for _ in range(SUBJECT_WEIGHT if words_of(w)[0] in deciding else 1)
        ]
        chance, words = random.Random(seed_of(seed, language, engine)), list[str]()
        while len(words) < amount.words and stock:
            words += chance.sample(stock, len(stock))
        lines = []
        for index in range(amount.words // LIST_WORDS if stock else 0):
            text = escape(" ".join(words[index * LIST_WORDS :][:LIST_WORDS])) + chance.choice(".?")
            listed = Question("list", "", language, (Phrasing("", text),), "")
            clip = ask(listed, "train", engine, seed, index).clip
            lines.append((clip, Turn("speech", 0, 0, clip.text)))
        sets += [
            SceneSet(tuple(lines[start:][:LISTS_PER_SET]), 0, seed_of(seed, engine, start, take))
            for start in range(0, len(lines), LISTS_PER_SET)
            for take in range(amount.takes)
        ]
    return sets


def recorded_sets(script: Script, source: Path, seed: int) -> list[SceneSet]:
    """Real people's sentences, with transcripts, that ask nothing in the script."""
    recordings, skipped = find_recordings(source)
    if skipped:
        raise ScriptError(skipped[0])
    lines = []
    for recording in recordings:
        language = recording.language or script.languages[0]
        if language in script.languages and 0 < len(words_of(recording.text)) <= MAX_RECORDED_WORDS:
            path, name = recording.path, f"{RECORDED}/{language}"
            clip = RecordedClip(recording.text, fingerprint(path), language, file=path)
            lines.append((clip, Turn("speech", 0, 0, clip.text, question=name)))
    if not lines:
        raise ScriptError(
            f"{source}: no recording has a transcript of at most {MAX_RECORDED_WORDS} words "
            f"in {' or '.join(script.languages)}"
        )
    batches = batched(lines, LISTS_PER_SET, strict=False)
    return [SceneSet(batch, 0, seed_of(seed, RECORDED, n)) for n, batch in enumerate(batches)]


def empty_rooms(seed: int) -> SceneSet:
    return SceneSet((), 3, seed_of(seed, "empty"))


def echo_sets(answers: dict[str, Answer], takes: int, seed: int) -> list[SceneSet]:
    lines = tuple((a.clip, Turn("echo", 0, 0, text)) for text, a in answers.items() if a.clip)
    return [SceneSet(lines, 1, seed_of(seed, "echo", take)) for take in range(takes)]


def encode_sets(sets: list[SceneSet], workers: int) -> list[Conversation]:
    codec = Mimi.load().fingerprint
    missing = [scenes for scenes in sets if not scenes.path(codec).exists()]
    synthesise_all([clip for scenes in missing for clip, _ in scenes.lines], workers)
    for _ in track(parallel_map(SceneSet.encode, missing, workers), "Encoding", len(missing)):
        pass
    return [scene for scenes in sets for scene in read_shard(scenes.path(codec))]
