"""Wordings that a script does not list: some mean the same, and some are near misses.

Trained on a few templates, a model answers whatever has their tune. These make it listen for the
words that decide the answer, and for nothing else.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice

from antiphon.conversation import LINK_SLOTS
from antiphon.synth.patterns import expression, realise
from antiphon.synth.script import Question, Script
from antiphon.text.keywords import FUNCTION_WORDS
from antiphon.text.words import words_of

COMMON_SHARE = 0.25  # of a language's topics: a word in more says nothing of the topic
MAX_EDITS = 4
CHATTER_SHARE = 0.5  # of varied questions, which get a run of words from talk that is declined
BORROWED_SHARE = 0.3  # likewise, which get a word that other topics are asked with
CHATTER_WORDS = 2, 5
CHATTER_SAMPLES = 24  # of each declined template
MAX_COMPARED = 50  # other questions, when asking whether some words are a whole one

Words = Sequence[str]


@dataclass(frozen=True)
class _Lexicon:
    """One language's words, by the part that they play."""

    common: frozenset[str]
    fillers: list[str]  # the common ones that can be voiced
    neutral: list[str]  # in no known question, and no near miss's subject
    strange: list[str]  # in no known question
    values: list[str]  # of known questions' slots
    topical: list[str]  # the other words of known questions
    chatter: list[Words]  # runs of words that decide nothing, from talk that is declined


def _group(question: Question) -> str:
    return question.topic if question.slots else question.id


def _values(question: Question) -> set[str]:
    said = (value for slot, value in question.slots.items() if slot not in LINK_SLOTS)
    return set(words_of(" ".join(said)))


def _samples(questions: list[Question]) -> list[Words]:
    chance = random.Random(0)
    patterns = sorted({p.pattern for q in questions for p in q.phrasings_for("train")})
    return [words_of(realise(p, chance)) for p in patterns for _ in range(CHATTER_SAMPLES)]


def _runs(sentences: Iterable[Words], allowed: set[str]) -> list[Words]:
    """Their stretches that have only these words."""
    runs = {
        tuple(run)
        for sentence in sentences
        for fits, run in groupby(sentence, allowed.__contains__)
        if fits
    }
    return [run for run in sorted(runs) if len(run) >= CHATTER_WORDS[0]]


class Reworder:
    """It reads training phrasings only, and uses only words that `can_voice` allows."""

    def __init__(
        self,
        script: Script,
        can_voice: Callable[[str], bool],
        talk: Mapping[str, Sequence[Words]] = {},
    ) -> None:
        """`talk` is more speech outside the script, by language."""
        self._questions = {question.id: question for question in script.exchanges}
        spelled = cache(lambda pattern: frozenset(words_of(pattern)))
        self._vocabulary = {
            q.id: frozenset[str]().union(*(spelled(p.pattern) for p in q.phrasings_for("train")))
            for q in script.exchanges
        }
        self._users: dict[str, set[str]] = defaultdict(set)  # of each word
        self._any: dict[str, frozenset[str]] = {}  # words that any question of a group has
        self._all: dict[str, frozenset[str]] = {}
        for question in script.exchanges:
            words, group = self._vocabulary[question.id], _group(question)
            for word in words:
                self._users[word].add(question.id)
            if not question.declined:
                self._any[group] = self._any.get(group, words) | words
                self._all[group] = self._all.get(group, words) & words
        self._lexicons = {
            language: self._lexicon(
                [q for q in script.exchanges if q.language == language],
                can_voice,
                talk.get(language, []),
            )
            for language in {question.language for question in script.exchanges}
        }

    def _lexicon(
        self, questions: list[Question], can_voice: Callable[[str], bool], talk: Sequence[Words]
    ) -> _Lexicon:
        known = [question for question in questions if not question.declined]
        groups = {_group(question) for question in known}
        spread = Counter(word for group in groups for word in self._any[group])
        values = set[str]().union(*map(_values, known)) & spread.keys()
        frequent = {w for w, n in spread.items() if n > max(COMMON_SHARE * len(groups), 2)}
        common = frozenset((frequent - values) | (spread.keys() & FUNCTION_WORDS))
        declined = [question for question in questions if question.declined]
        strange = set[str]().union(*(self._vocabulary[q.id] for q in declined)) - spread.keys()
        neutral = strange - set[str]().union(*map(_values, declined))
        unwritten = set[str]().union(*talk) - spread.keys() - strange
        parts = common, neutral, strange, values - common, spread.keys() - values - common
        fillers, neutrals, stranges, named, topical = (sorted(filter(can_voice, p)) for p in parts)
        idle = {*fillers, *neutrals, *filter(can_voice, unwritten)}
        chatter = _runs([*_samples(declined), *talk], idle)
        return _Lexicon(common, fillers, neutrals, stranges, named, topical, chatter)

    def _fits(self, words: Iterable[str]) -> set[str]:
        """The questions that have all these words, leaving aside words that none has."""
        users = sorted((self._users[word] for word in set(words) if word in self._users), key=len)
        return users[0].intersection(*users[1:]) if users else set(self._questions)

    def _subject(self, question: Question) -> set[str]:
        """The words that tell it from the rest of its topic. A table's question has none."""
        own = self._vocabulary[question.id] - self._all[_group(question)]
        return _values(question) | own if question.slots else set()

    def deciding(self, question: Question) -> frozenset[str]:
        words = self._vocabulary[question.id] - self._lexicons[question.language].common
        return words & self._subject(question) if question.slots else words

    def varied(self, question: Question, words: Words, chance: random.Random) -> list[str]:
        """With words dropped, changed and added, as long as no other question comes to fit."""
        lexicon, words = self._lexicons[question.language], list(words)
        if question.declined or len(words) < 3:
            return words
        own, subject = self._vocabulary[question.id], self._subject(question)
        telling = self._any[_group(question)] - own  # such as "not"

        def harmless(extra: Words) -> list[str]:
            return [word for word in extra if word not in telling and word not in subject]

        def insert(place: int, extra: Words) -> None:
            if not (0 < place < len(words) and {words[place - 1], words[place]} <= subject):
                words[place:place] = harmless(extra)

        for _ in range(chance.randint(1, MAX_EDITS)):
            place, roll = chance.randrange(len(words)), chance.random()
            stock = lexicon.neutral if chance.random() < 0.5 else lexicon.fillers
            extra = harmless(chance.choices(stock, k=chance.choice((1, 1, 2))) if stock else [])
            if roll < 0.4:
                insert(chance.choice((0, place, place, place, len(words))), extra)
            elif words[place] not in subject and self._is_spare(question, words, place):
                # The last word is changed, not dropped: the rest would sound like half a question.
                changed = roll < 0.75 or place == len(words) - 1
                words[place : place + 1] = (extra or [words[place]]) if changed else []
        named = subject.intersection(words)
        if named and lexicon.topical and not question.pieces and chance.random() < BORROWED_SHARE:
            borrowed = chance.choice(lexicon.topical)
            if self._fits([*named, borrowed]) <= {question.id}:
                insert(chance.randrange(len(words)), [borrowed])
        # So that it declines for what a question lacks, and not for what else is said.
        if lexicon.chatter and chance.random() < CHATTER_SHARE:
            run, length = chance.choice(lexicon.chatter), chance.randint(*CHATTER_WORDS)
            start = chance.randint(0, max(len(run) - length, 0))
            place = chance.choice((0, 0, chance.randrange(len(words)), len(words)))
            insert(place, run[start : start + length])
        return words

    def _is_spare(self, question: Question, words: list[str], place: int) -> bool:
        own, common = self._vocabulary[question.id], self._lexicons[question.language].common
        before, after = own & set(words), own & {*words[:place], *words[place + 1 :]}
        subject, fitting = self._subject(question), self._fits(before - common)
        if len(words) < 4 or (before - common - subject and not after - common - subject):
            return False
        if question.pieces:  # its slots say it all
            return True
        groups = {_group(q) for q in map(self._questions.__getitem__, fitting) if not q.declined}
        same = self._fits(after - common) == fitting and self._fits(after) == self._fits(before)
        return same and len(groups) == 1

    def near_miss(self, question: Question, words: Words, chance: random.Random) -> list[str]:
        """Its words about something else, or its subject in other words. Empty if that fails."""
        lexicon, own = self._lexicons[question.language], self._vocabulary[question.id]
        content = [word for word in words if word in own and word not in lexicon.common]
        subject, roll = self._subject(question), chance.random()
        if not lexicon.neutral or not content:
            return []
        if roll < 0.1:
            stocks = chance.choices((lexicon.strange, lexicon.fillers), k=chance.randint(1, 10))
            return [chance.choice(stock or lexicon.strange) for stock in (*stocks, lexicon.strange)]
        stock, gone = lexicon.strange, {word for word in content if word in subject}
        if not question.slots:
            gone = {word for word in content if self._known(self._fits([word])) == {question.id}}
            gone = gone or set(content)
        elif roll < 0.15 and self._needs_its_frame(question):
            stock, gone = lexicon.neutral, set(content) - subject
        elif roll < 0.35 and not question.pieces:
            stock = [word for word in lexicon.values if word not in self._any[question.topic]]
        if gone and question.slots and gone <= subject and not question.pieces:
            values = [set(words_of(value)) & gone for value in question.slots.values()]
            gone = chance.choice([value for value in values if value] or [gone])
        if not gone or not stock:
            return []
        changed = [chance.choice(stock) if word in gone else word for word in words]
        borrowed = set(changed) - set(words) - set(lexicon.strange)
        return (
            [] if borrowed and self._known(self._fits(set(changed) - lexicon.common)) else changed
        )

    def _known(self, ids: set[str]) -> set[str]:
        return {name for name in ids if not self._questions[name].declined}

    def _needs_its_frame(self, question: Question) -> bool:
        """Whether every template has a telling word besides its subject."""
        plain = self._lexicons[question.language].common | self._subject(question)
        templates = (realise(phrasing.pattern) for phrasing in question.phrasings_for("train"))
        return not question.pieces and all(set(words_of(text)) - plain for text in templates)

    def is_whole(self, question: Question, words: Words) -> bool:
        """Whether the first words of this question could be all of it, or all of another."""
        letters = "".join(words)
        others = islice(sorted(self._known(self._fits(words))), MAX_COMPARED)
        return any(
            expression(p.pattern).search(letters) for p in question.phrasings_for("train")
        ) or any(
            expression(phrasing.pattern).match(letters)
            for other in others
            for phrasing in self._questions[other].phrasings_for("train")
        )
