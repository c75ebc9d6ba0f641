import json
import random

import numpy as np
import pytest
from siba_kit import ENGLISH, conversation, made_up, turn_of

import antiphon
from antiphon.audio import FRAME, write_wav
from antiphon.conversation import Turn, Word
from antiphon.engine import model as loading
from antiphon.models.folder import ModelFolder
from antiphon.text.placement import TextStream

STREAM = TextStream(ENGLISH, pad=3, end_of_pad=0)
NOISE = np.random.default_rng(0).normal(0, 0.05, (40, FRAME)).astype(np.float32)


def names(turn, frames):
    return [STREAM.name(x) for x in STREAM.tokens(conversation(frames, turns=[turn]).agent)]


def test_words_start_on_their_frame_after_an_end_of_pad():
    words = (
        Word("The", 0.0, 0.1),
        Word("moo", 0.24, 0.3),
        Word("is", 0.33, 0.5),
        Word("a", 0.64, 0.7),
    )
    pad, end = "[pad]", "[end of pad]"
    expected = ["▁The", pad, end, "▁mo", "o", "▁is", pad, end, "▁a", pad]
    assert names(Turn("answer", 0, 0.7, "", words), 10) == expected


def test_a_turn_without_word_times_spreads_its_text():
    spread = names(Turn("answer", 0.16, 0.8, "the cow"), 10)
    assert (spread.index("▁the"), spread.index("▁cow")) == (2, 6)


@pytest.mark.parametrize("seed", range(20))
def test_no_token_is_dropped_or_early_however_fast_the_speech(seed):
    chance = random.Random(seed)
    texts = chance.choices(["a", "zebra", "unbelievable", *made_up("te", 2)], k=12)
    turn = turn_of(texts, chance.uniform(0, 1), pace=chance.uniform(0.02, 1))
    channel = conversation(400, turns=[turn]).agent
    tokens = STREAM.tokens(channel)
    assert ENGLISH.processor.decode([int(x) for x in tokens if x not in (0, 3)]) == turn.text
    assert all(
        0 <= p.frame - p.late - p.word.start * 12.5 + 1 <= 1.001 for p in STREAM.place(channel)
    )
    assert all(p.late >= 0 for p in STREAM.place(channel))
    start = chance.randrange(turn.frames.start, turn.frames.stop)
    np.testing.assert_array_equal(
        STREAM.tokens(channel.cut(start, start + 20)), tokens[start:][:20]
    )


def test_lateness_is_measured_for_each_language(extended_folder):
    rows = [
        conversation(99, turns=[turn_of(["कमल"] * 5, start=0)], language="hi"),
        conversation(99, turns=[turn_of(["the"] * 5)]),
    ]
    found = STREAM.lateness(rows)
    # Ten tokens a word, and a word every five frames: each is five frames later than the last.
    assert (found["hi"].tokens_per_word, found["hi"].median, found["hi"].worst) == (10, 0.8, 1.6)
    assert "cannot keep up" in found["hi"].problem
    assert (found["en"].worst, found["en"].problem) == (0, "")
    assert not ModelFolder.open(extended_folder).text.lateness(rows)["hi"].problem


@pytest.fixture(scope="module")
def graph(kyutai_folder):
    return antiphon.load(kyutai_folder)


def forcing(text):
    forced = np.full((len(text), 9), -1)
    forced[:, 8] = text
    return forced


def test_streamed_text_never_splits_a_character(graph):
    stray = ENGLISH.processor.piece_to_id(["<0xE0>", "<0x1B>"])
    text = [3, 0, *ENGLISH.encode(["the"])[0], 3, *ENGLISH.encode(["కా"])[0], *stray, 0]
    text += ENGLISH.encode(["cow"])[0]
    call = graph.call()
    call.engine.force(call.row, forcing(text))
    pieces = [call.engine.step({call.row: NOISE[:1]})[call.row].text for _ in text]
    assert [piece for piece in pieces if piece] == [" the", " ", "క", "ా", " cow"]

    call = graph.call()
    call.engine.force(call.row, forcing(text))
    call.run(NOISE[: len(text)])
    assert call.words == [Word("the", 0.24, 0.32), Word("కా", 0.64, 0.96), Word("cow", 1.2, 1.28)]


def test_graphs_and_full_size_models_make_the_networks_choices(graph, kyutai_folder, monkeypatch):
    """With the same past forced on each, past several wraps of the attention ring."""
    forced = np.random.default_rng(0).integers(2048, size=(len(NOISE), 9))
    forced[:, 7] = -1
    exact = antiphon.load(kyutai_folder, exact=True)
    monkeypatch.setattr(loading, "MAX_GRAPH_WEIGHTS", 0)
    large, chosen = antiphon.load(kyutai_folder), []
    for model in (exact, graph, large):
        model.mimi = graph.mimi  # so that all hear the same codes
        engine = model.engine()
        row = engine.open(0, antiphon.Sampling(temperature=0, text_temperature=0))
        engine.force(row, forced)
        chosen.append(engine.step({row: NOISE})[row].tokens[1:, 7])
    assert len(set(chosen[0])) > 10
    assert (chosen[0] == chosen[1]).mean() >= 0.9
    assert (chosen[0] == chosen[2]).mean() >= 0.4  # bfloat16 breaks a random model's near ties


def test_reply_writes_timed_text_beside_the_sound(
    antiphon_cli, kyutai_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr("antiphon.engine.reply.MAX_RUN_ON_FRAMES", 0)
    write_wav(tmp_path / "in.wav", NOISE.ravel())
    antiphon_cli("reply", tmp_path / "in.wav", "-o", tmp_path / "out.wav", "--model", kyutai_folder)
    written = json.loads((tmp_path / "out.words.json").read_text("utf-8"))
    starts = [word["start"] for word in written["words"]]
    assert len(starts) > 5
    assert starts == sorted(starts)
    assert 0 < starts[0] < starts[-1] <= len(NOISE) * 0.08
    assert written["text"].split() == [word["text"] for word in written["words"]]
