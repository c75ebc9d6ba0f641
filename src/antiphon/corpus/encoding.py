"""Encode channels of any length in flat memory."""

from functools import cache

import numpy as np

from antiphon.audio import FRAME, Samples
from antiphon.codec.mimi import Encoded, Mimi, run_frames
from antiphon.conversation import Channel, Turn
from antiphon.graphs.program import Array

SILENCE_FRAMES = 256  # encoded once; after its first ten seconds, silence goes on much the same


@cache
def codec(exact: bool) -> Mimi:
    """One for each process."""
    return Mimi.load(exact=exact)


@cache
def _silence(exact: bool) -> Encoded:
    return codec(exact).analyse([np.zeros(SILENCE_FRAMES * FRAME, np.float32)])[0]


def encoded_silence(frames: int, exact: bool = False) -> Encoded:
    """What Mimi makes of digital silence, which is not code zero."""
    half, index = SILENCE_FRAMES // 2, np.arange(frames)
    index = np.where(index < half, index, half + index % half)
    return Encoded(*(array[index] for array in _silence(exact)))


class ChannelEncoder:
    def __init__(self, channels: int, exact: bool, ear_features: bool) -> None:
        self._rows, self._keeps_ear = codec(exact).encoder.rows(channels), ear_features
        self._codes: list[Array] = []
        self._ear: list[Array] = []

    def feed(self, block: Samples) -> None:
        """[samples, channels], in whole frames."""
        codes, features = run_frames(self._rows, block.T.reshape(block.shape[1], -1, FRAME))
        self._codes.append(codes.astype(np.int16))
        if self._keeps_ear:
            self._ear.append(features.astype(np.float16))

    def channel(self, index: int, speaker: str, turns: tuple[Turn, ...]) -> Channel:
        codes = np.concatenate([piece[index] for piece in self._codes])
        ear = np.concatenate([piece[index] for piece in self._ear]) if self._ear else None
        return Channel.of(speaker, codes, turns, ear)
