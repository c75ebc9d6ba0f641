"""The splicer, on scenes in which every frame's code and ear feature name the word being said."""

import numpy as np
import pytest

from antiphon.audio import FRAME, FRAME_RATE
from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.errors import ScriptError
from antiphon.synth.answers import Answer
from antiphon.synth.asker import Variety
from antiphon.synth.bank import RECORDED, Bank, recorded_sets
from antiphon.synth.plan import Timing
from antiphon.synth.pool import Pool
from antiphon.synth.readers import read_script
from antiphon.synth.segmentation import segment
from antiphon.synth.splice import Splicer
from antiphon.text.words import words_of

SCRIPT = """
decline: Sorry.
topics:
  sounds:
    ask: ["is it the noise of the {animal}", "do the noise of the {animal} [for me]"]
    answer: "{sound}"
    rows: [{animal: cow, sound: moo}, {animal: dog, sound: woof}]
  homes:
    ask: ["is it the home of the {animal}"]
    answer: "{home}"
    rows: [{animal: cow, home: barn}, {animal: dog, home: kennel}]
facts:
  name:
    slots: {name: [Anna, Tom]}
    tell: {ask: ["call me {name}"], answer: Hello}
    recall: {ask: ["who am I"], answer: "{name}"}
outside: ["(play|stop) some (jazz|music)"]
"""
TALK = "we walked along slowly", "her cow went home early"
WORDS = ["", *sorted({*words_of(" ".join([SCRIPT, *TALK])), "hmm"})]  # by a frame's code
SOUNDS = np.random.default_rng(0).normal(size=(len(WORDS), 256))


def scene(said=None):
    kind, question, text = said or ("", "", "")
    speech = [WORDS.index(word) for word in words_of(text) for _ in range(len(word) + 2)]
    codes = np.array([0] * 5 + speech + [0] * 18)
    turn = Turn(kind, 5 / FRAME_RATE, (5 + len(speech)) / FRAME_RATE, text, question=question)
    user = Channel.of("", np.repeat(codes[:, None], 8, 1), (turn,) * bool(said), SOUNDS[codes])
    return Conversation("", "en", "", user, user)


def changes(clip):
    return np.flatnonzero(np.diff(clip[:, 0], prepend=9, append=9))


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    path = tmp_path_factory.mktemp("splice") / "script.yaml"
    path.write_text(SCRIPT)
    script = read_script(path)
    said = [
        ("question", q.id, q.wording("train", n)[1]) for q in script.exchanges for n in range(20)
    ]
    said += [("speech", f"{RECORDED}/en", text) for text in TALK]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("antiphon.synth.pool.segment", lambda clips, _: map(changes, clips))
        pool = Pool([scene(), scene(("backchannel", "", "hmm")), *map(scene, said)])
    answers = {q.answer: Answer(None, np.full((15, 8), 7), 14 * FRAME) for q in script.exchanges}
    return Bank(script, answers, pool)


def exchanges(bank, timing=None, fresh=False, **shares):
    splicer = Splicer(bank, timing or Timing(), Variety(**shares))
    for seed in range(40):
        dialogue = splicer.dialogue(400, np.random.default_rng(seed), fresh)
        asked = [turn for turn in dialogue.user.turns if turn.kind != "backchannel"]
        yield from ((dialogue, *pair) for pair in zip(asked, dialogue.agent.turns, strict=True))


def test_words_are_found_from_the_clips_alone():
    chance, errors = np.random.default_rng(0), []
    texts = [chance.permutation(WORDS[1:13])[:6].tolist() for _ in range(80)]
    lengths = chance.integers(3, 10, size=(80, 6))
    clips = [
        SOUNDS[np.repeat([*map(WORDS.index, words)], own)] + chance.normal(size=(own.sum(), 256))
        for words, own in zip(texts, lengths, strict=True)
    ]
    for found, own in zip(segment(clips, texts), lengths, strict=True):
        errors += np.abs(found - np.cumsum([0, *own])).tolist()
    assert np.mean(errors) < 0.05


def test_a_clip_too_short_for_its_words_is_divided_evenly():
    assert segment([SOUNDS[:2]], [["a", "b", "c", "d"]])[0].tolist() == [0, 1, 1, 2, 2]


@pytest.mark.parametrize("shares", [{}, {"slow_share": 1}, {"assembled_share": 1}])
@pytest.mark.parametrize("pauses", [0, 1])
def test_the_frames_say_the_turns_words_and_the_answer_follows_them(bank, shares, pauses):
    timing, paused = Timing(answer_gap=[0.16], pauses=pauses, pause_length=[0.4]), []
    for dialogue, asked, answer in exchanges(bank, timing, **shares):
        codes = dialogue.user.codes[:, 0]
        assert tuple(word.text for word in asked.words) == words_of(asked.text)
        for word in asked.words:
            frames = codes[Turn("speech", word.start, word.end).frames]
            assert {WORDS[code] for code in frames} == {word.text}
        paused.append(int((codes[asked.frames] == 0).sum()))
        assert answer.text == "Sorry." or answer.start - asked.end == pytest.approx(0.16)
    assert max(paused) == 5 * pauses


def test_some_answers_come_late(bank):
    timing = Timing(answer_gap=[0.16], decline_gap=[0.16], late_share=0.25)
    gaps = [round(answer.start - asked.end, 2) for _, asked, answer in exchanges(bank, timing)]
    assert set(gaps) == {0.16, 1.6}
    assert gaps.count(1.6) / len(gaps) == pytest.approx(0.25, abs=0.08)


def test_no_pause_follows_words_that_are_a_whole_question(bank):
    found = exchanges(bank, Timing(pauses=1))
    polite = [asked.words for _, asked, _ in found if asked.text.endswith("for me")]
    assert len(polite) > 2
    assert all(words[-2].start == pytest.approx(words[-3].end) for words in polite)


def test_a_reworded_question_keeps_its_answer_and_a_near_miss_is_declined(bank):
    answers = {("noise", "cow"): "moo", ("noise", "dog"): "woof"}
    answers |= {("home", "cow"): "barn", ("home", "dog"): "kennel"}
    taught, heard = {t.words for takes in bank.pool.takes.values() for t in takes}, []
    for _, asked, answer in exchanges(bank, assembled_share=1, near_miss_share=0.3):
        words = words_of(asked.text)
        if not asked.question.startswith("name/"):
            fitting = [text for keys, text in answers.items() if set(keys) <= set(words)]
            assert answer.text == "Sorry." if not fitting else answer.text in fitting, words
            heard.append((words not in taught, answer.text == "Sorry."))
    assert min(heard.count((True, False)), heard.count((True, True))) > 10


def test_recorded_talk_is_declined_and_lends_only_words_that_decide_nothing(bank):
    found = exchanges(bank, assembled_share=0.8, recorded_share=0.2)
    pairs = [(asked.text, answer.text) for _, asked, answer in found]
    assert {answer for asked, answer in pairs if asked in TALK} == {"Sorry."}
    answered = [set(words_of(asked)) for asked, answer in pairs if answer != "Sorry."]
    assert sum("walked" in words for words in answered) > 2
    assert not any({"cow", "dog"} <= words or {"noise", "home"} <= words for words in answered)


def test_recordings_need_a_transcript_in_the_scripts_language(bank, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.wav").write_text(name)
    rows = ["path,text,language", "a.wav,,en", "b.wav,नमस्ते,hi"]
    (table := tmp_path / "talk.csv").write_text("\n".join(rows))
    with pytest.raises(ScriptError, match=r"talk\.csv: no recording has a transcript"):
        recorded_sets(bank.script, table, 0)
    table.write_text("\n".join([*rows, "c.wav,Good day,"]))
    (scenes,) = recorded_sets(bank.script, table, 0)
    assert [(clip.file.name, turn.text) for clip, turn in scenes.lines] == [("c.wav", "Good day")]


@pytest.mark.parametrize("fresh", [False, True])
def test_a_fact_is_recalled_once_told_and_else_declined_in_a_fresh_call(bank, fresh):
    told, untold, recalled = {}, 0, 0
    for dialogue, asked, answer in exchanges(bank, fresh=fresh, fact_share=0.5):
        if asked.text.startswith("call me"):
            told[dialogue.id] = asked.text.split()[-1].title()
        elif asked.text == "who am i":
            assert answer.text == told.get(dialogue.id, "Sorry.")
            untold, recalled = untold + (dialogue.id not in told), recalled + (dialogue.id in told)
    assert recalled > 10 and bool(untold) == fresh


def test_a_long_silence_returns_to_the_empty_room(bank, monkeypatch):
    marked = bank.pool.codes.copy()
    marked[bank.pool.empty_rooms[0], 1] = 99
    monkeypatch.setattr(bank.pool, "codes", marked)
    for dialogue, asked, answer in exchanges(bank, Timing(question_gap=[4])):
        empty = dialogue.user.codes[:, 1] == 99
        assert not empty[asked.frames.start : answer.frames.stop].any()
        assert empty[answer.frames.stop + 15 :][:25].all()


def test_the_agent_talks_through_a_murmur(bank):
    overlapped = 0
    for dialogue, _, answer in exchanges(bank, Timing(backchannels=60)):
        assert (dialogue.agent.codes[answer.frames] != SILENCE).any(axis=1).sum() == 14
        overlapped += WORDS.index("hmm") in dialogue.user.codes[answer.frames, 0]
    assert overlapped > 50
