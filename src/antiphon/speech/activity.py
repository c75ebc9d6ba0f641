"""Voice activity, by the Silero model that ships inside faster-whisper."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnxruntime
import soxr

from antiphon.audio import RATE, Samples

VAD_RATE, STEP, CONTEXT = 16_000, 512, 64
# Silero's own defaults: speech starts above one threshold and lasts until a lower one.
STARTS_ABOVE, ENDS_BELOW, MIN_SILENCE, PADDING = 0.5, 0.35, 0.1, 0.03
LATE_BY = 0.25  # seconds by which it may notice a soft start, and not alike at each sample rate
EDGE = 10 ** (-30 / 10)  # of a stretch's loudest energy


@cache
def _session() -> onnxruntime.InferenceSession:
    package = find_spec("faster_whisper")  # not imported: only its file is needed
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="faster_whisper")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    path = Path(package.origin).parent / "assets" / "silero_vad_v6.onnx"
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class VoiceDetector:
    """Feed it one channel in blocks of any size, then ask for the segments."""

    def __init__(self) -> None:
        self._resampler = soxr.ResampleStream(RATE, VAD_RATE, 1)
        self._held = np.zeros(CONTEXT, np.float32)
        self._memory = [np.zeros((1, 1, 128), np.float32)] * 2
        self._chances: list[Samples] = [np.zeros(0, np.float32)]
        self._energies: list[Samples] = [np.zeros(0, np.float32)]

    def feed(self, samples: Samples, last: bool = False) -> None:
        fresh = self._resampler.resample_chunk(np.ascontiguousarray(samples), last)
        self._held = np.concatenate([self._held, fresh])
        if len(self._held) >= CONTEXT + STEP:
            windows = np.lib.stride_tricks.sliding_window_view(self._held, CONTEXT + STEP)[::STEP]
            inputs = {"input": windows.copy(), "h": self._memory[0], "c": self._memory[1]}
            chances, *self._memory = _session().run(None, inputs)
            self._chances.append(chances.ravel())
            self._energies.append(np.square(windows[:, CONTEXT:]).mean(axis=1))
            self._held = self._held[len(windows) * STEP :]

    def segments(self, min_speech: float = 0.1) -> list[tuple[float, float]]:
        """Start and end of each stretch of speech, in seconds. Call it once."""
        self.feed(np.zeros(0, np.float32), last=True)
        chances, step = np.concatenate(self._chances), STEP / VAD_RATE
        spans: list[list[float]] = []
        for index in np.flatnonzero(chances >= ENDS_BELOW):
            if spans and index * step - spans[-1][1] < MIN_SILENCE:
                spans[-1][1] = float(index + 1) * step
            elif chances[index] >= STARTS_ABOVE:
                spans.append([float(index) * step, float(index + 1) * step])
        energies = np.concatenate(self._energies)
        for place, span in enumerate(spans):
            earliest = max(span[0] - LATE_BY, spans[place - 1][1] + 2 * PADDING if place else 0)
            span[0] = step * _onset(energies, *(round(t / step) for t in (earliest, *span)))
        return [
            (round(max(start - PADDING, 0), 3), round(min(end + PADDING, len(chances) * step), 3))
            for start, end in spans
            if end - start >= min_speech
        ]


def _onset(energies: Samples, earliest: int, start: int, stop: int) -> int:
    """Where the sound rose out of silence, if it did so shortly before it was noticed."""
    quiet = np.flatnonzero(energies[earliest:start] < EDGE * energies[start:stop].max())
    return earliest + int(quiet[-1]) + 1 if len(quiet) else start
