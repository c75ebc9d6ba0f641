"""What the user says in a spliced dialogue, and how: an endless run of questions and answers."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat

from antiphon.audio import FRAME, FRAME_RATE, RATE, frames_in
from antiphon.codec.constants import Codes
from antiphon.conversation import Turn, Word
from antiphon.errors import ScriptError
from antiphon.schema import Schema
from antiphon.synth.bank import Bank
from antiphon.synth.plan import Timing, Utterance, draw
from antiphon.synth.pool import Take
from antiphon.synth.scenes import ROOM_TONE_FRAMES
from antiphon.synth.script import Question
from antiphon.text.words import words_of

MAX_STRETCH = 1.6
VARIED_SHARE = 0.7  # of assembled questions; the rest keep a template's words
UNTOLD_SHARE = 0.3  # of a fresh call's first facts: asked for before they are told
SAFE_PAUSE = 0.7  # of a question's `wait`: so long a pause may follow even a whole question

Voiced = Take | Codes  # a user's clip, or the agent's


class Variety(Schema):
    emphasis: dict[str, PositiveFloat] = {}  # how much more often to ask, by topic or language
    empty_emphasis: PositiveFloat = 1.0  # likewise within a topic, for each slot that is left empty
    echo_share: float = Field(0.0, ge=0, le=1)  # of dialogues
    slow_share: float = Field(0.0, ge=0, le=1)  # of questions that are drawn out
    assembled_share: float = Field(0.0, ge=0, le=1)  # of questions, made of other clips' words
    near_miss_share: float = Field(0.0, ge=0, le=1)  # of questions, changed so as to be declined
    recorded_share: float = Field(0.0, ge=0, le=1)  # of questions: recorded talk, to be declined
    fact_share: float = Field(0.0, ge=0, le=1)  # of questions that tell one, beyond their weight


def said(take: Take, turn: Turn) -> Utterance[Voiced]:
    return Utterance(take, "user", take.length, turn, take.phase)


def labelled(question: Question) -> Turn:
    """What the ear is to name. All refusals are one, and slots tell a pieced answer's apart."""
    if question.declined:
        return Turn("question", 0, 0, question=f"declined/{question.language}")
    name = question.topic if question.pieces else question.id
    return Turn("question", 0, 0, question=name, concept=question.concept, slots=question.slots)


def weights(questions: list[Question], variety: Variety) -> list[float]:
    """How often to ask each. Emphasis on empty slots leaves a topic's share as it is."""
    raised = [q.weight * variety.empty_emphasis ** [*q.slots.values()].count("") for q in questions]
    before, after = defaultdict[str, float](float), defaultdict[str, float](float)
    for question, weight in zip(questions, raised, strict=True):
        before[question.topic] += question.weight
        after[question.topic] += weight
    more = variety.emphasis
    return [
        weight * (before[q.topic] / after[q.topic]) * more.get(q.topic, 1) * more.get(q.language, 1)
        for q, weight in zip(questions, raised, strict=True)
    ]


class Asker:
    def __init__(self, bank: Bank, timing: Timing, variety: Variety) -> None:
        self.bank, self.timing, self.variety = bank, timing, variety
        script, pool = bank.script, bank.pool

        def can_ask(question: Question) -> bool:
            made = variety.assembled_share and all(map(pool.has, words_of(question.example)))
            return bool(question.id in pool.takes or made)

        self.languages = {labelled(q).question: q.language for q in script.exchanges}
        self._lone = [question for question in script.questions if can_ask(question)]
        self._dialogues = [d for d in script.dialogues if all(map(can_ask, d.exchanges))]
        self._refusals = {q.language: q for q in script.questions if q.declined}
        self._running = list(accumulate(weights(self._lone, variety)))
        if not self._lone and not self._dialogues:
            raise ScriptError("no question has been voiced; ask for more `clips`")
        told = sum(dialogue.exchanges[0].weight for dialogue in self._dialogues)
        self._fact_share = max(told / (told + sum(self._running[-1:])), variety.fact_share)

    def utterances(self, random_: Generator, fresh: bool) -> Iterator[Utterance[Voiced]]:
        chance = random.Random(int(random_.integers(1 << 60)))
        for question, take in self._questions(chance, fresh):
            yield self._delivered(question, take, random_)
            answer = self.bank.answers[question.answer]
            turn = replace(labelled(question), kind="answer", text=question.answer, slots={})
            wait = round(question.wait * RATE)
            yield Utterance(answer.codes, "agent", answer.length, turn, 0, question.declined, wait)

    def _questions(self, chance: random.Random, fresh: bool) -> Iterator[tuple[Question, Take]]:
        while True:
            if not self._dialogues or chance.random() >= self._fact_share:
                yield self._lone_question(chance)
                continue
            dialogue = chance.choice(self._dialogues)
            first, *rest = dialogue.exchanges
            refusal = self._refusals.get(dialogue.language)
            refers = bool(rest) and "refers_to" in rest[-1].slots
            if fresh and refusal and refers and chance.random() < UNTOLD_SHARE:
                yield refusal, self._take(rest[-1], chance)
            fresh = False
            link = {"tells_fact": first.topic} if refers else {}
            yield replace(first, slots=first.slots | link), self._take(first, chance)
            for _ in range(chance.randint(0, dialogue.between) if self._lone else 0):
                yield self._lone_question(chance)
            yield from ((question, self._take(question, chance)) for question in rest)

    def _lone_question(self, chance: random.Random) -> tuple[Question, Take]:
        (question,) = chance.choices(self._lone, cum_weights=self._running)
        take, refusal = self._take(question, chance), self._refusals.get(question.language)
        recorded = self.bank.recorded(question.language)
        if refusal and recorded and chance.random() < self.variety.recorded_share:
            talk, pool = chance.choice(recorded), self.bank.pool
            mixed = chance.random() < self.variety.assembled_share and all(
                map(pool.has, talk.words)
            )
            return refusal, pool.assemble(talk.words, chance) if mixed else talk
        if refusal and not question.declined and chance.random() < self.variety.near_miss_share:
            words = self.bank.reworder.near_miss(question, take.words, chance)
            if words and all(map(self.bank.pool.has, words)):
                return replace(refusal, wait=question.wait), self.bank.pool.assemble(words, chance)
        return question, take

    def _take(self, question: Question, chance: random.Random) -> Take:
        pool = self.bank.pool
        takes = pool.takes.get(question.id)
        if takes and chance.random() >= self.variety.assembled_share:
            return chance.choice(takes)
        phrasing = chance.choice(question.phrasings_for("train"))
        words = words_of(question.worded(phrasing, chance.getrandbits(60)))
        if not words or not all(map(pool.has, words)):
            if takes:
                return chance.choice(takes)
            words = words_of(question.example)
        varied = chance.random() < VARIED_SHARE
        return pool.assemble(
            self.bank.reworder.varied(question, words, chance) if varied else words, chance
        )

    def _delivered(self, question: Question, take: Take, random_: Generator) -> Utterance[Voiced]:
        """Sometimes slower, by repeating frames, and sometimes with a pause between two words."""
        spans = list(take.spans)
        if random_.random() < self.variety.slow_share:
            extra = random_.uniform(0, MAX_STRETCH - 1)
            spans = [np.repeat(s, 1 + (random_.random(len(s)) < extra)).tolist() for s in spans]
        at, pause = 0, []
        if len(spans) > 1 and random_.random() < self.timing.pauses:
            at, length = (
                int(random_.integers(1, len(spans))),
                draw(self.timing.pause_length, random_),
            )
            if question.wait or self.bank.reworder.is_whole(question, take.words[:at]):
                length = min(length, round(SAFE_PAUSE * question.wait * RATE))
            # The silence that follows whole questions, so that only the words tell the two apart.
            quiet = [*take.tail, *range(take.room_tone, take.room_tone + ROOM_TONE_FRAMES)]
            pause = np.resize(quiet, frames_in(length)).tolist()

        words, now = [], -take.phase / FRAME
        for index, (word, span) in enumerate(zip(take.words, spans, strict=False)):
            now += len(pause) * (index == at)
            words.append(Word(word, max(now, 0) / FRAME_RATE, (now + len(span)) / FRAME_RATE))
            now += len(span)
        turn = replace(labelled(question), text=take.text, words=tuple(words))
        return said(replace(take, spans=(*spans[:at], pause, *spans[at:])), turn)
