from pathlib import Path

import pytest

from antiphon.bench.exam import Outcome
from antiphon.bench.judge import Judge
from antiphon.errors import AntiphonError, SettingError
from antiphon.synth.bank import Voicing, question_sets
from antiphon.synth.completion import Completion, complete
from antiphon.synth.patterns import realise
from antiphon.synth.readers import read_script
from antiphon.teach.budget import make_plan
from antiphon.teach.lesson import Lesson
from antiphon.teach.marking import advise
from antiphon.text.words import words_of
from antiphon.training.recipe import read_recipe
from antiphon.training.setup import _origin

LIBRARY = Path(__file__).parents[1] / "examples" / "library.csv"


@pytest.fixture(scope="module")
def script():
    return complete(read_script(LIBRARY), Completion(decline="Please ask at the desk."))


def texts(questions, split):
    return {words_of(realise(p.pattern)) for q in questions for p in q.phrasings_for(split)}


def test_exam_wording_is_never_taught_and_nothing_known_is_declined(script):
    declined = [question for question in script.questions if question.declined]
    assert len(texts(script.known, "test")) == 30
    assert not texts(script.questions, "test") & texts(script.questions, "train")
    assert {question.answer for question in declined} == {"Please ask at the desk."}
    assert len(texts(declined, "train")) > 200
    assert not texts(declined, "train") & texts(read_script(LIBRARY).known, "train")
    kept = complete(read_script(LIBRARY), Completion(hold_out=False))
    assert len(texts(kept.known, "train")) == 120


def test_the_starters_own_small_talk_is_not_declined_if_the_script_has_it(tmp_path):
    (tmp_path / "s.csv").write_text("question,answer\nWhat time is it?,Noon.\nTell me a joke,Ha.")
    declined = complete(read_script(tmp_path / "s.csv"), Completion()).questions[2:]
    said = {" ".join(words) for words in texts(declined, "train")}
    assert not {text for text in said if text.endswith(("a joke", "what time is it"))}


def test_editing_an_answer_keeps_all_the_users_speech(script, tmp_path):
    edited = LIBRARY.read_text(encoding="utf-8").replace("at nine in", "at eight in")
    (tmp_path / "edited.csv").write_text(edited, encoding="utf-8")
    other = complete(read_script(tmp_path / "edited.csv"), Completion())
    assert other.known[0].answer != script.known[0].answer
    voices = {"piper": Voicing(clips=3)}
    assert question_sets(other, "train", voices, 0) == question_sets(script, "train", voices, 0)


def test_a_plan_fits_its_minutes_and_uses_them(script):
    plans = {m: make_plan(script, {"script": "x"}, m, 0, speed=1) for m in (10, 20)}
    for minutes, plan in plans.items():
        assert 0.8 * minutes < plan.seconds / 60 <= minutes
    short, long = (plan.recipe for plan in plans.values())
    assert long.stages[1].steps > 1.5 * short.stages[1].steps
    with pytest.raises(SettingError, match="needs at least"):
        make_plan(script, {"script": "x"}, 1, 0, speed=1)


def test_a_plan_is_kept_and_a_taught_folder_is_not_taught_over(script, tmp_path):
    lesson = Lesson(str(LIBRARY), tmp_path / "m", Completion())
    path = lesson.plan(script)
    written = path.stat().st_mtime_ns
    assert lesson.plan(script).stat().st_mtime_ns == written
    assert read_recipe(path).model == "starter"
    (path.parent / "recipe.json").write_text("{}")
    with pytest.raises(AntiphonError, match="taught from another script"):
        lesson.plan(lesson.read())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("question,answer\nWhy?,\nHow?,So.", "line 2: no answer"),
        ("question,answer,language\nWarum?,Darum.,de", "no voice for the language 'de'"),
        ("question,answer,split\nWhy?,Because.,test", "no wording to train on"),
    ],
)
def test_a_bad_script_stops_before_any_work(tmp_path, table, message):
    (tmp_path / "s.csv").write_text(table)
    with pytest.raises(AntiphonError, match=message):
        Lesson(str(tmp_path / "s.csv"), tmp_path / "m", Completion()).teach(0)
    assert not (tmp_path / "m").exists()


def test_advice_names_the_question_that_was_confused(script):
    opens, closes = script.known[:2]
    outcome = Outcome("", opens.id, "When do you open?", "", opens.answer, True, 0.2, closes.answer)
    assert 'taken for "What time do you close?"' in advise(outcome, script, Judge(script), True)


def test_a_folder_named_starter_does_not_hide_the_bundled_model(script, tmp_path, monkeypatch):
    (tmp_path / "starter").mkdir()
    monkeypatch.chdir(tmp_path)
    recipe = make_plan(script, {"script": "x"}, None, 0, speed=1).recipe
    assert _origin(recipe, tmp_path)[0].config.prompts["animal sounds"]
