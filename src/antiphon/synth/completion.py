"""What a plain script lacks for teaching: held-out wording, openers, and things to decline."""

import random
from dataclasses import replace

from antiphon.errors import SettingError
from antiphon.files import seed_of
from antiphon.schema import Schema
from antiphon.synth.patterns import escape, realise
from antiphon.synth.readers import read_script
from antiphon.synth.script import Phrasing, Question, Script, Split
from antiphon.text.cleaning import is_speakable
from antiphon.text.keywords import content_words
from antiphon.text.words import words_of

REFUSALS = {
    "en": "Sorry, I don't know that one.",
    "hi": "माफ़ कीजिए, यह मुझे नहीं पता।",
    "te": "క్షమించండి, అది నాకు తెలియదు.",
}
MIN_TO_HOLD_OUT = 4  # phrasings
DECLINED_SHARE = 0.3  # of the known questions' weight
MAX_IMITATED = 200  # questions that near misses are made from
SAMPLES = 12  # wordings of each template that are compared or changed
_ASKING = set(words_of("what whats where wheres when who why how which tell know please about"))
_STRANGE = (
    "giraffe mortgage violin Portugal glacier sandwich library passport dentist balloon copper "
    "Saturn elbow cricket lantern election tractor perfume wallet volcano pillow lawyer onion "
    "harbour camera ladder opera blanket engine spinach castle napkin rocket statue"
)


class Completion(Schema):
    decline: str = ""  # by default, an apology in each language
    hold_out: bool = True


def complete(script: Script, settings: Completion) -> Script:
    """Nothing made here depends on an answer's words, so editing one keeps the user's clips."""
    starter = read_script("starter").only(lambda question: question.language == "en")
    if settings.decline and not (is_speakable(settings.decline) and len(settings.decline) <= 400):
        raise SettingError("the words to decline with must be speakable, and at most 400 letters")
    known = [_completed(q, starter.questions[0].openers, settings.hold_out) for q in script.known]
    # A reply in pieces leaves out what was not asked for, so the ear must know that too.
    unasked = {slot: "" for question in known if question.pieces for slot in question.slots}
    known = [replace(q, slots=unasked | q.slots) if q.pieces else q for q in known]
    declined = [question for question in script.questions if question.declined]
    for language in dict.fromkeys(question.language for question in known):
        own = [question for question in known if question.language == language]
        if not any(question.language == language for question in declined):
            some = own[:: -(-len(own) // MAX_IMITATED)]
            declined += _outside(own, some, starter, REFUSALS.get(language, REFUSALS["en"]))
    declined = [replace(q, answer=settings.decline or q.answer) for q in declined]
    return replace(script, questions=(*known, *declined))


def _completed(question: Question, openers: tuple[str, ...], hold_out: bool) -> Question:
    phrasings, taught = list(question.phrasings), question.phrasings_for("train")
    if hold_out and not question.has("test") and len(taught) >= MIN_TO_HOLD_OUT:
        phrasings[phrasings.index(taught[-1])] = replace(taught[-1], split="test")
    if taught and not question.has("dev"):  # so validation has new voices, but no new wording
        phrasings.append(replace(taught[0], split="dev"))
    question = replace(question, phrasings=tuple(phrasings))
    if not question.id.startswith(f"{question.language}/"):
        return question
    # A table names each question by its answer, and weighs it by its number of rows.
    name = f"{question.language}/{phrasings[0].id}"
    english = openers if question.language == "en" else ()
    return replace(question, id=name, concept=name, weight=1.0, openers=english)


def _wordings(question: Question, splits: tuple[Split, ...]) -> list[str]:
    chance = random.Random(0)
    patterns = [phrasing.pattern for phrasing in question.phrasings if phrasing.split in splits]
    texts = (realise(pattern, chance) for pattern in patterns for _ in range(SAMPLES))
    return list({words_of(text): text for text in texts}.values())


def _topic_words(text: str) -> set[str]:
    return set(content_words(text, ())) - _ASKING


def _outside(
    known: list[Question], some: list[Question], starter: Script, refusal: str
) -> list[Question]:
    """Other talk, and the script's own questions about something else, made from `some`."""
    language, said = known[0].language, [_wordings(q, ("train", "dev", "test")) for q in known]
    vocabularies = [set(words_of(" ".join(texts))) for texts in said]
    everything = set[str]().union(*vocabularies)

    def is_foreign(text: str) -> bool:
        words = _topic_words(text)
        return not any(2 * len(words & own) > len(words) for own in vocabularies) and bool(words)

    other = [t for q in starter.questions if q.topic == "outside" for t in _wordings(q, ("train",))]
    other += [q.example for q in starter.known[::3] if not _topic_words(q.example) & everything]
    strange = [word for word in _STRANGE.split() if word.casefold() not in everything]
    near = [
        changed
        for texts in (_wordings(question, ("train",)) for question in some)
        for text in texts[:SAMPLES]
        if strange and (changed := _about_something_else(text, texts, strange))
    ]
    groups = {"other talk": list(filter(is_foreign, other)), "near misses": near}
    weight = DECLINED_SHARE * sum(question.weight for question in known) / len(groups)
    return [
        Question(
            f"{language}/{name}",
            name,
            language,
            tuple(
                Phrasing(text, escape(text), _split_of(index)) for index, text in enumerate(texts)
            ),
            refusal,
            weight=max(weight, 1.0),
            declined=True,
        )
        for name, texts in groups.items()
        if texts
    ]


def _about_something_else(text: str, wordings: list[str], strange: list[str]) -> str:
    """With other words in place of those that most wordings share, if it has any."""
    topics = [_topic_words(wording) for wording in wordings]
    shared = {w for w in _topic_words(text) if 2 * sum(w in t for t in topics) > len(topics)}
    chance, words = random.Random(seed_of(text)), text.split()
    changed = [chance.choice(strange) if set(words_of(w)) & shared else w for w in words]
    mark = text[-1] * (text[-1] in ".?!" and changed[-1] != words[-1])
    return " ".join(changed) + mark if changed != words else ""


def _split_of(index: int) -> Split:
    return "test" if index % 8 == 6 else "dev" if index % 16 == 15 else "train"
