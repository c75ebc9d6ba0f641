"""Mimi on NumPy arrays: whole clips, batches of clips and live streams."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME, Samples, check_frame, check_samples, pad_to_frames
from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, FEATURES, MAX_FRAMES, Codes, Features
from antiphon.errors import AudioError, ModelError
from antiphon.files import fingerprint
from antiphon.graphs.program import Array, Blueprint, Program, Rows, prepare
from antiphon.hub import fetch, is_repository

if TYPE_CHECKING:
    from torch import nn

DEFAULT_SOURCE = "kyutai/mimi"
# Near the waveform the matrices are small and the rows many, so int8 would be slower as well as
# coarser. The encoder's last layers decide CB0 directly, and its norms leave outliers. In int8,
# the decoder's second upsampling would add more error than all its other layers together.
_ROUNDING: dict[str, dict[str, Any]] = {
    "encoder": {
        "keep_float": r"project|downsample|closeness\.0|seanet\.layers\.[0-59]\.",
        "turned_from": 512,
    },
    "decoder": {
        "keep_float": r"project|seanet\.layers\.[3689]\.",
        "seven_bits": r"blocks|seanet\.layers\.(4\.narrow|[57]\.)",
    },
}


class Encoded(NamedTuple):
    codes: Codes
    features: Features


class Mimi:
    """A clip of n samples gives ceil(n / 1920) frames: the last is padded with silence."""

    def __init__(self, weights: Path, exact: bool = False) -> None:
        self.weights, self.exact = weights, exact
        self.fingerprint = fingerprint(weights, _codec_fingerprint)

    @classmethod
    def load(cls, source: str | os.PathLike[str] = DEFAULT_SOURCE, exact: bool = False) -> Mimi:
        """From a Hugging Face repository, a folder or a safetensors file, in either layout."""
        path = Path(source)
        if path.is_dir():
            found = [*path.glob("tokenizer-*.safetensors"), *path.glob("model.safetensors")]
            if not found:
                raise ModelError(f"{path}: holds no model.safetensors or tokenizer-*.safetensors")
            path = found[0]
        elif not path.is_file():
            if not is_repository(str(source)):
                raise ModelError(f"{source}: not a folder, a file or a Hugging Face repository")
            path = fetch(str(source), "model.safetensors")
        return cls(path, exact)

    @cached_property
    def encoder(self) -> Program:
        return self._program("encoder", np.zeros((2, 2, FRAME), np.float32))

    @cached_property
    def decoder(self) -> Program:
        return self._program("decoder", np.zeros((2, 2, CODEBOOKS), np.int64))

    def _program(self, side: str, example: Array) -> Program:
        def load() -> nn.Module:
            from antiphon.codec.network import Decoder, Encoder
            from antiphon.codec.weights import load_network

            if side == "encoder":
                return load_network(Encoder, self.weights)
            return load_network(Decoder, self.weights)

        weights = fingerprint(self.weights)
        blueprint = Blueprint(
            f"codec-{side}", weights, ("codec",), load, (example,), MAX_FRAMES, **_ROUNDING[side]
        )
        return prepare(blueprint, self.exact)

    def encode(self, samples: Samples) -> Codes:
        """24 kHz mono samples -> [frames, 8]"""
        return self.analyse([samples])[0].codes

    def decode(self, codes: NDArray[np.integer]) -> Samples:
        """[frames, 8] -> 1,920 samples a frame"""
        frames = check_codes(codes, ndim=2)
        if not len(frames):
            return np.zeros(0, np.float32)
        return run_frames(self.decoder.rows(1), frames[None])[0].ravel()

    def analyse(self, clips: Sequence[Samples]) -> list[Encoded]:
        """Codes and ear features for clips of any lengths, run as one batch."""
        framed = [pad_to_frames(check_samples(clip)).reshape(-1, FRAME) for clip in clips]
        longest = max(map(len, framed), default=0)
        if not longest:
            empty = Encoded(np.zeros((0, CODEBOOKS), np.int64), np.zeros((0, FEATURES), np.float32))
            return [empty] * len(clips)
        batch = np.stack([np.pad(clip, ((0, longest - len(clip)), (0, 0))) for clip in framed])
        codes, features = run_frames(self.encoder.rows(len(batch)), batch)
        return [Encoded(codes[i, : len(x)], features[i, : len(x)]) for i, x in enumerate(framed)]

    def stream(self) -> MimiStream:
        return MimiStream(self)


class MimiStream:
    """One live stream in each direction."""

    def __init__(self, mimi: Mimi) -> None:
        self._encoder, self._decoder = mimi.encoder.rows(1), mimi.decoder.rows(1)

    def encode(self, frame: Samples) -> Codes:
        """1,920 samples -> [8]"""
        return np.asarray(self._encoder.run([check_frame(frame)[None, None]])[0][0, 0])

    def decode(self, codes: Codes) -> Samples:
        """[8] -> 1,920 samples"""
        return np.asarray(self._decoder.run([check_codes(codes, ndim=1)[None, None]])[0][0, 0])


def run_frames(rows: Rows, frames: Array, first: int = 0) -> list[Array]:
    """Feed [batch, frames, ...] of any length through the encoder or the decoder."""
    starts = range(0, frames.shape[1], MAX_FRAMES)
    pieces = [rows.run([frames[:, start : start + MAX_FRAMES]], first) for start in starts]
    return [np.concatenate(output, axis=1) for output in zip(*pieces, strict=True)]


def check_codes(codes: object, ndim: int) -> Codes:
    array = np.asarray(codes)
    if array.dtype.kind not in "iu" or array.ndim != ndim or array.shape[-1] != CODEBOOKS:
        wanted = "[frames, 8]" if ndim == 2 else "[8]"
        raise AudioError(
            f"codes: expected integers {wanted}, got {array.dtype} {list(array.shape)}"
        )
    if array.size and not 0 <= array.min() <= array.max() < CODEBOOK_SIZE:
        raise AudioError(f"codes: must lie between 0 and {CODEBOOK_SIZE - 1}")
    return array.astype(np.int64, copy=False)


def _codec_fingerprint(path: Path) -> str:
    from antiphon.codec.weights import codec_fingerprint

    return codec_fingerprint(path)
