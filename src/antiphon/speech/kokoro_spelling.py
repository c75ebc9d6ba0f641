"""English phonemes as Kokoro learned them, from eSpeak NG's.

Kokoro has one letter for each diphthong and affricate. Given two, it says "toy" as "tie".
"""

import re

# ruff: noqa: RUF001  (these letters are phonetic, and meant to look like others)
_SHARED = {
    **{"aɪ": "I", "aʊ": "W", "eɪ": "A", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ"},
    **{"ɚ": "əɹ", "n̩": "ᵊn", "ʔ": "t", "ʲ": "", "r": "ɹ", "x": "k", "ɬ": "l"},
}
_ACCENTS = {
    "en-us": {"oʊ": "O", "o": "ɔ", "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɪə": "iə", "ɾ": "T", "ː": ""},
    "en-gb-x-rp": {"əʊ": "Q", "eə": "ɛː", "iə": "ɪə"},
}


def respell(phonemes: str, accent: str) -> str:
    """The accent is named as eSpeak NG names it. Other languages are left as they are."""
    if accent not in _ACCENTS:
        return phonemes
    table = _SHARED | _ACCENTS[accent]
    longest_first = "|".join(sorted(table, key=len, reverse=True))
    return re.sub(longest_first, lambda match: table[match[0]], phonemes)
