"""Which of a closed set of answers a reply is, by its sound: for languages that Whisper misspells.

Both must be in one voice. Mimi's semantic features are compared along the best warping of time
(Sakoe and Chiba). Unlike cepstra, they ignore breaths and the codec's own colouring.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME, Samples, frames_in, sounding_span
from antiphon.codec.constants import FEATURES, Features
from antiphon.codec.mimi import Mimi
from antiphon.synth.acoustics import at_level
from antiphon.synth.mix import SPEECH_LEVEL

MAX_DISTANCE = 0.065  # other takes of an answer lie near 0.02, and the nearest other near 0.14


def _one_way(costs: NDArray[np.float32]) -> float:
    """Every row is matched, in order, and from one to the next at most two columns are passed."""
    totals = np.full(costs.shape[1] + 3, np.inf)
    totals[2] = 0
    for row in costs:
        totals[3:] = row + np.minimum.reduce([totals[3:], totals[2:-1], totals[1:-2], totals[:-3]])
        totals[2] = np.inf
    return float(totals[-1] / len(costs))


def distance(first: Features, second: Features) -> float:
    """Squared, so that one wrong word counts for more than a slightly different delivery."""
    costs = np.square(1 - first @ second.T)
    return max(_one_way(costs), _one_way(costs.T))


class ClosedSet:
    def __init__(self, takes: Mapping[str, Samples]) -> None:
        self._mimi = Mimi.load()
        self._takes = {text: self._features(sound) for text, sound in takes.items()}

    def _features(self, samples: Samples) -> Features:
        """Of unit length, and two to a frame: a second encoding starts half a frame later."""
        speech = at_level(samples[slice(*sounding_span(samples, below_peak=25))], SPEECH_LEVEL)
        shifted = [np.pad(speech, (FRAME + lag, 2 * FRAME - lag)) for lag in (FRAME // 2, 0)]
        both = [x.features[1 : frames_in(len(speech)) + 2] for x in self._mimi.analyse(shifted)]
        steps = np.stack(both, axis=1).reshape(-1, FEATURES)
        return np.asarray(steps / np.linalg.norm(steps, axis=1, keepdims=True))

    def match(self, reply: Samples) -> str | None:
        """The nearest answer's text, unless none is near."""
        heard = self._features(reply)
        distances = {
            text: distance(heard, take)
            for text, take in self._takes.items()
            if 0.5 < len(heard) / len(take) < 2
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] <= MAX_DISTANCE else None
