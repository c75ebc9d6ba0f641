"""The splicer, on a scene whose every frame is coded with its own number."""

import numpy as np
import pytest

from antiphon.audio import FRAME, FRAME_RATE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.synth.answers import Answer
from antiphon.synth.bank import Bank
from antiphon.synth.plan import Timing
from antiphon.synth.script import Phrasing, Question, Script
from antiphon.synth.splice import Splicer

SPOKEN = range(10, 30)


def scene(frames, first_code, turns=()):
    codes = np.repeat(first_code + np.arange(frames)[:, None], 8, axis=1)
    user = Channel.of("", codes, turns, np.zeros((frames, 256)))
    return Conversation("", "en", "", user, user)


@pytest.mark.parametrize(("slow", "pauses"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_slow_and_paused_questions_keep_every_frame_and_are_answered_at_their_end(slow, pauses):
    question = Question("q", "", "en", (Phrasing("p", "Why?"),), "Because.")
    asked = Turn("question", SPOKEN.start / FRAME_RATE, SPOKEN.stop / FRAME_RATE, question="q")
    answers = {"Because.": Answer(None, np.full((9, 8), 7), 8 * FRAME)}
    bank = Bank(Script((question,)), answers, [scene(48, 0, (asked,)), scene(50, 1000)])
    timing = Timing(answer_gap=[0.16], pauses=pauses, pause_length=[0.4])
    splicer, random, lengths = (
        Splicer(bank, timing, slow_share=slow),
        np.random.default_rng(0),
        set(),
    )
    for dialogue in (splicer.dialogue(150, random) for _ in range(20)):
        for heard, said in zip(dialogue.user.turns, dialogue.agent.turns, strict=True):
            codes = dialogue.user.codes[heard.frames, 0].tolist()
            speech = [code for code in codes if code in SPOKEN]
            assert speech == sorted(speech)
            assert set(speech) == set(SPOKEN)
            assert len(codes) - len(speech) == 5 * pauses
            assert codes[-1] == SPOKEN[-1]
            assert said.start - heard.end == pytest.approx(0.16)
            lengths.add(len(speech))
    assert (len(lengths) > 1) == bool(slow)
