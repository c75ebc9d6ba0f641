"""Which frames the ear's own losses ask about."""

import numpy as np
import torch

from antiphon.audio import FRAME_RATE
from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.models.batch import Batch
from antiphon.models.dauys.ear import Hearing
from antiphon.models.dauys.understanding import HEADS, Labels, Understanding


def turn(kind, start, end, text="", **labels):
    words = (Word(text, start / FRAME_RATE, end / FRAME_RATE),)
    return Turn(kind, start / FRAME_RATE, end / FRAME_RATE, text, words, **labels)


def test_each_head_reads_only_the_frames_in_which_it_can_know():
    asked = (
        turn("question", 2, 10, "red", question="tell", slots={"colour": "red"}),
        turn(
            "question",
            60,
            70,
            "which",
            question="ask",
            slots={"colour": "red", "refers_to": "tell"},
        ),
    )
    replies = turn("answer", 12, 20), turn("answer", 72, 90)
    other = turn("question", 0, 0, slots={"colour": "blue", "refers_to": "tell"})
    agent, user = (Channel.of("", np.zeros((100, 8)), turns) for turns in (replies, asked))
    batch = Batch([Conversation("", "en", "", agent, user)])
    heads = Understanding(32, Labels.of([*asked, other]), HEADS)

    def frames_read(name):
        states = torch.randn(1, 100, 32, requires_grad=True)
        heads(batch, Hearing(states, states))[name].backward()
        return set(states.grad[0].abs().sum(dim=1).nonzero().flatten().tolist())

    assert frames_read("words") == {9, 69}
    assert frames_read("question") == {0, *range(10, 18), 40, 48, 56, 64, *range(70, 78), 96}
    held = frames_read("slots")
    assert min(held) == 11 and max(held) == 89
    assert len(held & set(range(20, 60))) == 10  # the fact, until it is asked for
    assert heads.weights(batch)["question_accuracy"].sum() == 16
