import itertools

import numpy as np
import pytest

from antiphon.audio import RATE
from antiphon.conversation import Turn, Word
from antiphon.corpus.turns import TurnTaking, name_kinds, turns_from_spans
from antiphon.errors import SettingError
from antiphon.synth.fitting import read_timing
from antiphon.synth.mix import Echo, mix, utter
from antiphon.synth.plan import SibaTiming, Timing, Utterance, add_backchannels, place, plan


def utterance(role, words, kind="speech"):
    timed = tuple(Word(f"w{n}", 0.3 * n, 0.3 * n + 0.3) for n in range(words))
    return Utterance(None, role, round(0.3 * words * RATE), Turn(kind, 0, 0).saying(timed))


def dialogues(timing, count=500, longest=20):
    """The agent's turns and the user's, for each."""
    random = np.random.default_rng(0)
    for _ in range(count):
        lines = [utterance(role, random.integers(1, longest)) for role in ["user", "agent"] * 3]
        placed = list(plan(lines, timing, random))
        placed = add_backchannels(placed, lambda r: utterance(r, 1, "backchannel"), timing, random)
        yield [[p.turn for p in placed if p.utterance.role == role] for role in ("agent", "user")]


def measured(timing):
    taking = TurnTaking()
    for sides in dialogues(timing):
        taking.add(*sides)
    return taking


def test_sibas_timing():
    taking = measured(SibaTiming())
    assert np.median(taking.gaps) == pytest.approx(0.3, abs=0.03)
    assert np.mean(np.array(taking.gaps) < 0) == pytest.approx(0.25, abs=0.03)
    assert len(taking.yields) > 100 and taking.yields == pytest.approx([0.27] * len(taking.yields))
    assert len(taking.pauses) == pytest.approx(0.2 * 1500, rel=0.2) and min(taking.pauses) >= 0.35
    assert taking.backchannels > 200


def test_the_splicers_timing_has_no_overlaps_pauses_or_backchannels():
    taking = measured(Timing())
    assert min(taking.gaps) > 0 and not (taking.pauses or taking.yields or taking.backchannels)


@pytest.mark.parametrize("longest", [3, 20])
def test_nobody_overlaps_themselves_and_the_user_loses_no_word(longest):
    gaps = {"answer_gap": [-3, 0.2], "question_gap": [-3, 0.2], "yield_time": [0, 1.5]}
    hasty = SibaTiming(**gaps, interruptions=0.5, pauses=0.5, backchannels=60)
    for agent, user in dialogues(hasty, 100, longest):
        for side in agent, user:
            assert all(0 <= a.start < a.end < b.start for a, b in itertools.pairwise(side))
            assert all(t.start - 1e-3 <= w.start <= w.end <= t.end for t in side for w in t.words)
        said = " ".join(turn.text for turn in user if turn.kind != "backchannel").split()
        assert all(b in ("w0", f"w{int(a[1:]) + 1}") for a, b in itertools.pairwise(said))


def test_turn_taking_on_a_worked_example():
    first = turns_from_spans([(0, 2), (2.1, 4), (6.8, 10), (13.5, 14), (15, 16)])
    second = turns_from_spans([(1, 1.4), (4.5, 7), (9, 13)])
    taking = TurnTaking()
    taking.add(name_kinds(first, second), name_kinds(second, first))
    assert taking.gaps == pytest.approx([0.5, -0.2, 0.5])
    assert (taking.yields, taking.pauses, taking.backchannels) == ([1], [1], 1)


def test_fitting_recovers_the_timing_that_made_a_table(tmp_path):
    made = SibaTiming(answer_gap=[0.4, 1.2], question_gap=[0.4, 1.2], interruptions=0)
    rows = [
        f"{number};{speaker};{turn.start:.3f};{turn.end:.3f}".replace(".", ",")
        for number, sides in enumerate(dialogues(made, 200))
        for speaker, turns in zip("AB", sides, strict=True)
        for turn in turns
    ]
    (tmp_path / "a.csv").write_text("\n".join(["Conversation;Speaker;Start;End", *rows]))
    fitted = read_timing(tmp_path / "a.csv")
    assert fitted.answer_gap == pytest.approx(np.linspace(0.4, 1.2, 21), abs=0.04)
    assert fitted.interruptions == 0 and 2 < fitted.backchannels < 5

    (tmp_path / "b.csv").write_text("conversation,speaker,start,end\n1,A,2,soon\n")
    with pytest.raises(SettingError, match="line 2: start and end"):
        read_timing(tmp_path / "b.csv")


def test_dialogues_planned_from_real_conversations_keep_their_gaps(shared_data):
    gaps = np.array(measured(read_timing(shared_data / "turn-timing.tsv")).gaps)
    assert np.median(gaps) == pytest.approx(0.28, abs=0.04)
    assert np.mean(gaps < 0) == pytest.approx(0.27, abs=0.04)


def test_the_mix_sounds_exactly_where_its_turns_say():
    random = np.random.default_rng(0)
    noise = random.uniform(0.5, 1, 3 * RATE) * random.choice([-1, 1], 3 * RATE)
    lines = [utter(noise, role, utterance(role, 10).turn) for role in ["user", "agent"] * 3]
    placed = list(plan(lines, SibaTiming(interruptions=1, pauses=1), random))
    assert sum(p.cut_short for p in placed) == 2 and len(placed) == 9
    for track in mix(placed, random):
        expected = np.zeros(len(track.samples), bool)
        for turn in track.turns:
            expected[round(turn.start * RATE) : round(turn.end * RATE)] = True
        assert np.sum(expected != (track.samples != 0)) <= 2 * len(track.turns)  # a fade's end


def test_echo_is_the_agent_later_and_quieter():
    random = np.random.default_rng(0)
    answer = place(utter(random.standard_normal(RATE), "agent", Turn("answer", 0, 0)), 0)
    agent, user = mix([answer], random, echo=Echo(delay=2400, level=-20))
    assert np.allclose(user.samples[2400:], agent.samples[:-2400] / 10, atol=1e-6)
    assert [(turn.kind, turn.start) for turn in user.turns] == [("echo", 0.1)]
