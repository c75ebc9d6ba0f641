"""Whether a transcript is the right answer."""

import pytest

from antiphon.text.keywords import is_right


@pytest.mark.parametrize(
    ("transcript", "right"),
    [
        ("An eight ounce cup, in grey.", True),
        ("8 oz., GRAY", True),
        ("An eight ounce cup.", False),
        ("An eighty ounce cup, in grey.", False),
        ("An eight ounce cup, in grey or red.", False),
        ("", False),
    ],
)
def test_it_needs_every_key_word_in_any_spelling_and_no_rival(transcript, right):
    answer, keywords = "An eight ounce cup, in grey.", ["eight ounce", "grey"]
    assert is_right(transcript, answer, keywords, ["cup", "grey", "red"]) == right
