"""The shipped model, through the path that users get. `bench answers` is its real exam."""

from collections import Counter

import numpy as np
import pytest
from test_audio import FORMATS, save_as

from antiphon.audio import RATE, read_mono
from antiphon.bench.exam import sit_exam, synthetic_items, unprompted_speech
from antiphon.bench.judge import Judge, speech_span
from antiphon.bench.subject import Subject
from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Conversation
from antiphon.engine.reply import converse
from antiphon.synth.patterns import wordings
from antiphon.synth.readers import read_script
from antiphon.text.words import words_of

SCRIPT = read_script("starter")


@pytest.fixture(scope="module")
def judge():
    return Judge(SCRIPT)


def test_the_script_covers_its_topics_and_holds_out_whole_templates():
    assert Counter(q.language for q in SCRIPT.known) == {"en": 302, "hi": 60, "te": 60}
    owners = {}
    for question in SCRIPT.questions:
        for phrasing in question.phrasings:
            for text in wordings(phrasing.pattern):
                owner = phrasing.split, question.answer
                assert owners.setdefault(words_of(text), owner) == owner, text


def test_it_keeps_the_very_take_that_it_learned_of_every_answer():
    subject = Subject("starter")
    assert set(subject.takes) == {question.answer for question in SCRIPT.exchanges}
    for text in [*subject.takes][::30]:
        codes = np.concatenate([np.tile(SILENCE, (6, 1)), subject.takes[text].codes])
        said = Conversation("", "en", "", Channel.of("", codes), subject.silence(len(codes)))
        (losses,) = subject.losses([said])
        assert np.median(losses[8:, 1:]) < 1, text  # any other take costs about 12 nats a code


def test_it_answers_unseen_phrasings_after_a_human_pause(starter, judge):
    items = synthetic_items(SCRIPT, "dev", "piper", 16, seed=0, known=True, workers=1)
    outcomes, _ = sit_exam(starter, items, judge)
    # It gets over 90% of the development set; a broken model gets almost none.
    assert sum(outcome.right for outcome in outcomes) >= 12, outcomes
    gaps = [np.inf if outcome.gap is None else outcome.gap for outcome in outcomes]
    assert 0.1 < np.median(gaps) <= 0.35


def test_the_exam_fails_a_model_that_does_not_answer_what_was_asked(starter, judge):
    first, second = synthetic_items(SCRIPT, "dev", "piper", 2, seed=0, known=True, workers=1)
    mislabelled = type(first)(second.question, first.name, first.voice, first.load)
    (outcome,), mistakes = sit_exam(starter, [mislabelled], judge)
    assert outcome.heard
    assert not outcome.right
    assert list(mistakes) == [0]


def test_every_format_and_a_quiet_copy_get_the_same_answer(starter, speak, judge, tmp_path):
    asked = np.pad(speak("What does a cow say?"), RATE // 2)
    recordings = [read_mono(save_as(tmp_path, asked, *form)) for form in FORMATS] + [asked / 10]
    replies = [np.concatenate(list(converse(starter.call(), [x])))[:, 0] for x in recordings]
    assert "moo" in words_of(judge.hear(replies[:1])[0])
    first, *others = [reply[speech_span(reply)[0] :][:RATE] for reply in replies]
    for other in others:
        assert np.corrcoef(first, other)[0, 1] > 0.9


@pytest.mark.parametrize("noise_level", [None, -40.0])
def test_it_stays_silent_when_nobody_speaks(starter, noise_level):
    assert unprompted_speech(starter, noise_level, seed=1, seconds=20) == 0
