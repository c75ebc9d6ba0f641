import errno
import json
import signal
from unittest.mock import MagicMock

import numpy as np
import pytest
from training_kit import assert_same_weights, log_of, losses_of, make_corpus, write_recipe

import antiphon
from antiphon.audio import FRAME
from antiphon.errors import AntiphonError, OutputError, TrainingError
from antiphon.models.folder import ModelFolder
from antiphon.training.recipe import SHIPPED, read_recipe
from antiphon.training.run import dry_run, train
from antiphon.training.script_source import ScriptSource

EAR_ONLY = {"cb0": 0, "depth": 0, "activity": 0, "listening": 0}
# Twenty steps of four rows pass through the corpus several times.
RICH = {"stateful_until": 15, "losses": {"intent": 0.1, "dropout": 0.1, "depth_share": 0.5}}


class KilledError(Exception):
    pass


def die(_):
    raise KilledError


@pytest.fixture(scope="module")
def unbroken(calls, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(write_recipe(folder / "recipe.yaml", calls, RICH), folder / "run")
    return folder / "run"


def test_a_run_learns_and_leaves_a_model_with_its_record(unbroken):
    for language in ("en", "hi"):
        first, last = log_of(unbroken, f"calls/{language}")
        assert last["loss"] < first["loss"] - 3
        assert {"cb0", "cb7", "cb0_accuracy", "intent"} <= last.keys()
    assert "<svg" in (unbroken / "run" / "curves.html").read_text(encoding="utf-8")
    assert list((unbroken / "run" / "tensorboard" / "talk").iterdir())
    assert not list(unbroken.rglob("checkpoint-*"))
    call = antiphon.load(unbroken, exact=True).call()
    assert call.step(np.zeros(FRAME, np.float32)).shape == (FRAME,)


@pytest.mark.parametrize("done", [7, 17])
def test_a_killed_run_resumes_to_the_same_weights(recipe, before_step, unbroken, tmp_path, done):
    before_step(done, die)
    with pytest.raises(KilledError):
        train(recipe(RICH), tmp_path / "run")
    assert len(list(tmp_path.rglob("checkpoint-*"))) == 1
    train(recipe(RICH), tmp_path / "run")
    assert_same_weights(tmp_path / "run", unbroken)
    assert losses_of(tmp_path / "run") == losses_of(unbroken)


def test_muon_learns_and_resumes_to_the_same_weights(recipe, before_step, tmp_path):
    path = recipe({"optimiser": "muon"})
    train(path, tmp_path / "unbroken")
    first, last = log_of(tmp_path / "unbroken", "calls/en")
    assert last["loss"] < first["loss"] - 1
    before_step(7, die)
    with pytest.raises(KilledError):
        train(path, tmp_path / "run")
    train(path, tmp_path / "run")
    assert_same_weights(tmp_path / "run", tmp_path / "unbroken")


def test_ctrl_c_saves_and_a_changed_recipe_is_named(recipe, before_step, unbroken, tmp_path):
    before_step(2, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(recipe(RICH), tmp_path / "run")
    assert [path.name for path in tmp_path.rglob("checkpoint-*")] == ["checkpoint-00000003"]
    with pytest.raises(TrainingError, match=r"stages\.0\.steps was 20 and is now 30"):
        train(recipe(RICH), tmp_path / "run", ["stages.0.steps=30"])
    train(recipe(RICH), tmp_path / "run")
    assert_same_weights(tmp_path / "run", unbroken)


def test_a_full_disk_leaves_the_last_checkpoint(
    recipe, before_step, unbroken, tmp_path, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        before_step(10, lambda _: patch.setattr("os.fsync", full))
        with pytest.raises(OutputError, match="No space left"):
            train(recipe(RICH), tmp_path / "run")
    assert [path.name for path in tmp_path.rglob("checkpoint-*")] == ["checkpoint-00000007"]
    train(recipe(RICH), tmp_path / "run")
    assert_same_weights(tmp_path / "run", unbroken)


def test_the_stopping_rule_ends_a_stage_early(recipe, tmp_path):
    train(recipe({"validate_every": 2, "stop": {"patience": 2, "min_gain": 50}}), tmp_path / "run")
    assert len(losses_of(tmp_path / "run")) == 4


def test_the_best_weights_are_kept(recipe, tmp_path):
    """This rate only does harm, so the best weights are the first."""
    train(recipe({"steps": 2, "learning_rate": 5}), tmp_path / "harmed")
    train(recipe({"steps": 1, "learning_rate": 1e-30, "keep": "last"}), tmp_path / "untouched")
    assert_same_weights(tmp_path / "harmed", tmp_path / "untouched", 1e-20)


def test_a_blend_lies_between_a_stages_start_and_end(recipe, unbroken, tmp_path):
    for name, blend in (("end", 0), ("blend", 0.25)):
        stage = {"steps": 2, "keep": "last", "blend": blend}
        train(recipe(stage, model=str(unbroken)), tmp_path / name)
    start, end, blended = (
        ModelFolder.open(folder).network().cb0_head.weight
        for folder in (unbroken, tmp_path / "end", tmp_path / "blend")
    )
    assert not start.allclose(end)
    assert blended.allclose(0.25 * start + 0.75 * end, atol=1e-6)


def test_the_ear_learns_to_recall_and_then_stays_frozen(fast_mimi, tmp_path):
    corpus = make_corpus(tmp_path / "calls", fast_mimi.fingerprint, count=60)
    ear = {"name": "ear", "steps": 30, "losses": EAR_ONLY | {"units": 1, "next_frame": 0.1}}
    train(write_recipe(tmp_path / "r.yaml", corpus, ear, {"steps": 3}), tmp_path / "m")
    probes = json.loads((tmp_path / "m" / "run" / "ear" / "measures.json").read_bytes())
    assert probes["delay 0"] > 0.6 > 0.2 > probes["future control"]
    before, after = (
        ModelFolder.open(folder).network().state_dict()
        for folder in (tmp_path / "m" / "run" / "ear" / "model", tmp_path / "m")
    )
    changed = {name for name in before if not before[name].equal(after[name])}
    assert {name for name in changed if name.startswith("ear.")} == {"ear.role"}
    assert "cb0_head.weight" in changed


def test_a_dry_run_lists_parameters_and_writes_nothing(recipe, unbroken, tmp_path):
    path = recipe({"freeze": ["depth."]}, model=str(unbroken))
    (stage,) = dry_run(path, tmp_path / "run").stages
    assert all(part.loaded for part in stage.parts)
    assert {part.name for part in stage.parts if part.frozen} == {"ear", "depth"}
    assert stage.memory > 4 * sum(part.parameters for part in stage.parts)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("data.calls.corpus=nowhere", "nowhere: not a corpus; make one"),
        ("data.calls.hold_out.share=0", "nothing to validate on; raise"),
        ("data.calls.hold_out.share=1", "nothing to train on; lower"),
        ("data.calls.language=te", "no conversations in 'te'"),
        ("data.calls.view=book", "is for monologues"),
        ("stages.0.stepz=3", "unknown key 'stepz'; valid keys: name, steps"),
        ("stages.0.losses.cb9=1", "unknown key 'cb9'; valid keys: cb0"),
        ("stages.0.mix={books: 1}", "mixes 'books'; choose from: calls"),
        ("stages.0.accumulate=5", "lower `accumulate`"),
        ("model=dauys-listener", "make 'calls' with --ear-features"),
    ],
)
def test_a_bad_recipe_is_refused_before_the_first_step(recipe, tmp_path, change, message):
    with pytest.raises(AntiphonError, match=message):
        train(recipe(), tmp_path / "run", [change])
    assert not (tmp_path / "run").exists()


def test_another_codec_and_an_occupied_folder_are_refused(recipe, tmp_path):
    foreign = make_corpus(tmp_path / "foreign", "other")
    with pytest.raises(AntiphonError, match="encoded by the codec other"):
        train(recipe(), tmp_path / "run", [f"data.calls.corpus={foreign}"])
    with pytest.raises(TrainingError, match="already exists and is not a run"):
        train(recipe(), foreign)


def test_shipped_recipes_are_valid_and_the_full_one_is_the_reports():
    recipes = {path.stem: read_recipe(path) for path in SHIPPED.glob("*.yaml")}
    ear, listening, dialogue = recipes["dauys-v0.2"].stages
    assert (ear.steps, listening.steps, dialogue.steps) == (36_000, 60_000, 19_000)
    assert (listening.batch_rows, listening.stateful_until) == (64, 20_000)
    assert listening.groups == {"books": 10, "children": 5, "pairs": 1}
    assert dialogue.groups == {"children": 12, "pairs": 1, "assistant": 2, "books": 1}
    assert dialogue.stateful_until == 0


@pytest.mark.parametrize("keep", [False, True])
def test_a_run_can_keep_the_takes_of_the_model_that_it_goes_on_from(keep, tmp_path, monkeypatch):
    def voice_answers(script, workers, voices, taught):
        raise TrainingError(f"{sum(q.answer not in taught for q in script.exchanges)} to voice")

    monkeypatch.setattr("antiphon.training.script_source.voice_answers", voice_answers)
    changes = ["model=starter", f"keep_takes={keep}", "data.*.recordings=''"]
    with pytest.raises(TrainingError, match=f"^{0 if keep else 455} to voice"):
        train("starter-finish", tmp_path / "m", changes)


def test_other_recordings_are_other_data_to_a_resume(tmp_path, monkeypatch):
    monkeypatch.setattr("antiphon.training.script_source._banks", lambda *_: [MagicMock()] * 2)
    monkeypatch.setattr("antiphon.training.script_source.Splicer", MagicMock())
    data = read_recipe(SHIPPED / "starter-finish.yaml").data["questions"]
    data = data.model_copy(update={"script": "starter-en", "recordings": "talk.csv"})

    def identity(sound, text):
        (tmp_path / "a.wav").write_text(sound)
        (tmp_path / "talk.csv").write_text(f"path,text\na.wav,{text}")
        return ScriptSource(data, tmp_path, 0, 1, {}).identity

    first = identity("one", "Good day")
    assert first not in {identity("another", "Good day"), identity("one", "Good night")}
    assert first == identity("one", "Good day")


def test_smoke_makes_its_own_data_and_speaks(command, tmp_path):
    finished = command("train", "smoke", "-o", tmp_path / "m", "--set", "stages.*.steps=4")
    assert finished.returncode == 0, finished.stderr
    assert list((tmp_path / "m" / "run" / "dialogue").glob("sample-*.wav"))
    assert (tmp_path / "m" / "config.json").exists()
