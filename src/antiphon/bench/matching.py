"""Which of a closed set of answers a reply is, by its sound: for languages that Whisper misspells.

Both must be in one voice. Cepstra are compared along the best warping of time (Sakoe and Chiba).
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from antiphon.audio import RATE, Samples, sounding_span

WINDOW, HOP = 960, 480  # 40 ms and 20 ms
BANDS, CEPSTRA = 32, 13
FLOOR = 1e-4  # of the loudest band's energy
MAX_DISTANCE = 0.04  # other takes of an answer lie near 0.01, and other answers beyond 0.07

Cepstra = NDArray[np.float64]  # [steps, CEPSTRA], of unit length


def cepstra(samples: Samples) -> Cepstra:
    speech = np.pad(samples[slice(*sounding_span(samples, below_peak=25))], WINDOW // 2)
    hertz, _, power = signal.spectrogram(speech, RATE, "hann", WINDOW, WINDOW - HOP)
    mels = np.log1p(hertz / 700) / np.log1p(7_000 / 700) * (BANDS + 1)
    energies = (1 - np.abs(mels - np.arange(1, BANDS + 1)[:, None])).clip(min=0) @ power
    shapes = fft.dct(np.log(energies + FLOOR * energies.max() + 1e-30).T)[:, :CEPSTRA]
    shapes = shapes - shapes.mean(axis=0)
    return np.asarray(shapes / (np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9))


def _one_way(costs: NDArray[np.float64]) -> float:
    """Every row is matched, in order, and from one to the next at most two columns are passed."""
    totals = np.full(costs.shape[1] + 3, np.inf)
    totals[2] = 0
    for row in costs:
        totals[3:] = row + np.minimum.reduce([totals[3:], totals[2:-1], totals[1:-2], totals[:-3]])
        totals[2] = np.inf
    return float(totals[-1] / len(costs))


def distance(first: Cepstra, second: Cepstra) -> float:
    """Squared, so that one wrong word counts for more than a slightly different delivery."""
    costs = np.square(1 - first @ second.T)
    return max(_one_way(costs), _one_way(costs.T))


class ClosedSet:
    def __init__(self, takes: Mapping[str, Samples]) -> None:
        self._takes = {text: cepstra(sound) for text, sound in takes.items()}

    def match(self, reply: Samples) -> str | None:
        """The nearest answer's text, unless none is near."""
        heard = cepstra(reply)
        distances = {
            text: distance(heard, take)
            for text, take in self._takes.items()
            if 0.5 < len(heard) / len(take) < 2
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] <= MAX_DISTANCE else None
