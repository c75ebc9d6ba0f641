import os

os.environ.setdefault("NO_TORCH_COMPILE", "1")  # or `moshi`, the oracle, calls a compiler
if "PYTEST_XDIST_WORKER" in os.environ:  # each of the two has a core
    os.environ.update(ANTIPHON_THREADS="1", OMP_NUM_THREADS="1")

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import antiphon
from antiphon.audio import RATE, pad_to_frames
from antiphon.models.weights import initialise
from antiphon.synth.acoustics import at_level
from antiphon.synth.clips import Clip

VOICE = "piper:en_US-kristin-medium"  # a development voice: the starter has not trained on it
STORY = (
    "A fox ran along the river looking for a place to cross. The water was cold and quick, "
    "and the stones were green with moss. Seven ducks watched her from the other bank. "
    "She asked them the way, but they only laughed. So she walked until evening, "
    "found an old wooden bridge, and was home before the moon came up over the hills."
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    for program in ("espeak-ng", "flite"):
        if report.failed and not shutil.which(program) and f"run {program}" in report.longreprtext:
            report.outcome, report.longrepr = "skipped", (report.location[0], 0, f"needs {program}")
    return report


def say(text, voice=VOICE):
    return at_level(Clip(text, voice).samples(), -23)


@pytest.fixture(scope="session")
def speak():
    return say


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs real recordings")
    return folder


@pytest.fixture(scope="session")
def story():
    """30 s of speech in two voices: three times Mimi's attention window."""
    both = np.concatenate([say(STORY), say(STORY, "piper:en_US-john-medium")])
    return pad_to_frames(both[: 30 * RATE])


@pytest.fixture(scope="session")
def fast_mimi():
    return antiphon.Mimi.load()


@pytest.fixture(scope="session")
def exact_mimi():
    return antiphon.Mimi.load(exact=True)


@pytest.fixture(scope="session")
def starter():
    return antiphon.load("starter")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    initialise("dauys-tiny", folder)
    return folder


@pytest.fixture(scope="session")
def command():
    """Run `antiphon` as a user would."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "antiphon", *map(str, arguments)]
        finished = subprocess.run(line, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in finished.stderr, finished.stderr
        return finished

    return run
