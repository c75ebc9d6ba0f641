"""Means with 95% intervals."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtrit

Z = 1.959964
RESAMPLES = 2_000
BLOCK = 1_000_000  # draws held at once

Floats = NDArray[np.float64]
# For each conversation, a sum and the number of terms in it: [conversations, 2]. A conversation's
# frames are not independent of each other, so whole conversations are resampled.
Sums = Floats


class Estimate(NamedTuple):
    value: float
    low: float | None  # one conversation gives no interval
    high: float | None


class Share(TypedDict):
    share: float
    low: float
    high: float
    count: int


def share(outcomes: Sequence[float]) -> Share:
    """With Wilson's interval, which unlike a bootstrap's does not vanish at 0 or 100%."""
    count = len(outcomes)
    mean = sum(outcomes) / count
    centre, scale = mean + Z**2 / (2 * count), 1 + Z**2 / count
    spread = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2))
    low, high = max((centre - spread) / scale, 0), min((centre + spread) / scale, 1)
    return Share(share=mean, low=min(low, mean), high=max(high, mean), count=count)


def mean(sums: Sums, seed: int = 0, less: Sums | None = None) -> Estimate:
    """The pooled mean or, given `less` for the same conversations, the paired difference.

    Each end is the farther of the symmetric and the equal-tailed studentised bootstrap's: alone,
    either covers too seldom on few or skewed conversations.
    """
    count = len(sums)
    value, error = (float(x[0]) for x in _with_error(sums, less, np.arange(count)[None]))
    if count < 2:
        return Estimate(value, None, None)
    drawn = [_with_error(sums, less, picks) for picks in _resamples(count, seed)]
    values, errors = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
    varies = errors > 1e-6 * error
    if varies.mean() < 0.995:  # too few distinct values to studentise
        return _percentiles(value, values, count)
    scores = (values[varies] - value) / errors[varies]
    reach = np.quantile(np.abs(scores), 0.95)
    above, below = np.maximum(np.quantile([scores, -scores], 0.975, axis=1), reach)
    return Estimate(value, float(value - above * error), float(value + below * error))


def geometric_mean(
    groups: Sequence[Sums], seed: int = 0, less: Sequence[Sums] | None = None
) -> Estimate:
    """Of several groups' means. Each group is resampled apart, and `less` along with it."""

    def drawn(sides: Sequence[Sums]) -> Floats:
        means = []
        for index, sums in enumerate(sides):
            blocks = [np.arange(len(sums))[None], *_resamples(len(sums), seed + index)]
            means.append(np.concatenate([_with_error(sums, None, picks)[0] for picks in blocks]))
        return np.asarray(np.prod(means, axis=0) ** (1 / len(sides)))

    values, count = drawn(groups) - (drawn(less) if less else 0), min(map(len, groups))
    if count < 2:
        return Estimate(float(values[0]), None, None)
    return _percentiles(float(values[0]), values[1:], count)


def _resamples(count: int, seed: int) -> Iterator[NDArray[np.int64]]:
    random, rows = np.random.default_rng(seed), max(BLOCK // count, 1)
    for start in range(0, RESAMPLES, rows):
        yield random.integers(count, size=(min(rows, RESAMPLES - start), count))


def _with_error(sums: Sums, less: Sums | None, picks: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """For each row of `picks`, the estimate and its standard error by the delta method."""
    value, influence = np.zeros(len(picks)), np.zeros(picks.shape)
    for sign, side in [(1, sums)] if less is None else [(1, sums), (-1, less)]:
        totals, weights = side[:, 0][picks], side[:, 1][picks]
        weight = weights.sum(axis=1, keepdims=True)
        ratio = totals.sum(axis=1, keepdims=True) / weight
        value += sign * ratio[:, 0]
        influence += sign * (totals - ratio * weights) / weight
    return value, np.linalg.norm(influence, axis=1)


def _percentiles(value: float, drawn: Floats, count: int) -> Estimate:
    """Widened for a small sample, as Student's t widens a normal interval."""
    tail = ndtr(math.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    low, high = np.quantile(drawn, [tail, 1 - tail])
    return Estimate(value, float(low), float(high))


def credit(losses: ArrayLike, right: int) -> float:
    """1 if the right choice has the lowest loss. Choices that tie for it share the point."""
    array = np.asarray(losses)
    best = array == array.min()
    return float(best[right] / best.sum())
