"""Decide from a transcript whether a reply is the right answer."""

from collections.abc import Iterable

from antiphon.text.words import words_of

FUNCTION_WORDS = words_of(
    "a an the is are was were be been am it its that thats this these those i im you youre your "
    "we our they their he she his her my me us them of to in on at for with from by as and or "
    "but so do does did dont have has had can could will would should there theres"
)


def content_words(answer: str, questions: Iterable[str]) -> tuple[str, ...]:
    """The default key words: those of the answer that its question lacks."""
    asked = {word for question in questions for word in words_of(question)}
    spoken = list(dict.fromkeys(words_of(answer)))
    content = [word for word in spoken if word not in FUNCTION_WORDS]
    return tuple([word for word in content if word not in asked] or content or spoken)


def is_right(transcript: str, answer: str, keywords: Iterable[str], rivals: Iterable[str]) -> bool:
    """It has every key word, and no rival's key word beyond those in the right answer."""
    heard = set(words_of(transcript))
    forbidden = set(words_of(" ".join(rivals))) - set(words_of(answer))
    return set(words_of(" ".join(keywords))) <= heard and not heard & forbidden
