# ruff: noqa: RUF001  (phonetic letters)
import pytest

from antiphon.speech.kokoro_spelling import respell
from antiphon.speech.neural_voices import _sentences


@pytest.mark.parametrize(
    ("accent", "words", "spelled"),
    [
        ("en-us", "toy cow white gate home", "tˈY kˈW wˈIt ɡˈAt hˈOm"),
        ("en-us", "judge chew bird water button", "ʤˈʌʤ ʧˈu bˈɜɹd wˈɔTəɹ bˈʌtᵊn"),
        ("en-gb-x-rp", "boy home hair near bird", "bˈY hˈQm hˈɛː nˈɪə bˈɜːd"),
    ],
)
def test_english_is_spelled_in_kokoros_own_letters(accent, words, spelled):
    found = [respell("".join(_sentences(word, accent)[0]), accent) for word in words.split()]
    assert found == spelled.split()


def test_other_languages_keep_their_long_vowels():
    assert respell("paːniː", "hi") == "paːniː"
