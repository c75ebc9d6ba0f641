"""Which conversations a corpus will have: a script dealt out as cards, one a conversation."""

import heapq
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import mean

from antiphon.errors import ScriptError
from antiphon.files import seed_of
from antiphon.synth.script import Chapter, Dialogue, Question, Script, Split


@dataclass(frozen=True)
class Card:
    id: str
    content: Dialogue | Chapter
    turn: int  # one more each time that its content is dealt, so that phrasings take turns
    seed: int  # the two sides of a minimal pair share it, and so their voice, room and timing

    @property
    def recorded(self) -> bool:
        """Whether the agent answers with recordings."""
        exchanges = self.content.exchanges if isinstance(self.content, Dialogue) else ()
        return any(question.recording for question in exchanges)


Hand = tuple[Dialogue | Chapter, ...]  # dealt together: one, or the two sides of a pair


@dataclass(frozen=True)
class _Pile:
    hands: list[Hand]  # dealt in turn
    weight: float


def deal(
    script: Script, split: Split, count: int | None, exchanges: int, balance: bool, seed: int
) -> list[Card]:
    """`count` cards, in proportion to the weights; by default, as many as the weights add up to."""
    piles = _piles(script, split)
    if not piles:
        raise ScriptError(f"the script has no `{split}` phrasings")
    piles = _balanced(piles, seed) if balance else piles
    others = _Others(piles)
    cards: list[Card] = []
    for due, _, hand, round_ in heapq.merge(*(_dues(p, n, seed) for n, p in enumerate(piles))):
        if len(cards) >= count if count else due >= 1 and cards:
            break
        own_seed = seed_of(seed, hand[0].id, round_)
        for content in hand:
            if isinstance(content, Dialogue) and len(hand) == 1:
                content = others.added_to(content, exchanges, random.Random(own_seed))
            name = content.id + f"#{round_ + 1}" * bool(round_)
            cards.append(Card(name, content, seed_of(seed, hand[0].id) + round_, own_seed))
    return cards


def _dues(pile: _Pile, number: int, seed: int) -> Iterator[tuple[float, int, Hand, int]]:
    """Evenly spaced from a random start, so that any number of cards keeps the proportions."""
    start = seed_of(seed, pile.hands[0][0].id) % 10**9 / 10**9
    for index in itertools.count():
        round_, turn = divmod(index, len(pile.hands))
        yield (start + index) / pile.weight, number, pile.hands[turn], round_


def _piles(script: Script, split: Split) -> list[_Pile]:
    groups: dict[str, dict[str, Question]] = defaultdict(dict)
    for question in script.questions:
        groups[question.pair or question.id][question.id] = question
    hands = [tuple(Dialogue(q.id, (q,)) for q in group.values()) for group in groups.values()]
    hands += [(dialogue,) for dialogue in script.dialogues]
    piles = [
        _Pile([hand], hand[0].exchanges[0].weight)
        for hand in hands
        # The last question decides: a fact may be told in training words and asked for in others.
        if all(dialogue.exchanges[-1].has(split) for dialogue in hand)
    ]
    return piles + [_Pile([(chapter,)], 1) for chapter in script.chapters]


def _balanced(piles: list[_Pile], seed: int) -> list[_Pile]:
    """Within a topic, questions with the same key words share one pile, and piles weigh alike."""
    topics: dict[tuple[str, str], dict[tuple[str, ...], list[_Pile]]] = {}
    balanced = []
    for pile in sorted(piles, key=lambda pile: seed_of(seed, pile.hands[0][0].id)):
        first, *rest = pile.hands[0]
        if rest or isinstance(first, Chapter):
            balanced.append(pile)
        else:
            last = first.exchanges[-1]
            answers = topics.setdefault((last.language, last.topic), {})
            answers.setdefault(last.keywords, []).append(pile)
    for answers in topics.values():
        weight = mean(sum(pile.weight for pile in same) for same in answers.values())
        balanced += [_Pile([pile.hands[0] for pile in same], weight) for same in answers.values()]
    return balanced


class _Others:
    """Questions that stand alone, and so can follow another or come between a fact and its use."""

    def __init__(self, piles: list[_Pile]) -> None:
        self._questions: dict[str, list[Question]] = defaultdict(list)
        self._running: dict[str, list[float]] = defaultdict(list)
        for pile in piles:
            for first, *rest in pile.hands:
                if not rest and isinstance(first, Dialogue) and _stands_alone(first):
                    running = self._running[first.language]
                    running.append(sum(running[-1:]) + pile.weight / len(pile.hands))
                    self._questions[first.language].append(first.exchanges[0])

    def added_to(self, dialogue: Dialogue, exchanges: int, chance: random.Random) -> Dialogue:
        questions, running = self._questions[dialogue.language], self._running[dialogue.language]
        most = exchanges - 1 if _stands_alone(dialogue) else dialogue.between
        if not questions or not most:
            return dialogue
        more = chance.choices(questions, cum_weights=running, k=chance.randint(0, most))
        first, *rest = dialogue.exchanges
        return replace(dialogue, exchanges=(first, *more, *rest))


def _stands_alone(dialogue: Dialogue) -> bool:
    return dialogue.id == dialogue.exchanges[0].id
