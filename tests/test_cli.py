import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import antiphon
from antiphon.audio import RATE, read_channels, write_wav
from antiphon.engine.reply import output_paths
from antiphon.errors import DownloadError, OutputError


@pytest.fixture
def question(tmp_path, speak):
    write_wav(tmp_path / "q.wav", speak("What does a cow say?"))
    return tmp_path / "q.wav"


def test_help_imports_nothing_heavy():
    code = "import sys, antiphon.cli; sys.exit(bool({'torch', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_reply_puts_both_sides_on_the_inputs_timeline(command, question, tmp_path):
    assert command("reply", question, "-o", tmp_path / "out.wav").returncode == 0
    asked, (agent, user) = read_channels(question)[:, 0], read_channels(tmp_path / "out.wav").T
    np.testing.assert_array_equal(user[: len(asked)], asked)
    assert np.abs(agent[: len(asked)]).max() < 0.02 < np.abs(agent[len(asked) :]).max()
    assert np.abs(agent[-RATE:]).max() < 0.005


def test_one_bad_input_does_not_stop_the_others(command, question, tmp_path):
    (tmp_path / "bad.wav").write_text("not sound")
    (tmp_path / "more").mkdir()
    twin = shutil.copy(question, tmp_path / "more")
    finished = command("reply", tmp_path / "bad.wav", question, twin, "-o", tmp_path / "out")
    assert finished.returncode == 1
    assert "bad.wav: not audio" in finished.stderr
    replies = sorted((tmp_path / "out").iterdir())
    assert [path.name for path in replies] == ["q-2.wav", "q.wav"]
    assert replies[0].read_bytes() == replies[1].read_bytes()  # each is a fresh conversation


def test_replies_never_share_a_name_or_replace_an_input(question, tmp_path):
    inputs = [tmp_path / name for name in ("a.mp3", "A.ogg", "a-2.wav", "x/a.wav")]
    names = [path.name for path in output_paths(inputs, tmp_path / "out")]
    assert names == ["a.wav", "A-3.wav", "a-2.wav", "a-4.wav"]
    os.link(question, tmp_path / "alias.wav")
    for output in (question, tmp_path, tmp_path / "alias.wav"):
        with pytest.raises(OutputError, match="one of the inputs"):
            output_paths([question], output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reply", "missing.wav", "-o", "out.wav"], "missing.wav: No such file"),
        (["reply", "q.wav", "-o", "q.wav/out.wav"], "q.wav: cannot make this folder"),
        (["reply", "q.wav", "-o", "out.wav", "--model", "nothing"], "nothing: unknown model"),
        (["init", "nothing", "-o", "m"], "choose from dauys-v0.2"),
        (["init", "dauys-tiny", "-o", "."], "already exists"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, question, arguments, message):
    finished = command(*arguments, cwd=question.parent)
    assert finished.returncode == 1
    (line,) = finished.stderr.splitlines()
    assert message in line
    assert list(question.parent.iterdir()) == [question]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.safetensors", lambda data: data[:-99], "cut short"),
        ("model.safetensors", lambda data: data[:-4] + b"\xff" * 4, "NaN"),
        ("config.json", lambda data: data[:30], "damaged"),
        (
            "config.json",
            lambda data: data.replace(b'"embedding": 16', b'"embedding": 8'),
            "not fit",
        ),
        ("config.json", lambda data: data.replace(b'version": 1', b'version": 9'), "later release"),
        ("config.json", lambda data: data.replace(b'"codec": null', b'"codec": "x"'), "codec x"),
    ],
)
def test_a_damaged_model_is_named(tiny_folder, tmp_path, file, change, message):
    folder = shutil.copytree(tiny_folder, tmp_path / "m")
    (folder / file).write_bytes(change((folder / file).read_bytes()))
    with pytest.raises(antiphon.ModelError, match=message):
        antiphon.load(folder, exact=True)


def test_a_failed_download_is_a_typed_error(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="someone/some-model: cannot download"):
        antiphon.load("someone/some-model")


def test_info_prints_one_object(command):
    facts = json.loads(command("info", "starter", "--json").stdout)
    assert facts["parameters"] == sum(facts["components"].values())
    assert facts["bytes"] <= 30_000_000


def test_shapes_are_found_without_importing_pytorchs_compiler():
    program = (
        "import sys; from antiphon.models.weights import PRESETS, outline; "
        "[*map(outline, PRESETS.values())]; print('torch._dynamo' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
