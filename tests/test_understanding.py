"""Which frames the ear's own losses ask about."""

import numpy as np
import torch

from antiphon.audio import FRAME_RATE
from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.models.batch import Batch
from antiphon.models.config import PRESETS, EarConfig
from antiphon.models.dauys.ear import Hearing, Latches, latch
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import swap_states
from antiphon.models.dauys.understanding import HEADS, Labels, Understanding
from antiphon.models.interface import Heard


def turn(kind, start, end, text="", **labels):
    words = (Word(text, start / FRAME_RATE, end / FRAME_RATE),)
    return Turn(kind, start / FRAME_RATE, end / FRAME_RATE, text, words, **labels)


def test_each_head_reads_only_the_frames_in_which_it_can_know():
    asked = (
        turn("question", 2, 10, "red", question="tell", slots={"colour": "red", "tells_fact": "a"}),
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
    heads = Understanding(EarConfig(width=32), Labels.of([*asked, other]), HEADS)

    def frames_read(name):
        states = torch.randn(1, 100, 32, requires_grad=True)
        heads(batch, Hearing(states, states))[name].backward()
        return set(states.grad[0].abs().sum(dim=1).nonzero().flatten().tolist())

    assert frames_read("words") == {9, 69}
    assert frames_read("question") == {0, 48, 56, 64} | {
        frame for end in (10, 70) for frame in (*range(end, end + 8), *range(end, end + 24, 2))
    }
    held = frames_read("slots")
    fact = set(range(11, 100, 8))  # for as long as it is not told anew
    assert held == fact | set(range(11, 20, 2)) | set(range(71, 90, 2))
    assert heads.weights(batch)["question_accuracy"].sum() == 32


def test_states_are_swapped_only_while_the_agent_speaks_alone():
    states = torch.arange(10.0).view(2, 5, 1)
    agent, user = torch.tensor([[0, 1, 1, 1, 0], [0, 0, 1, 1, 0]]), torch.zeros(2, 5)
    user[0, 0] = user[0, 3] = 1  # a question, and an interruption
    active = torch.stack([agent, user], dim=-1).bool()
    swapped = swap_states(Hearing(states, states, slots=states), active)
    assert swapped.states[..., 0].tolist() == [[0, 7, 8, 3, 4], [5, 6, 1, 2, 9]]
    assert swapped.slots.flatten().tolist() == list(range(10))
    silent = swap_states(Hearing(states, states), torch.zeros_like(active))
    assert torch.equal(silent.states, states)


def test_a_latch_keeps_its_value_until_its_gate_opens_again():
    latches = Latches(32, 1)
    with torch.no_grad():  # input 0 is the value, and input 1 opens the gate
        latches.write.weight.copy_(torch.eye(2, 32) * 10)
        latches.write.bias.copy_(torch.tensor([0.0, -10.0]))
    heard = torch.randn(1, 2000, 32, generator=torch.Generator().manual_seed(0))
    heard[..., 1] = 0
    heard[0, 5, :2], heard[0, 1500, :2] = torch.tensor([9.0, 9.0]), torch.tensor([-9.0, 9.0])
    _, first = latches(heard[:, :1500], latches.initial_state(1))
    _, second = latches(heard[:, 1500:], first)
    assert first.item() > 0.99 and second.item() < -0.99


def test_latching_many_frames_at_once_follows_the_recurrence():
    torch.manual_seed(0)
    for frames in (1, 2, 3, 8, 37):
        values, gates = torch.randn(2, frames, 3), torch.rand(2, frames, 3)
        held = torch.randn(2, 1, 3)
        for frame, found in enumerate(latch(values, gates, held).split(1, dim=1)):
            held = held.lerp(values[:, frame, None], gates[:, frame, None])
            torch.testing.assert_close(found, held)


def test_held_slots_carry_from_chunk_to_chunk_and_reach_the_tower():
    torch.manual_seed(0)
    tiny = PRESETS["dauys-tiny"]
    model = Dauys(tiny.model_copy(update={"ear": tiny.ear.model_copy(update={"slots": (2, 3)})}))
    codes = torch.randint(2048, (1, 12, 8))

    def run(frames, state):
        return model.advance(codes[:, frames], Heard(codes[:, frames], torch.zeros(0)), state)

    outputs, whole, _ = run(slice(12), model.initial_state(1))
    _, rest, _ = run(slice(5, 12), run(slice(5), model.initial_state(1))[2])
    torch.testing.assert_close(rest.slots, whole.slots[:, 5:], atol=1e-4, rtol=0)
    totals = [slot.sum(-1) for slot in model.ear.slots.chances(whole.slots).split([2, 3], -1)]
    torch.testing.assert_close(torch.stack(totals), torch.ones(2, 1, 12))
    model.ear.slots.values.bias.data[0] += 9
    assert not torch.allclose(run(slice(12), model.initial_state(1))[0], outputs, atol=1e-3)
