"""Items that one word decides: minimal pairs, and facts to be recalled later."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, zip_longest

from antiphon.bench.staging import Item, spoken
from antiphon.errors import ScriptError
from antiphon.files import seed_of
from antiphon.synth.cast import user_voices
from antiphon.synth.clips import Clip
from antiphon.synth.script import Question, Script, Split


def _in_turn[Entry](groups: Sequence[list[Entry]], count: int, seed: int) -> list[Entry]:
    """The groups take turns, and begin again when all are used up."""
    mixed = [random.Random(seed).sample(group, len(group)) for group in groups]
    once = [entry for turn in zip_longest(*mixed) for entry in turn if entry is not None]
    return list(islice(cycle(once), count))


def _voiced(
    questions: Sequence[Question], split: Split, engine: str, seed: int, index: int
) -> list[Item]:
    """In one voice. Where a question holds no phrasing out, only the voice is new."""
    language, own_seed = questions[0].language, seed_of(seed, index)
    if not (names := user_voices(split, engine, language)):
        raise ScriptError(f"{engine} has no {split} voices for the language '{language}'")
    voice, items = f"{engine}:{names[own_seed % len(names)]}", []
    for question in questions:
        phrasings = question.phrasings_for(split) or question.phrasings_for("train")
        text = question.worded(phrasings[index % len(phrasings)], own_seed)
        items.append(Item(question, text, voice, partial(spoken, Clip(text, voice, language))))
    return items


def pair_items(script: Script, split: Split, engine: str, count: int, seed: int) -> list[Item]:
    """Both sides of each pair, so that a model which ignores them gets exactly half."""
    topics: dict[str, dict[str, list[Question]]] = defaultdict(lambda: defaultdict(list))
    for question in script.known:
        if question.pair:
            topics[question.topic][question.pair].append(question)
    pairs = _in_turn([list(topic.values()) for topic in topics.values()], -(-count // 2), seed)
    return [i for n, sides in enumerate(pairs) for i in _voiced(sides, split, engine, seed, n)]


def facts(script: Script) -> list[tuple[Question, Question]]:
    """Each telling, and the question that asks for it."""
    return [
        (told, asked)
        for dialogue in script.dialogues
        for asked in dialogue.exchanges
        for told in dialogue.exchanges
        if asked.slots.get("refers_to") == told.id
    ]


def recall_items(
    script: Script,
    split: Split,
    engine: str,
    count: int,
    seed: int,
    wait: float,
    others: Sequence[Item] = (),
) -> list[Item]:
    """Two of the `others`, if there are any, are asked during each wait."""
    topics = defaultdict(list)
    for fact in facts(script):
        topics[fact[1].topic].append(fact)
    chosen = _in_turn(list(topics.values()), count, seed)
    voiced = [_voiced(fact, split, engine, seed, index) for index, fact in enumerate(chosen)]
    pairs = [tuple(islice(cycle(others), 2 * n, 2 * n + 2)) for n in range(len(voiced))]
    return [
        replace(asked, earlier=told, wait=wait, between=between)
        for (told, asked), between in zip(voiced, pairs, strict=True)
    ]
