"""Pauses, interruptions and murmurs in the exam, against replies whose times are known."""

from functools import partial

import numpy as np
import pytest

from antiphon.audio import RATE
from antiphon.bench.exam import _outcome
from antiphon.bench.paper import Paper
from antiphon.bench.staging import Item, Staged, spoken, staged
from antiphon.errors import ScriptError
from antiphon.synth.clips import Clip
from antiphon.synth.readers import read_script

SCRIPT = read_script("starter")
CLIP = Clip("Tell me the colour of snow.", "piper:en_US-john-medium")
ITEM = Item(SCRIPT.known[0], CLIP.text, CLIP.voice, partial(spoken, CLIP))


def talking(*spans):
    agent = np.zeros(10 * RATE, np.float32)
    for start, end in spans:
        agent[round(start * RATE) : round(end * RATE)] = 0.1
    return agent


def test_a_pause_falls_only_where_the_words_are_no_whole_question():
    def pause(allowed):
        return staged(ITEM, "pause", 0, ITEM, lambda _, words: len(words) not in allowed)

    plain, early, late = staged(ITEM, "clean", 0, ITEM), pause({1}), pause({5})
    assert pause(set()).event is None
    assert early.event.stop - early.event.start == pytest.approx(early.end - plain.end, abs=300)
    assert 0.5 * RATE <= early.event.stop - early.event.start <= 1.5 * RATE
    assert not early.heard[early.event].any()
    assert early.event.start + RATE // 2 < late.event.start < plain.end - RATE // 5


@pytest.mark.parametrize(("spans", "in_pause"), [([(4.2, 5)], False), ([(2.5, 2.8)], True)])
def test_speech_in_the_pause_is_noticed(spans, in_pause):
    asked = Staged(None, 4 * RATE, slice(2 * RATE, 3 * RATE))
    assert _outcome(ITEM, "pause", asked, talking(*spans))[0].in_pause == in_pause


def test_an_interrupted_model_stops_when_it_stays_silent_and_its_reply_is_what_follows():
    asked = Staged(None, 4 * RATE, slice(2 * RATE, 4 * RATE))
    outcome, begins = _outcome(
        ITEM, "interrupting", asked, talking((1.6, 2.1), (2.3, 2.5), (4.2, 5))
    )
    assert (outcome.stop, outcome.gap, outcome.length) == pytest.approx((0.5, 0.2, 0.8))
    assert begins == 2.5 * RATE
    assert _outcome(ITEM, "interrupting", asked, talking((4.2, 5)))[0].stop is None


def test_each_language_is_asked_in_the_voices_that_speak_it(monkeypatch):
    def items(script, *_):
        return {question.language for question in script.questions}

    monkeypatch.setattr("antiphon.bench.paper.synthetic_items", items)
    assert Paper(SCRIPT, engines=("kokoro", "piper", "festival")).sets(SCRIPT, 0) == {
        **{"kokoro": {"en"}, "piper": {"en"}, "kokoro hi": {"hi"}},
        **{"kokoro te": {"te"}, "festival te": {"te"}},
    }
    assert list(Paper(SCRIPT, languages=["hi"]).outside_sets(0)) == ["kokoro hi"]
    with pytest.raises(ScriptError, match="no 'fr'; choose from: en, hi, te"):
        Paper(SCRIPT, languages=["fr"])
