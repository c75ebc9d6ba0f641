"""`bench speech`: echo, voice, intelligibility and the codec's round trip."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from bench_kit import Copycat, channel, sample_of, subject_of

from antiphon.audio import RATE, write_wav
from antiphon.bench.round_trip import edits, letter_errors, word_errors
from antiphon.bench.speech import SpeechOptions, echoes, measure_speech
from antiphon.conversation import Conversation
from antiphon.errors import ModelError
from antiphon.speech.recogniser import Recogniser
from antiphon.speech.speaker import SpeakerEncoder

LINES = {
    "piper:en_US-kristin-medium": "A fox ran along the cold river.",
    "piper:en_US-john-medium": "Seven ducks watched from the bank.",
}


@pytest.fixture(scope="module")
def dialogues(speak, fast_mimi):
    """The user speaks, and then the agent says the other line."""
    codes = [fast_mimi.encode(speak(text, voice))[:22] for voice, text in LINES.items()]
    texts, voices = list(LINES.values()), list(LINES)
    return [
        Conversation(
            f"call {own}",
            "en",
            "",
            channel("agent", 52, [(28, codes[1 - own], texts[1 - own])]),
            channel(voices[own], 52, [(2, codes[own], texts[own])]),
        )
        for own in range(2)
    ]


@pytest.fixture
def deaf_whispers(monkeypatch):
    def transcribe(self, clips):
        return ["a fox ran" if "small" in self.name else "a box ran"] * len(clips)

    monkeypatch.setattr(Recogniser, "transcribe", transcribe)


def spoken_by(subject, dialogues, **options):
    report = subject.report(0)
    measure_speech(subject, sample_of(dialogues), SpeechOptions(**options), report)
    return report


@pytest.mark.usefixtures("deaf_whispers")
def test_a_copying_model_has_large_excess_echo_and_takes_its_partners_voice(tiny_folder, dialogues):
    answers = ["Seven ducks.", "A fox ran off."]
    report = spoken_by(subject_of(tiny_folder, Copycat(25)), dialogues, answers=answers)
    assert report["echo/excess echo"].value > 0.8
    assert report["echo/a swapped partner"].value == 0
    assert report["talk/the model"].value == pytest.approx(60 * 22 / 52, abs=4)
    assert report["intelligibility/word errors/the model"].value == 1 / 4
    key = "intelligibility/letters that two recognisers disagree on/the model"
    assert report[key].value == 1 / 7
    if SpeakerEncoder.installed():
        assert report["voice/voice copy"].value > 0.25
        assert report["voice/its partner's"].value > 0.9


@pytest.mark.usefixtures("deaf_whispers")
def test_the_speaker_encoder_reads_only_the_file_that_it_knows(tmp_path):
    (tmp_path / "pretrained.pt").write_bytes(bytes(1 << 23))
    with pytest.raises(ModelError, match="not the expected weights"):
        SpeakerEncoder(tmp_path / "pretrained.pt")


def test_a_silent_model_gets_no_figure_for_echo_or_voice(tiny_folder, dialogues):
    short = [c.cut(0, 16) for c in dialogues]
    report = spoken_by(subject_of(tiny_folder, Copycat(100)), short)
    assert report["talk/the model"].value == 0
    assert report["echo/excess echo"] is report["voice/voice copy"] is None


@pytest.mark.usefixtures("deaf_whispers")
def test_moshis_speech_is_held_against_its_own_text(small_moshi, dialogues):
    subject = subject_of(small_moshi)
    (token,) = subject.folder.text.tokenizer.encode(["the"])[0]

    class Chatty(Copycat):
        config = subject.folder.config.network

        def step(self, heard, draw, state):
            codes, state = super().step(heard, draw._replace(forced=draw.forced[:, :8]), state)
            return torch.nn.functional.pad(codes, (0, 1), value=token), state

    subject.network = Chatty(2)
    report = spoken_by(
        subject, [replace(c.cut(0, 26), agent=c.agent.cut(26, 52)) for c in dialogues]
    )
    assert set(report.details["speech"][0]["text"].split()) == {"the"}
    assert report["intelligibility/word errors/the model"].value == 1


def test_an_echo_is_recent_and_comes_after_what_it_repeats():
    tune = np.tile(np.arange(4)[:, None], 8)
    partner = channel("", 200, [(10, tune, "")])
    own = channel("", 200, [(at, tune, "") for at in (0, 20, 190)])
    assert echoes(own.codes[:, 0], own.active, partner) == [False] * 2 + [True] * 2 + [False] * 2


def test_error_counts():
    assert edits("kitten", "sitting") == 3
    assert edits("", "ab") == edits("ab", "") == 2
    assert word_errors("The cow says 2.", "the cow said two") == (1, 4)
    assert letter_errors("गाय है।", "गाय हे") == (1, 5)


def test_a_round_trip_shows_what_the_codec_keeps(bench, speak, tmp_path):
    write_wav(tmp_path / "a.wav", np.pad(speak("The water was cold."), RATE // 4))
    (tmp_path / "clips.tsv").write_text("path\ttext\na.wav\tThe water was warm.\n")
    found = bench("speech", "--clips", tmp_path / "clips.tsv", "--whisper", "openai/whisper-tiny")
    values = {key: measure["value"] for key, measure in found["measures"].items()}
    assert values["round trip/en, words/before"] == values["round trip/en, words/after"] == 1 / 4
    assert (
        values["round trip voice/en/cosine"] is None or values["round trip voice/en/cosine"] > 0.8
    )
