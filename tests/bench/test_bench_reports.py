"""Intervals, comparisons, thresholds and what is written."""

import csv
import json

import numpy as np
import pytest

from antiphon.bench import statistics
from antiphon.bench.comparison import compare
from antiphon.bench.display import grids, report_page, write_report
from antiphon.bench.report import Case, Report
from antiphon.bench.statistics import credit, geometric_mean, mean, share
from antiphon.bench.thresholds import Thresholds
from antiphon.errors import SettingError

RUNS = 1500


def conversations(random, count, skewed=False):
    """Each has an effect of its own, which all its frames share. The true mean is 0.3."""
    frames = random.integers(50, 400, count)
    effects = random.exponential(0.2, count) - 0.2 if skewed else random.normal(0, 0.2, count)
    totals = frames * (0.3 + effects) + random.normal(0, np.sqrt(frames))
    return np.stack([totals, frames], axis=1)


def covers(estimate, truth):
    return estimate[1] <= truth <= estimate[2]


@pytest.fixture
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 500)


@pytest.mark.usefixtures("fewer_resamples")
@pytest.mark.parametrize(("count", "skewed"), [(8, False), (40, True)])
def test_intervals_cover_the_true_mean(count, skewed):
    random = np.random.default_rng(0)
    hits = [covers(mean(conversations(random, count, skewed), n), 0.3) for n in range(RUNS)]
    assert 0.93 <= np.mean(hits) <= 0.97


@pytest.mark.usefixtures("fewer_resamples")
def test_paired_intervals_cover_the_difference_and_are_narrower():
    random, hits = np.random.default_rng(1), []
    for run in range(RUNS):
        second = conversations(random, 20)
        first = second.copy()
        first[:, 0] += first[:, 1] * random.normal(0.05, 0.02, 20)
        paired = mean(first, run, less=second)
        hits.append(covers(paired, 0.05))
    assert 0.93 <= np.mean(hits) <= 0.97
    alone = mean(first)
    assert paired.high - paired.low < (alone.high - alone.low) / 4


def test_shares_cover_the_truth_and_keep_a_width_at_the_ends():
    random = np.random.default_rng(2)
    truths = random.uniform(0.05, 0.95, 4 * RUNS)
    found = [share((random.random(40) < truth).tolist()) for truth in truths]
    hits = [s["low"] <= truth <= s["high"] for s, truth in zip(found, truths, strict=True)]
    assert 0.93 <= np.mean(hits) <= 0.97
    assert share([True] * 10)["low"] == pytest.approx(0.7225, abs=1e-4)


def test_few_or_equal_items_give_finite_intervals():
    assert mean(np.array([[3.0, 2]])) == (1.5, None, None)
    assert mean(np.array([[1.0, 2]] * 5)) == (0.5, 0.5, 0.5)
    value, low, high = mean(np.array([[0.0, 1]] * 9 + [[1, 1]]))
    assert 0 == low < value < high < 1
    halves, ones = np.array([[0.0, 1], [1, 1]] * 8), np.ones((8, 2))
    assert geometric_mean([halves, ones]).value == pytest.approx(0.5**0.5)
    assert geometric_mean([halves, ones], less=[halves, ones]) == (0, 0, 0)


def test_ties_share_the_point():
    assert [credit([1, 1, 2], right) for right in range(3)] == [0.5, 0.5, 0]


def report_of(shift=0.0, identity="same", seed=0):
    report = Report(seed, {"model": f"model {shift}"}, {"listening": {"identity": identity}})
    table = report.table("gaps", "Gaps", "gap")
    for index, value in enumerate(np.random.default_rng(0).normal(1, 2, 12)):
        table.cell("swap", "speech").add(f"call {index}", [value + shift] * (index + 1))
    table.cell("text", "speech", absent="it has no text")
    return report


def test_a_measure_that_does_not_apply_is_not_zero():
    report = report_of()
    assert report.as_json()["measures"]["gaps/text/speech"]["value"] is None
    (grid,) = grids(report)
    assert grid.rows[1][:2] == ["text", "n/a"]
    assert grid.notes == ["n/a: it has no text"]


def test_two_reports_are_compared_item_against_item(tmp_path):
    for name, report in {
        "a": report_of(0.25),
        "b": report_of(),
        "other": report_of(identity="other"),
        "seeded": report_of(seed=1),
    }.items():
        write_report(report, tmp_path / name)
    difference = compare(tmp_path / "a", tmp_path / "b" / "report.json")
    assert difference["gaps/swap/speech"] == pytest.approx((0.25, 0.25, 0.25))
    assert difference["gaps/text/speech"] is None
    write_report(difference, tmp_path / "difference")
    for name, cause in (("other", "different items"), ("seeded", "seeds 0 and 1")):
        with pytest.raises(SettingError, match=cause):
            compare(tmp_path / "a", tmp_path / name)
    with pytest.raises(SettingError, match=r"items\.csv: not a bench report"):
        compare(tmp_path / "a", tmp_path / "a" / "items.csv")


def test_thresholds_are_met_missed_or_not_measured(tmp_path):
    report = report_of()
    value, low, _ = report["gaps/swap/speech"]
    rules = [
        ("gaps/swap/speech", "at_least", value - 0.01, "met"),
        ("gaps/swap/speech", "at_most", value - 0.01, "missed"),
        ("gaps/swap/speech", "clearly_above", low - 0.01, "met"),
        ("gaps/swap/speech", "clearly_above", low + 0.01, "missed"),
        ("gaps/text/speech", "at_most", 1, "not measured"),
        ("a typing mistake", "at_most", 1, "not measured"),
    ]
    entries = [{"name": key, "measures": [key], rule: bound} for key, rule, bound, _ in rules]
    (tmp_path / "t.yaml").write_text(json.dumps({"thresholds": entries}))
    Thresholds.read(str(tmp_path / "t.yaml")).judge(report)
    assert [verdict["verdict"] for verdict in report.verdicts] == [rule[-1] for rule in rules]
    assert not report.passed

    (tmp_path / "t.yaml").write_text("thresholds: [{name: a, measures: [b]}]")
    with pytest.raises(SettingError, match="exactly one of at_least"):
        Thresholds.read(str(tmp_path / "t.yaml"))


def test_transcripts_stay_text(tmp_path):
    markup, formula = "<script>alert(1)</script>", '=HYPERLINK("x")'
    report = report_of()
    table = report.table("topics", markup, "share")
    for row in (markup, "other"):
        table.cell(row, markup).add(formula, 1)
    report.data["listening"]["corpus"] = markup
    report.details["exam"] = [{"heard": formula, "gap": -0.5}, {"heard": 'a,\n"b"', "gap": None}]
    report.note_case("exam", Case(1, markup, lambda: np.zeros(2400, np.float32)))
    write_report(report, tmp_path)

    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script" in page and "<audio" in page and "<svg" in page
    with (tmp_path / "exam.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"'{formula}", "-0.5"], ['a,\n"b"', ""]]
    assert '"=' not in (tmp_path / "items.csv").read_text()


def test_a_baseline_in_another_unit_leaves_the_gaps_their_chart():
    report = Report(0, {})
    table = report.table("gaps", "Gaps", "gap")
    for row, unit in (("silence", "gap"), ("swap", "gap"), ("baseline", "nats")):
        table.cell(row, "speech", unit).add("call", 1.0)
    assert report_page(report).count("<circle") == 2
