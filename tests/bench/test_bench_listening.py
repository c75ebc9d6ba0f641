"""`bench listening`, on models whose hearing is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from bench_kit import LAG, MISS, Copycat, channel, hearing, parroted, sample_of, subject_of

from antiphon.bench.books import measure_books
from antiphon.bench.generate import complete
from antiphon.bench.listening import measure_listening
from antiphon.bench.partners import SWAPS, Partners, opening_turns
from antiphon.bench.samples import strangers
from antiphon.conversation import Conversation
from antiphon.corpus.encoding import Encoding
from antiphon.corpus.shard import write_shard
from antiphon.corpus.store import claim
from antiphon.errors import CorpusError
from antiphon.layers.storage import write_tensors
from antiphon.models.batch import Batch
from antiphon.models.dauys.intent import Intent
from antiphon.models.weights import initialise


def listen(subject, dialogues, parts=()):
    report = subject.report(0)
    measure_listening(subject, sample_of(dialogues), report, parts)
    return report


def store(folder, conversations, **changes):
    corpus = claim(folder, Encoding().manifest(made_from="test", shards=1, **changes))
    write_shard(corpus.shard(0), conversations)
    return folder


def test_a_model_that_cannot_hear_has_no_gap_at_all(tiny_folder, bench, tmp_path):
    corpus = store(tmp_path / "corpus", parroted(4))
    found = bench("listening", corpus, "--model", tiny_folder, "-o", tmp_path / "out")
    assert found["timed_swap"] == {"gap": 0, "low": 0, "high": 0}
    gaps = {
        key: measure["value"]
        for key, measure in found["measures"].items()
        if measure["unit"] == "gap" and "real partner" not in key and "greedy" not in key
    }
    assert len(gaps) >= 4 * len(SWAPS) + 10
    assert set(gaps.values()) == {0}
    assert found["measures"]["greedy text/timed swap/all speech"]["value"] is None
    assert len(found["weights_sha256"]) == 64
    assert "from other data" in (tmp_path / "out" / "report.html").read_text()


def test_a_copying_model_has_a_large_gap_that_its_own_past_does_not_explain(tiny_folder):
    report = listen(subject_of(tiny_folder, Copycat(LAG)), parroted(4), ["history", "forced"])
    for swap in ("other conversation", "silence", "timed swap"):
        assert report[f"CB0 gap/{swap}/all speech"].value == MISS
        assert report[f"CB1-7 gap/{swap}/first 2 s"].value > 0.9 * MISS
    assert report["CB0 gap/silent pauses/all speech"].value == 0
    assert report["history/timed swap/erased"].value == MISS
    assert report["history/timed swap/change"].value == 0
    # It goes by its partner, whatever opening it is given.
    assert report["forced/another reply's opening"].value == 0
    assert report["forced/its own opening"].value == 1


@pytest.mark.parametrize(("book", "same_voice", "same_words"), [(0, MISS, 0), (1, 0, MISS)])
def test_two_swaps_tell_words_from_voice(tiny_folder, book, same_voice, same_words):
    report = listen(subject_of(tiny_folder, Copycat(LAG, book)), parroted(book=book))
    assert report["CB0 gap/same voice/all speech"].value == same_voice
    assert report["CB0 gap/same words/all speech"].value == same_words


def test_a_timed_swap_changes_only_speech_and_takes_the_ear_features_along(tiny_folder):
    dialogues = [
        replace(c, user=replace(c.user, ear=c.user.ear + c.user.codes[:, 1:2])) for c in parroted()
    ]
    real, swapped = (
        dialogues[0],
        Partners(subject_of(tiny_folder), dialogues, 0).swap(0, "timed swap"),
    )
    user = swapped.conversation.user
    assert ((user.codes != real.user.codes).any(axis=1) == real.user.active).all()
    assert (user.ear[:, 0] == user.codes[:, 1]).all()
    assert swapped.conversation.agent is real.agent


def test_a_stranger_has_another_voice_if_anyone_does():
    speakers = list("aaaaab")
    for seed in range(5):
        assert all(
            speakers[i] != own for i, own in zip(strangers(speakers, seed), speakers, strict=True)
        )
    assert strangers(["a", "a"], 0) == [1, 0]


def test_an_opening_follows_half_a_second_of_the_models_silence():
    said = [(at, np.ones((10, 8)), "") for at in (2, 17, 34)]
    conversation = Conversation("", "", "", channel("", 60, said), channel("", 60, []))
    assert [turn.frames.start for turn in opening_turns(conversation)] == [34]


def test_switching_off_the_only_path_deafens_a_model_and_a_seed_repeats(tiny_folder):
    subject = hearing(tiny_folder)
    report = listen(subject, parroted(3), ["paths"])
    assert report["CB0 gap/timed swap/all speech"].value != 0
    assert report["path off/cross-attention in block 1/timed swap"] == (0, 0, 0)
    assert listen(subject, parroted(3), ["paths"]).as_json() == report.as_json()


def test_moshi_is_scored_with_fixed_and_with_greedy_text(small_moshi):
    subject, dialogues = subject_of(small_moshi), [c.cut(0, 42) for c in parroted(2)]
    report = listen(subject, dialogues, ["history", "paths", "text"])
    gaps = [
        report[f"{t}/timed swap/all speech"].value for t in ("CB0 gap", "greedy text", "text gap")
    ]
    assert len({0, *gaps}) == 4
    assert report["path off/any/timed swap"] is None

    # The guess, made step by step, is the likeliest token of the same frame when scored whole.
    batch, network = Batch(dialogues), subject.network
    tokens = complete(network, batch, batch.agent)
    assert (tokens[..., :8] == batch.agent).all()
    frames = torch.cat([tokens[..., 8:], batch.agent, batch.user], dim=-1)
    contexts, _, _ = network.advance(frames, network.initial_state(2, remember=False))
    assert (network.text_head(contexts).argmax(dim=-1) == tokens[..., 8]).all()


def test_corpora_that_cannot_serve_are_named(tiny_folder, bench, tmp_path):
    with pytest.raises(CorpusError, match="one: too few conversations to swap"):
        bench("listening", store(tmp_path / "one", parroted(1)), "--model", tiny_folder)
    with pytest.raises(CorpusError, match="alien: encoded by the codec other"):
        bench(
            "listening",
            store(tmp_path / "alien", parroted(), codec="other"),
            "--model",
            tiny_folder,
        )


def books(period, frames=300):
    """Each reader repeats a tune of their own."""
    tunes = np.random.default_rng(0).integers(1000, size=(3, period, 8))
    return [
        Conversation(
            f"book {index}",
            "en",
            "",
            channel(f"reader {index}", frames, [(0, np.resize(tune, (frames, 8)), "")]),
            channel("", frames, []),
        )
        for index, tune in enumerate(tunes)
    ]


def read(subject, monologues):
    report = subject.report(0)
    measure_books(subject, sample_of(monologues=monologues), report)
    return report


def test_one_reader_is_named_as_the_reason_even_after_a_short_book(tiny_folder):
    first, *_ = books(60)
    report = read(subject_of(tiny_folder, Copycat(60)), [replace(first.cut(0, 90), id="a"), first])
    assert "two named speakers" in report.tables["state"].cell("another speaker's", "CB0").absent


def test_books_reward_a_model_that_uses_order_and_its_own_past(tiny_folder):
    report = read(subject_of(tiny_folder, Copycat(60)), books(60, 360))
    assert report["meaning/meaning gap/all speech"].low > MISS / 4
    assert abs(report["meaning/noise control/all speech"].value) < MISS / 4
    assert report["intent/by the intent head"] is None

    # The lag reaches from the spoken half of one chunk to the heard half of the one before.
    report = read(subject_of(tiny_folder, Copycat(144)), books(144))
    assert report["state/carried/all codebooks"].value == MISS
    assert report["state/shuffled/CB0"].value < MISS / 2
    assert report["state/another speaker's/CB0"].value < MISS / 20

    report = read(subject_of(tiny_folder, Copycat(110)), books(110))
    assert report["intent/by CB0 likelihood"].value == 1


def test_a_deaf_model_has_no_meaning_gap_and_its_intent_head_is_found(tmp_path):
    initialise("dauys-tiny", tmp_path / "model")
    subject = subject_of(tmp_path / "model")
    heads = {f"intent.{k}": v for k, v in Intent(subject.network).state_dict().items()}
    write_tensors(tmp_path / "model" / "heads.safetensors", heads)
    report = read(subject, books(300)[:2])
    assert report["meaning/meaning gap/all speech"] == (0, 0, 0)
    assert report["state/carried/CB0"].value != 0
    assert 0 <= report["intent/by the intent head"].value < 1
