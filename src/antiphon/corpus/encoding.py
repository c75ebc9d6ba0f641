"""Encode channels of any length, block by block."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from antiphon.audio import FRAME, Samples
from antiphon.codec.mimi import Encoded, Mimi, run_frames
from antiphon.conversation import Channel, Turn
from antiphon.corpus.store import Manifest
from antiphon.files import fingerprint
from antiphon.graphs.program import Array
from antiphon.speech.units import load_units

SILENCE_FRAMES = 256  # encoded once; after its first ten seconds, silence goes on much the same


@cache
def codec(exact: bool) -> Mimi:
    """One for each process."""
    return Mimi.load(exact=exact)


@cache
def _silence(exact: bool) -> Encoded:
    codes, features = codec(exact).analyse([np.zeros(SILENCE_FRAMES * FRAME, np.float32)])[0]
    return Encoded(codes, features.astype(np.float16))  # as they are stored


def encoded_silence(frames: int, exact: bool = False) -> Encoded:
    """What Mimi makes of digital silence, which is not code zero."""
    half, index = SILENCE_FRAMES // 2, np.arange(frames)
    index = np.where(index < half, index, half + index % half)
    codes, features = _silence(exact)
    return Encoded(codes[index], features[index])


@dataclass(frozen=True)
class Encoding:
    """What is stored for each frame, and how exactly."""

    exact: bool = False
    ear_features: bool = True
    units: Path | None = None  # a file from `data units`

    @property
    def codec(self) -> Mimi:
        return codec(self.exact)

    @property
    def mode(self) -> Literal["exact", "fast"]:
        return "exact" if self.exact else "fast"

    def manifest(self, **details: Any) -> Manifest:
        stored = {
            "codec": self.codec.fingerprint,
            "agent_mode": self.mode,
            "user_mode": self.mode,
            "ear_features": self.ear_features,
        }
        if self.units:
            count = len(load_units(self.units).centres)
            stored |= {"units": count, "units_from": fingerprint(self.units)[:20]}
        return Manifest.model_validate(stored | details)

    def silence(self, frames: int) -> Channel:
        """The user's side of a monologue."""
        codes, features = encoded_silence(frames, self.exact)
        return Channel.of("", codes, (), features if self.ear_features else None)


class ChannelEncoder:
    def __init__(self, channels: int, encoding: Encoding) -> None:
        self._rows, self._encoding = encoding.codec.encoder.rows(channels), encoding
        self._codes: list[Array] = []
        self._ear: list[Array] = []
        self._units: list[Array] = []

    def feed(self, block: Samples) -> None:
        """[samples, channels], in whole frames."""
        codes, features = run_frames(self._rows, block.T.reshape(block.shape[1], -1, FRAME))
        self._codes.append(codes.astype(np.int16))
        if self._encoding.ear_features:
            self._ear.append(features.astype(np.float16))
        if path := self._encoding.units:
            self._units.append(np.stack([load_units(path).of(sound) for sound in block.T]))

    def channel(self, index: int, speaker: str, turns: tuple[Turn, ...]) -> Channel:
        def joined(pieces: list[Array]) -> Any:
            return np.concatenate([piece[index] for piece in pieces]) if pieces else None

        channel = Channel.of(speaker, joined(self._codes), turns, joined(self._ear))
        return replace(channel, units=joined(self._units))
