"""Make written replies fit to be spoken."""

import html
import re
import unicodedata
from collections import Counter

MAX_WORDS = 50
SENTENCE_END = re.compile(r"(?:(?<=[.!?।॥])|(?<=[.!?।॥][\"'”)]))\s+")

_REMOVED = {
    "reasoning": r"(?is)<(think|thinking|reasoning|scratchpad)>.*?(?:</\1>|$)"
    r"|\A(?:(?!<think>).)*</think>",  # the opening tag may have been in the prompt
    "prompts": r"(?is)<<SYS>>.*?(?:<</SYS>>|$)|<system>.*?(?:</system>|$)|<\|\w+\|>|\[/?INST\]",
    "code": r"(?s)```.*?(?:```|$)",
    "links": r"!\[[^\]\[]*\]\([^()]*\)|(?<=\])\([^()\s]*\)|https?://\S+",
    "markup": "(?m)"
    + "|".join(
        [
            r"</?[a-zA-Z][^<>]*>",
            r"^ *(?:#+|[*•>]) +(?=\S)",
            # A number or a dash starts a list only if there are more lines: "7. Yes!" is an answer.
            r"(?:(?<=\n) *|\A(?=.*\n+ *(?:-|\d+[.)]) ))(?:-|\d+[.)]) +(?=\S)",
            r"\*+(?=\S)(?<!\d\*)|(?<=\S)\*+(?!\d)",  # not the sign for times
            r"\x1b\[[\d;]*m",  # a terminal's colours
            r"__+|`|~~|[\[\]]",
        ]
    ),
    "emoji": "(?:[\U0001f000-\U0001faff\u2600-\u27bf][\ufe0f\u200d]*)+",
}


def clean(text: str, dropped: Counter[str]) -> str:
    """In NFC, without prompts, reasoning or markup. What goes is counted in `dropped`."""
    for kind, pattern in _REMOVED.items():
        text, count = re.subn(pattern, lambda match: " " if match[0][0] == "<" else "", text)
        if count:
            dropped[kind] += 1
    text = html.unescape(text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    # Control characters, and halves of characters, which JSON can hold and UTF-8 cannot
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return re.sub(r" (?=[,.!?](?: |$))", "", " ".join(unicodedata.normalize("NFC", text).split()))


def cap(text: str, dropped: Counter[str]) -> str:
    """Cut a long reply at the sentence end that is nearest to 50 words."""
    words = text.split()
    ends, count = [], 0
    for sentence in SENTENCE_END.split(text):
        count += len(sentence.split())
        ends.append(count)
    kept = min(ends, key=lambda end: abs(end - MAX_WORDS))
    if kept > 2 * MAX_WORDS:  # one endless sentence
        kept = MAX_WORDS
    if kept < len(words):
        dropped["ends of long replies"] += 1
    return " ".join(words[:kept])


def is_speakable(text: str) -> bool:
    return any(character.isalnum() for character in text)
