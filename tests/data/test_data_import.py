import json
import re

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from antiphon.audio import FRAME, RATE, read_channels, read_mono
from antiphon.corpus import importer
from antiphon.corpus.encoding import Encoding
from antiphon.corpus.export import export_corpus
from antiphon.corpus.inspection import inspect_corpus
from antiphon.corpus.page import write_page
from antiphon.corpus.sources import find_recordings, sample_sound, timed_words
from antiphon.errors import CorpusError, OutputError
from antiphon.speech.aligner import DEFAULT_ALIGNER
from antiphon.speech.units import fit_units
from antiphon.text.tokenizer import Tokenizer
from antiphon.text.words import words_of


def words(channel):
    return [(w.text, w.start, w.end) for turn in channel.turns for w in turn.words]


def test_a_call_keeps_its_sides_words_and_codes(tmp_path, call, save, imported, fast_mimi):
    path = save(tmp_path / "in" / "a.wav", *call)
    (tmp_path / "in" / "list.jsonl").write_text('{"path": "a.wav", "duration": 4}\n')
    corpus = imported()
    (stored,) = corpus.conversations(ear=True)

    assert words(stored.agent) + words(stored.user) == [(w, *span) for w, span, _ in call[1]]
    assert (stored.frames, stored.language, stored.notes) == (50, "en", ())
    assert (corpus.manifest.codec, corpus.manifest.agent_mode) == (fast_mimi.fingerprint, "fast")
    alone = fast_mimi.analyse([read_channels(path)[:, 1]])[0]
    assert np.array_equal(stored.user.codes, alone.codes)
    assert np.allclose(stored.user.ear, alone.features, rtol=0.01, atol=0.01)
    assert stored.agent.active[5] and not stored.user.active[:32].any() and stored.user.active[34]


def test_import_of_an_export_gives_the_same_words_and_times(tmp_path, call, save, imported):
    save(tmp_path / "in" / "a.wav", *call)
    corpus = imported(language="Hindi")
    manifest = export_corpus(corpus, tmp_path / "export")
    (before,), (after,) = corpus.conversations(), imported(manifest).conversations()

    assert (after.agent.turns, after.user.turns) == (before.agent.turns, before.user.turns)
    assert (after.frames, after.language, after.notes) == (50, "hi", ())
    assert json.loads(manifest.read_text())["duration"] == 4
    with pytest.raises(OutputError, match="not empty"):
        export_corpus(corpus, tmp_path / "export")


def test_without_a_transcript_the_voice_detector_finds_the_turns(tmp_path, call, save, imported):
    (stored,) = imported(save(tmp_path / "a.wav", call[0])).conversations()
    for channel, (first, last) in ((stored.agent, call[1][0:3:2]), (stored.user, call[1][3:])):
        assert channel.turns[0].start == pytest.approx(first[1][0], abs=0.15)
        assert channel.turns[-1].end == pytest.approx(last[1][1], abs=0.25)
    assert stored.language == "und"


def test_whisper_supplies_missing_words(tmp_path, speak, save, imported):
    clip, sound = (
        speak("Seven is a number.", "piper:en_US-ljspeech-medium"),
        np.zeros((4 * RATE, 2), np.float32),
    )
    sound[RATE : RATE + len(clip), 1] = clip
    options = {"transcribe": True, "whisper": "openai/whisper-tiny", "aligner": DEFAULT_ALIGNER}
    (stored,) = imported(save(tmp_path / "a.wav", sound), **options).conversations()

    heard = words(stored.user)
    assert words_of(" ".join(w[0] for w in heard)) == words_of("seven is a number")
    assert heard[0][1] == pytest.approx(1, abs=0.08)
    assert (stored.agent.turns, stored.language) == ((), "en")


def test_a_monologue_is_the_agents_and_its_user_is_encoded_silence(
    tmp_path, call, save, imported, fast_mimi
):
    save(tmp_path / "in" / "clips" / "a.wav", call[0][:, 0])
    (tmp_path / "in" / "validated.tsv").write_text(
        "client_id\tpath\tsentence\tlocale\n"
        'anna\ta.wav\t"Good morning, caller.\ten\n'
        "anna\tgone.wav\tLost\ten\n"
    )
    corpus = imported(aligner=DEFAULT_ALIGNER)
    (stored,) = corpus.conversations(ear=True)

    starts = [start for _, start, _ in words(stored.agent)]
    assert starts == pytest.approx([span[0] for _, span, _ in call[1][:3]], abs=0.08)
    assert np.array_equal(stored.user.codes, fast_mimi.encode(np.zeros(50 * FRAME, np.float32)))
    assert stored.user.ear.shape == (50, 256) and not stored.user.active.any()
    assert stored.agent.speaker == "anna"
    assert re.fullmatch(r".*validated.tsv, line 3: .*gone.wav: no such file", *corpus.skipped)


def test_librispeech_and_libri_light_trees(tmp_path):
    for name, content in {
        "19/198/19-198-0001.flac": "",
        "19/198/19-198.trans.txt": "19-198-0000 OTHER\n19-198-0001 NORTHANGER ABBEY\n",
        "100/sea/fairies_01.flac": "",
        "100/sea/fairies_01.json": '{"speaker": "100", "book_meta": {}, "voice_activity": []}',
        "100/sea/._fairies_01.flac": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    found = [(r.speaker, r.text, r.monologue) for r in find_recordings(tmp_path)[0]]
    assert found == [("100", "", True), ("19", "northanger abbey", True)]


def test_suffixes_in_capitals(tmp_path):
    (tmp_path / "A.WAV").touch()
    (tmp_path / "A.TXT").write_text("Hello.")
    (tmp_path / "A.JSON").write_text('{"alignments": [["Hello", [1, 2], "SPEAKER_MAIN"]]}')
    ((recording,), _) = find_recordings(tmp_path)
    assert (recording.text, timed_words(recording.path)["agent"][0].end) == ("Hello.", 2)


def test_files_that_look_wrong_are_named(tmp_path, call, save, imported):
    (sound, alignments), folder = call, tmp_path / "in"
    save(folder / "fine.wav", sound, alignments)
    save(folder / "mixed.wav", np.repeat(sound.sum(axis=1, keepdims=True), 2, 1), alignments)
    save(folder / "swapped.wav", sound[:, ::-1], alignments)
    save(folder / "late.wav", sound, [*alignments, ["late", [9, 9.5], "SPEAKER_MAIN"]])
    save(folder / "loud.wav", sound * 30, alignments)
    save(folder / "mono.wav", sound.sum(axis=1), alignments)
    save(folder / "backwards.wav", sound, [["oops", [2, 1], "SPEAKER_MAIN"]])
    (folder / "text.wav").write_text("not sound")
    facts = inspect_corpus(imported())

    assert {
        name: [n.split(":")[0] for n in notes] for name, notes in facts["suspects"].items()
    } == {
        "mixed.wav": ["mono mix"],
        "swapped.wav": ["swapped channels"],
        "late.wav": ["words outside the audio"],
        "loud.wav": ["clipping"],
    }
    causes = "backwards.json: alignment 1", "mono.wav: a mono mix", "text.wav: not audio"
    assert all(cause in why for cause, why in zip(causes, facts["skipped"], strict=True))
    assert (facts["conversations"], facts["hours"]) == (5, pytest.approx(20 / 3600))
    assert "Nobody ever interrupts" in facts["warnings"][0]


def test_when_nothing_can_be_read_no_corpus_is_left(tmp_path, imported):
    (tmp_path / "a.wav").write_text("not sound")
    with pytest.raises(CorpusError, match=r"nothing to store.*a\.wav: not audio"):
        imported(tmp_path / "a.wav")
    assert not list(tmp_path.glob("corpus*/*"))


def test_a_long_recording_is_stored_in_parts(tmp_path, call, save, imported, monkeypatch):
    monkeypatch.setattr(importer, "BLOCK", 15 * FRAME)
    monkeypatch.setattr(importer, "PART_BLOCKS", 1)
    parts = list(imported(save(tmp_path / "a.wav", *call)).conversations())

    assert [part.frames for part in parts] == [15, 15, 15, 5]
    assert len({part.id for part in parts}) == 4
    found = [
        (text, pytest.approx(start + 1.2 * index))
        for index, part in enumerate(parts)
        for text, start, _ in words(part.agent) + words(part.user)
    ]
    assert found == [(text, span[0]) for text, span, _ in call[1]]
    assert not any("outside" in note for part in parts for note in part.notes)


def test_a_changed_recording_is_not_taken_for_the_one_imported(tmp_path, call, save):
    path, options = save(tmp_path / "a.wav", *call), importer.ImportOptions()
    importer.import_corpus(path, tmp_path / "corpus", options, 1)
    save(path, call[0][:, ::-1])
    with pytest.raises(OutputError, match="other inputs or settings"):
        importer.import_corpus(path, tmp_path / "corpus", options, 1)


def test_units_tell_speech_from_silence(tmp_path, call, save, imported):
    path, units = save(tmp_path / "a.wav", call[0][:, 0], call[1][:3]), tmp_path / "units"
    fit_units(sample_sound(path, 60, 0), DEFAULT_ALIGNER, 2, 4, 0, units)
    corpus = imported(path, encoding=Encoding(units=units, ear_features=False))
    (stored,) = corpus.conversations(ear=True)

    assert (corpus.manifest.units, stored.agent.units.shape, stored.agent.ear) == (4, (50,), None)
    silent = np.abs(read_mono(path)).reshape(50, -1).max(axis=1) == 0
    usual = np.bincount(stored.agent.units[silent]).argmax()
    assert np.mean(stored.agent.units[stored.agent.active] != usual) > 0.6


def test_tokens_a_word_and_a_page_in_which_text_stays_text(tmp_path, call, save, imported):
    alignments = [["<script>alert(1)</script>", *call[1][0][1:]], *call[1][1:]]
    corpus = imported(save(tmp_path / "<b>.wav", call[0], alignments))
    said = [entry[0] for entry in alignments]
    SentencePieceTrainer.train(
        sentence_iterator=iter(said), model_prefix=tmp_path / "t", model_type="char", minloglevel=2
    )
    facts = inspect_corpus(corpus, Tokenizer.read(tmp_path / "t.model"))
    write_page(corpus, facts, tmp_path / "page.html")

    pieces = SentencePieceProcessor(model_file=str(tmp_path / "t.model")).encode(said)
    assert facts["tokens_per_word"] == {"en": sum(map(len, pieces)) / 5}
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "<b>" not in page
    assert "&lt;script&gt;" in page and "<audio" in page and "<svg" in page


def test_real_calls_raise_no_false_alarm(tmp_path, shared_data, save, imported):
    source = next((shared_data / "calls").glob("*.flac"))
    alignments = json.loads(source.with_suffix(".json").read_text())["alignments"]
    early = [entry for entry in alignments if entry[1][1] < 16]
    sound = read_channels(source)[: 16 * RATE]
    save(tmp_path / "in" / "real.wav", sound, early)
    save(tmp_path / "in" / "swapped.wav", sound[:, ::-1], early)
    assert list(inspect_corpus(imported())["suspects"]) == ["swapped.wav"]
