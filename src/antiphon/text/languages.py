"""Language codes."""

import re
import unicodedata

_CODES = {"english": "en", "eng": "en", "hindi": "hi", "hin": "hi", "telugu": "te", "tel": "te"}
_BY_WRITING = {"DEVANAGARI": "hi", "TELUGU": "te"}


def language_code(name: str) -> str:
    """`English`, `EN` and `en_US` are all `en`."""
    code = re.split(r"[-_ (]", unicodedata.normalize("NFKC", name).strip(" .").casefold())[0]
    return _CODES.get(code, code)


def language_of(text: str, stated: str = "") -> str:
    """The stated language, or else what the writing suggests; `und` for any other writing."""
    if stated.strip():
        return language_code(stated)
    writings = [unicodedata.name(c, "?").split()[0] for c in text if c.isalpha()]
    foreign = [writing for writing in writings if writing != "LATIN"]
    return _BY_WRITING.get(foreign[0], "und") if len(foreign) > len(writings) / 4 else "en"
