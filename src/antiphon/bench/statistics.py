"""Means with 95% intervals."""

import math
from collections.abc import Sequence
from typing import TypedDict

Z = 1.959964


class Share(TypedDict):
    share: float
    low: float
    high: float
    count: int


def share(outcomes: Sequence[bool]) -> Share:
    """With Wilson's interval, which unlike a bootstrap's does not vanish at 0 or 100%."""
    count = len(outcomes)
    mean = sum(outcomes) / count
    centre, scale = mean + Z**2 / (2 * count), 1 + Z**2 / count
    spread = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2))
    low, high = max((centre - spread) / scale, 0), min((centre + spread) / scale, 1)
    return Share(share=mean, low=low, high=high, count=count)
