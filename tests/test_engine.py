import subprocess
import sys

import numpy as np
import pytest
import torch

import antiphon
from antiphon.audio import FRAME
from antiphon.engine.loop import Engine
from antiphon.engine.reply import converse
from antiphon.errors import SettingError
from antiphon.graphs.eager import EagerProgram
from antiphon.models.config import PRESETS
from antiphon.models.weights import build_network


@pytest.fixture(scope="module")
def tiny(tiny_folder):
    return antiphon.load(tiny_folder)


@pytest.fixture(scope="module")
def frames(story):
    return story.reshape(-1, FRAME)


def alone(model, heard, seed):
    engine = model.engine()
    row = engine.open(seed, model.config.sampling)
    return np.concatenate([engine.step({row: frame[None]})[row].tokens for frame in heard])


def test_callers_who_join_stall_and_leave_get_what_they_get_alone(tiny, frames):
    engine, random = tiny.engine(3), np.random.default_rng(0)
    left = engine.open(9, tiny.config.sampling)
    engine.step({left: frames[100:105]})
    engine.close(left)  # its row is used again
    rows = {engine.open(seed, tiny.config.sampling): seed for seed in range(3)}
    got = {row: [] for row in rows}
    for _ in range(30):
        ready = [row for row in rows if random.random() < 0.7]
        for row, spoken in engine.step(
            {r: frames[50 * r + len(got[r])][None] for r in ready}
        ).items():
            got[row].append(spoken.tokens[0])
    for row, seed in rows.items():
        np.testing.assert_array_equal(
            got[row], alone(tiny, frames[50 * row :][: len(got[row])], seed)
        )
    with pytest.raises(SettingError, match="in use"):
        engine.open(0, tiny.config.sampling)


def test_seeds_forks_and_forced_tokens(tiny, frames):
    assert (alone(tiny, frames[:5], 1) != alone(tiny, frames[:5], 2)).any()
    engine = tiny.engine(2)
    row = engine.open(0, tiny.config.sampling)
    engine.force(row, np.array([[5, -1, 6, -1, -1, -1, -1, -1]]))
    assert engine.step({row: frames[:20]})[row].tokens[0, [0, 2]].tolist() == [5, 6]
    twin = engine.fork(row)
    spoken = engine.step({row: frames[20:25], twin: frames[20:25]})
    np.testing.assert_array_equal(spoken[row].samples, spoken[twin].samples)


def test_the_graph_makes_the_networks_choices(tiny, tiny_folder, frames):
    """With the same past forced on both, past three wraps of the attention ring."""
    chosen = []
    for model in (tiny, antiphon.load(tiny_folder, exact=True)):
        engine = model.engine()
        row = engine.open(0, antiphon.Sampling(temperature=0))
        forced = np.random.default_rng(0).integers(2048, size=(50, 8))
        forced[:, 7] = -1
        engine.force(row, forced)
        chosen.append(engine.step({row: frames[:50]})[row].tokens[:, 7])
    assert len(set(chosen[0])) > 10
    assert (chosen[0] == chosen[1]).mean() >= 0.9


@pytest.mark.parametrize("preset", ["dauys-listener", "moshi-tiny"])
def test_the_gpus_half_precision_makes_the_same_choices(preset, fast_mimi, frames):
    """On the CPU: this covers the casts and the caches written in place, not CUDA graphs."""
    chosen, config = [], PRESETS[preset]
    for half in (False, True):
        torch.manual_seed(0)
        program = EagerProgram(build_network(config).eval(), half=half)
        engine = Engine(fast_mimi, program, config.streams, 2, [b""] * 32_000)
        rows = [engine.open(0, antiphon.Sampling(temperature=0, text_temperature=0)) for _ in "ab"]
        forced = np.random.default_rng(0).integers(2048, size=(16, config.streams))
        forced[:, 7] = -1
        engine.force(rows[1], forced)
        chosen.append(engine.step({rows[1]: frames[:16]})[rows[1]].tokens[:, 7])
    assert (chosen[0] == chosen[1]).mean() >= 0.75


def test_a_reply_is_what_a_live_call_plays(starter, speak):
    both = np.concatenate(list(converse(starter.call(seed=3), [speak("What colour is snow?")])))
    call = starter.call(seed=3)
    live = np.concatenate([call.step(frame) for frame in both[:, 1].reshape(-1, FRAME)])
    assert live.dtype == np.float32
    assert np.abs(live).max() > 0.05
    assert not both[:FRAME, 0].any()
    np.testing.assert_allclose(both[FRAME:, 0], live[:-FRAME], atol=0.02)


def test_a_refused_frame_leaves_the_call_as_it_was(tiny, frames):
    call = tiny.call()
    with pytest.raises(antiphon.AudioError, match="1920"):
        call.step(frames[0][:100])
    np.testing.assert_array_equal(call.step(frames[0]), tiny.call().step(frames[0]))


def test_a_warm_call_needs_no_pytorch(starter):
    starter.call()
    code = "import sys, antiphon; antiphon.load().call(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
