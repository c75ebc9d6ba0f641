"""The search for how many callers fit, on a simulated clock."""

from types import SimpleNamespace

import pytest

from antiphon.bench import speed


@pytest.mark.parametrize(("ms_a_caller", "fit"), [(100, 0), (50, 1), (11, 7), (5, 16), (1, 64)])
def test_the_most_callers_that_fit_are_found(monkeypatch, ms_a_caller, fit):
    monkeypatch.setattr(speed, "stepper", lambda _, n: lambda: {"frame": n * ms_a_caller / 1000})
    facts = speed.measure_speed(SimpleNamespace(name="m"), frames=10)
    assert (facts["callers"], facts["real_time"]) == (fit, fit > 0)


def test_a_frame_is_the_sum_of_its_stages(starter):
    seconds = speed.stepper(starter, 2)()
    assert list(seconds) == ["encode", "model", "decode", "frame"]
    assert 0 < seconds["encode"] + seconds["model"] + seconds["decode"] <= seconds["frame"]
