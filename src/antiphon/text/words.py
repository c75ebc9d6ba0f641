"""Words, in the form in which two texts are compared."""

import re
import unicodedata
from functools import lru_cache

_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_SPELLINGS = {str(value): name for value, name in enumerate(_NUMBERS.split())}
_SPELLINGS |= {"grey": "gray", "oz": "ounce"}  # Whisper writes either


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Lower case, without punctuation, and with small numbers spelled out."""
    text = unicodedata.normalize("NFC", text).casefold().replace(" -1", " minus 1")
    text = text.replace("'", "").replace("\N{RIGHT SINGLE QUOTATION MARK}", "")
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return tuple(_SPELLINGS.get(word, word) for word in spaced.split())


def plain(text: str) -> str:
    """Without letter case or the marks that are not spoken. `2+2` and `2-2` stay apart."""
    text = re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", text.casefold())
    return " ".join(re.sub(r'[?!;"“”।॥]|[.,:](?!\d)', " ", text).split())
