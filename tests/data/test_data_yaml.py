"""What YAML scripts add to templates: included files, shared phrases and answers in pieces."""

import random
from pathlib import Path

import numpy as np
import pytest

from antiphon.errors import ModelError, ScriptError
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.answers import Answer, share_openings, voice_answers
from antiphon.synth.asker import Variety, weights
from antiphon.synth.bank import Voicing, question_sets
from antiphon.synth.patterns import expression, wordings
from antiphon.synth.readers import read_script
from antiphon.synth.rewording import Reworder
from antiphon.synth.takes import read_takes, write_takes
from antiphon.text.words import words_of

COFFEE = Path(__file__).parents[2] / "examples" / "coffee.yaml"
ONE = "topics: {%s: {ask: ['%s?'], answer: Yes.}}\noutside: [%s]\n"


def written(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    return read_script(folder / f"{next(iter(files))}.yaml")


def test_including_a_file_keeps_the_speech_of_the_others(tmp_path):
    first, second = ONE % ("a", "Up", "Go"), "language: hi\n" + ONE % ("b", "क्या", "जाओ")
    both = written(tmp_path, all="include: [one.yaml, two.yaml]", one=first, two=second)
    assert [(q.id, q.language) for q in both.questions] == [
        *(("a", "en"), ("outside", "en"), ("b", "hi"), ("outside/two", "hi"))
    ]
    voices = {"espeak": Voicing(clips=2)}
    alone = question_sets(read_script(tmp_path / "one.yaml"), "train", voices, 0)
    assert question_sets(both, "train", voices, 0)[: len(alone)] == alone


@pytest.mark.parametrize(
    ("other", "message"),
    [("include: [all.yaml]", "cannot include others"), (ONE % ("a", "Up", "Go"), "there twice")],
)
def test_a_bad_include_is_named(tmp_path, other, message):
    with pytest.raises(ScriptError, match=message):
        written(tmp_path, all="include: [two.yaml]\n" + ONE % ("a", "Up", "Go"), two=other)


def test_light_questions_are_voiced_in_proportion_to_their_weight():
    script = read_script(COFFEE)
    (scenes,) = question_sets(
        script.only(lambda q: not q.declined), "train", {"flite": Voicing(clips=5)}, 0
    )
    assert len(scenes.lines) == pytest.approx(5 * sum(q.weight for q in script.known), rel=0.15)


def test_emphasis_on_empty_slots_moves_weight_only_within_a_topic(tmp_path):
    script = written(
        tmp_path,
        a="topics: {t: {ask: ['{size} tea?'], answer: ['{size}', Tea.], slots: {size: ['', big]}},"
        "u: {ask: ['Milk?'], answer: Milk.}}",
    )
    found = weights([*script.known], Variety(empty_emphasis=3))
    by_answer = dict(zip((question.answer for question in script.known), found, strict=True))
    assert by_answer == pytest.approx({"Tea.": 1.5, "big Tea.": 0.5, "Milk.": 1})


def test_pieces_first_differ_in_cb0():
    frames = {"a": [[1, 10], [2, 11], [5, 12]], "b": [[1, 20], [3, 21], [5, 22]], "c": [[2, 30]]}
    shared = share_openings({text: Answer(None, np.array(x), 1) for text, x in frames.items()})
    found = {text: piece.codes.tolist() for text, piece in shared.items()}
    assert found == frames | {"b": [[1, 10], [3, 21], [5, 22]]}


def test_a_piece_that_is_misheard_after_another_gets_a_new_take(tmp_path, monkeypatch):
    hearings = [["Okay.", "Tea.", "Okay, see."], ["Tea!", "Okay, tea!"]]  # of each round of takes

    def transcribe(_, sounds):
        return hearings.pop(0) if sounds else []

    monkeypatch.setattr(Recogniser, "transcribe", transcribe)
    script = written(
        tmp_path,
        a="topics: {t: {ask: ['{drink}?'], answer: ['Okay,', '{drink}.'], slots: {drink: [tea]}}}",
    )
    answers = voice_answers(script, 1, ["espeak:f2"])
    assert [answers[piece].clip.text for piece in ("Okay,", "tea.")] == ["Okay,", "tea!"]


def test_pieces_are_heard_as_they_will_be_spoken(tmp_path, monkeypatch):
    heard = []

    def encode(_, clip):
        own = len(clip.text)
        return Answer(clip, np.array([[7, own], [own, own]]), 1)

    def transcribe(_, takes):
        heard.extend(take.tolist() for take in takes)
        return ["okay tea coffee"] * len(takes)

    monkeypatch.setattr("antiphon.synth.answers._encode", encode)
    monkeypatch.setattr("antiphon.synth.answers.play_back", lambda _, take: take)
    monkeypatch.setattr("antiphon.synth.answers.DELIVERIES", [(1.0, False)])
    monkeypatch.setattr(Recogniser, "transcribe", transcribe)
    topic = "ask: ['{drink}?'], answer: ['Okay,', '{drink}.'], slots: {drink: [tea, coffee]}"
    answers = voice_answers(written(tmp_path, a=f"topics: {{t: {{{topic}}}}}"), 1, ["espeak:f2"])
    assert answers["coffee."].codes.tolist() == [[7, 5], [7, 7]]
    assert all(answers[piece].codes.tolist() in heard for piece in ("tea.", "coffee."))


def test_an_answer_in_pieces_is_their_frames_in_order(tmp_path):
    script = written(
        tmp_path,
        a="language: hi\nphrases: {order: '{size} {drink}'}\ntopics: {t: {ask: ['{order} दो'],"
        "answer: ['{size},', '{drink}।'], slots: {size: ['', बड़ी], drink: [चाय, लस्सी]}}}",
    )
    assert {q.answer for q in script.known} == {"चाय।", "लस्सी।", "बड़ी, चाय।", "बड़ी, लस्सी।"}
    answers = voice_answers(script, 1, ["espeak:f2"])
    pieces = np.concatenate([answers["बड़ी,"].codes, answers["चाय।"].codes])
    assert np.array_equal(answers["बड़ी, चाय।"].codes, pieces)

    write_takes(tmp_path, answers)
    assert set(read_takes(tmp_path)) == {"बड़ी,", "चाय।", "लस्सी।"}
    again = voice_answers(script, 1, ["espeak:no-such-voice"], read_takes(tmp_path))
    for text, answer in answers.items():
        assert (again[text].codes.tolist(), again[text].length) == (
            answer.codes.tolist(),
            answer.length,
        )
    echo, spoken = (takes["लस्सी।"].clip.samples() for takes in (again, answers))
    assert len(echo) == pytest.approx(len(spoken), rel=0.25)


@pytest.mark.parametrize("text", ["", "[]", '{"a": {"length": 1, "codes": [[2048]]}}'])
def test_damaged_takes_are_named(tmp_path, text):
    (tmp_path / "takes.json").write_text(text)
    with pytest.raises(ModelError, match=r"takes\.json: damaged"):
        read_takes(tmp_path)


def test_a_patterns_expression_matches_its_wordings_and_no_shorter_ones():
    pattern = "[well,] what's (a|the) (cow|sea lion)'s home[, please]?"
    whole = {words_of(text) for text in wordings(pattern)}
    for words in {said[:count] for said in whole for count in range(len(said) + 1)}:
        assert bool(expression(pattern).match("".join(words))) == (words in whole)


@pytest.mark.parametrize("source", ["starter", COFFEE])
def test_rewording_keeps_what_decides_the_answer_and_a_near_miss_does_not(source):
    script, chance = read_script(source), random.Random(0)
    reworder = Reworder(script, lambda _: True)
    for question in chance.sample(script.known, 300):
        words = words_of(question.wording("train", chance.getrandbits(32))[1])
        deciding = set(words_of(" ".join(question.slots.values()))) | {"not", "dont"}
        deciding -= {"a", "an", "the", "of", "is", "are"}
        varied = reworder.varied(question, words, chance)
        assert [w for w in words if w in deciding - {"not", "dont"}] == [
            w for w in varied if w in deciding - {"not", "dont"}
        ]
        if question.topic == "negation":
            assert bool({"not", "dont"} & set(words)) == bool({"not", "dont"} & set(varied))
        assert tuple(reworder.near_miss(question, words, chance)) != words
