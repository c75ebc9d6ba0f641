import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import torch

from antiphon.graphs.program import Blueprint, prepare
from antiphon.layers.conv import CausalConv

HEARD = np.ones((2, 3, 4), np.float32)


def run(weights, log):
    def load():
        with log.open("a") as file:
            file.write("built\n")
        layer = CausalConv(4, 1, kernel=2, bias=False)
        torch.nn.init.constant_(layer.linear.weight, weights)
        return layer

    program = prepare(Blueprint("layer", str(weights), (), load, (HEARD,)), exact=False)
    return program.rows(2).run([HEARD])[0][0, :, 0].tolist()


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTIPHON_CACHE", str(tmp_path))
    return tmp_path / "log"


def test_two_processes_build_once_and_other_weights_build_again(log):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(run, [1, 1], [log, log])) == [[4, 8, 8]] * 2
    assert run(1, log) == [4, 8, 8]
    assert log.read_text().count("built") == 1
    assert run(2, log) == [8, 16, 16]


@pytest.mark.parametrize("name", ["graph.onnx", "contents.json"])
def test_a_cut_off_entry_is_built_again(log, name):
    run(1, log)
    (victim,) = log.parent.glob(f"graphs/layer-*/{name}")
    victim.write_bytes(victim.read_bytes()[:40])
    assert run(1, log) == [4, 8, 8]
    assert log.read_text().count("built") == 2
