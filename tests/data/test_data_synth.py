import itertools
import json
import shlex
import shutil
import sys

import numpy as np
import pytest

from antiphon.audio import RATE, write_wav
from antiphon.corpus.inspection import inspect_corpus
from antiphon.errors import VoiceError
from antiphon.speech.aligner import load_aligner, viterbi
from antiphon.speech.recogniser import Recogniser
from antiphon.speech.voices import speak as voice
from antiphon.synth.cast import Cast
from antiphon.synth.clips import Clip
from antiphon.synth.deck import deal
from antiphon.synth.readers import read_script
from antiphon.synth.synthesis import Synthesis, perform, synthesise_corpus
from antiphon.text.words import words_of

ESPEAK = {"agent_voices": ["espeak:f2"], "user_voices": ["espeak:m1", "espeak:m3"]}
TABLE = "question,answer\nWhat is hot?,Fire is.\nआप कौन हैं?,मैं रोबोट हूँ।\nమీరు ఎవరు?,నేను రోబోట్.\n"
WORDS = {
    "en": "seven ducks watched her from the other bank",
    "hi": "आज मौसम बहुत अच्छा है और बच्चे खेल रहे",
    "te": "ఈ రోజు వాతావరణం చాలా బాగుంది పిల్లలు బయట ఆడుతున్నారు",
}


@pytest.fixture
def script(tmp_path):
    def read(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_script(tmp_path / name)

    return read


def test_a_table_in_three_languages(tmp_path, script, exact_mimi):
    read, settings = script("a.csv", TABLE), Synthesis(**ESPEAK, exchanges=1)
    corpus = synthesise_corpus(read, tmp_path / "corpus", settings, 1)
    stored = {conversation.language: conversation for conversation in corpus.conversations()}

    assert (corpus.manifest.agent_mode, corpus.manifest.user_mode) == ("exact", "fast")
    for question in read.questions:
        conversation = stored[question.language]
        (answer,) = [turn for turn in conversation.agent.turns if turn.kind == "answer"]
        assert [word.text for word in answer.words] == question.answer.split()
        assert (answer.question, conversation.agent.speaker) == (question.id, "espeak:f2")
        assert conversation.user.speaker in ESPEAK["user_voices"]

    card = deal(read, "train", None, 1, False, 0)[0]
    language = card.content.language
    agent, _, _ = perform(card, Cast(language, "espeak:f2", ("espeak:m1", "espeak:m3")), settings)
    assert np.array_equal(stored[language].agent.codes, exact_mimi.encode(agent.samples))


def test_the_seed_alone_decides_the_corpus(tmp_path, script, command):
    read = script("a.csv", "question,answer\nHot?,Fire.\nCold?,Ice.\nOops,\n")
    plain = ESPEAK | {"aligner": "none", "exchanges": 1}
    first, other = (
        synthesise_corpus(read, tmp_path / str(seed), Synthesis(**plain, seed=seed), 1)
        for seed in (0, 1)
    )
    options = "--agent-voice espeak:f2 --user-voice espeak:m1 --user-voice espeak:m3 --json"
    options += " --aligner none --exchanges 1"
    again = command("data", "synth", tmp_path / "a.csv", "-o", tmp_path / "again", *options.split())

    assert json.loads(again.stdout) == inspect_corpus(first)
    assert "line 4: no answer" in first.skipped[0]
    assert first.shard(0).read_bytes() == (tmp_path / "again" / first.shard(0).name).read_bytes()
    assert first.shard(0).read_bytes() != other.shard(0).read_bytes()


def test_a_chapter_is_a_monologue(tmp_path, script, fast_mimi):
    settings = Synthesis(**ESPEAK, aligner="none")
    corpus = synthesise_corpus(script("a.md", "# Fox\nIt ran. It slept."), tmp_path / "c", settings)
    (stored,) = corpus.conversations()
    assert [turn.text for turn in stored.agent.turns] == ["Fox", "It ran.", "It slept."]
    assert np.array_equal(stored.user.codes, fast_mimi.encode(np.zeros(stored.frames * 1920, "f")))


def test_the_sides_of_a_pair_share_voice_and_room(tmp_path, script):
    sides = "[{ask: [I do.], answer: Good.}, {ask: [I don't.], answer: Pity.}]"
    read = script("a.yaml", f"pairs: {{doing: {{sides: {sides}}}}}")
    corpus = synthesise_corpus(read, tmp_path / "c", Synthesis(**ESPEAK, aligner="none"), 1)
    first, second = corpus.conversations()
    assert first.pair == second.pair == "doing"
    assert first.user.speaker == second.user.speaker
    assert first.user.turns[0].start == second.user.turns[0].start
    assert first.user.turns[0].question != second.user.turns[0].question


def test_an_answer_may_be_a_recording(tmp_path, script):
    tone = np.sin(np.arange(RATE // 2) * 0.1, dtype=np.float32) / 4
    write_wav(tmp_path / "sounds" / "beep.wav", tone)
    read = script("a.csv", "question,answer,transcript\nBeep?,sounds\\beep.wav,Beep.\n")
    (card,) = deal(read, "train", None, 1, False, 0)
    cast = Cast("en", "espeak:f2", ("espeak:m1",))
    agent, _, _ = perform(card, cast, Synthesis(aligner="none"))
    (answer,) = agent.turns
    played = agent.samples[round(answer.start * RATE) : round(answer.end * RATE)]
    assert answer.text == "Beep." and np.corrcoef(played, tone)[0, 1] > 0.999


@pytest.mark.parametrize(
    ("language", "settings", "cause"),
    [
        ("fr", {}, "no voice for the language 'fr'"),
        ("hi", ESPEAK | {"user_voices": ["flite:slt"]}, "only English"),
        ("en", ESPEAK | {"user_voices": ["espeak:m1", "espeak:nobody"]}, "no such variant"),
        ("en", {"agent_voices": ["af_heart"]}, "not a voice"),
        ("en", {"agent_voices": ["espeak:m1", "espeak:m2"]}, "one voice"),
        ("en", {"agent_voices": ["python:nowhere:speak"]}, "No module named 'nowhere'"),
        ("--help", ESPEAK, "no voice|not a language code"),
    ],
)
def test_a_missing_voice_is_refused_before_any_work(tmp_path, script, language, settings, cause):
    read = script("a.csv", f"question,answer,language\nOui?,Non.,{language}\n")
    with pytest.raises(VoiceError, match=cause):
        synthesise_corpus(read, tmp_path / "corpus", Synthesis(**settings))
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize("language", ["en", "hi", "te"])
def test_built_in_voices_keep_to_their_split(language):
    train, dev, test = (Cast.choose(language, s, [], []) for s in ("train", "dev", "test"))
    voices = [train.agent, *train.users, *dev.users, *test.users]
    assert len(set(voices)) == len(voices)


def test_a_voice_for_one_language_comes_before_one_for_all():
    voices = ["command:tts --voice=a {out}", "Hindi=espeak:m1"]
    assert Cast.choose("hi", "train", voices, voices) == Cast("hi", "espeak:m1", ("espeak:m1",))
    assert Cast.choose("te", "train", voices, voices).agent == voices[0]


def test_an_outside_voice_gets_its_text_as_data(tmp_path, monkeypatch):
    write_wav(tmp_path / "tone.wav", np.full(2400, 0.25, np.float32))
    (tmp_path / "my_tts.py").write_text(
        "import shutil, sys\n"
        "def speak(text, language, speed):\n"
        "    import numpy\n"
        "    return numpy.full(len(text), speed / 4)\n"
        "if __name__ == '__main__':\n"
        "    open('heard', 'wb').write(sys.argv[1].encode() + sys.stdin.buffer.read())\n"
        "    shutil.copy('tone.wav', sys.argv[2])\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text = '$(touch made) `touch made`; "{out}" नमस्ते'
    outside = f"command:{shlex.quote(sys.executable)} my_tts.py {{language}} {{out}}"

    assert np.allclose(voice(outside, text, "hi"), np.full(2400, 0.25))
    assert (tmp_path / "heard").read_bytes() == f"hi{text}".encode()
    assert not (tmp_path / "made").exists()
    assert np.array_equal(voice("python:my_tts:speak", text, "hi", 2), np.full(len(text), 0.5))


def test_festival_speaks_hindi():
    if not shutil.which("text2wave"):
        pytest.skip("needs Festival")
    slow, fast = (voice("festival:hindi_NSK_diphone", WORDS["hi"], "hi", s) for s in (0.8, 1.25))
    assert len(slow) > 1.2 * len(fast) > RATE / 2
    assert 0.25 < len(voice("festival:telugu_NSK_diphone", "పడవ", "te")) / RATE < 0.8
    dotted = " ".join(f"{letter}\N{DEVANAGARI SIGN NUKTA}ा" for letter in "कखगजडढफयस")
    assert len(voice("festival:hindi_NSK_diphone", dotted, "hi")) > 2 * RATE
    with pytest.raises(VoiceError, match="nobody"):
        voice("festival:nobody", "Hello")


@pytest.mark.parametrize("language", WORDS)
def test_word_starts_in_words_joined_without_a_gap(language):
    clips = [Clip(word, "espeak:m3", language).samples() for word in WORDS[language].split()]
    starts = np.cumsum([0, *map(len, clips[:-1])]) / RATE
    words = load_aligner(Synthesis().aligner).align(np.concatenate(clips), WORDS[language])
    assert np.median(np.abs([word.start for word in words] - starts)) <= 0.08


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    scores, tokens = random.normal(size=(7, 3)), random.integers(1, 3, 3)

    def spells_the_tokens(path):
        return [label for label, _ in itertools.groupby(path) if label] == tokens.tolist()

    paths = filter(spells_the_tokens, itertools.product(range(3), repeat=7))
    best = max(paths, key=lambda path: scores[range(7), path].sum())
    assert tuple(tokens[i] if i >= 0 else 0 for i in viterbi(scores, tokens, 0)) == best
    assert viterbi(scores[:2], tokens, 0) is None


def test_piper_gets_the_phonemes_that_its_voice_learned():
    """With American ones, this voice says something like "wa, ba, kul"."""
    sound = Clip("Water, butter, after.", "piper:en_US-bryce-medium").samples()
    (heard,) = Recogniser(brief=True).transcribe([sound])
    assert words_of(heard) == ("water", "butter", "after")
