"""Audio in and out. Inside Antiphon, sound is float32 at 24 kHz, in frames of 80 ms."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import soxr
from numpy.typing import NDArray

from antiphon.errors import AudioError, first_line
from antiphon.files import atomic

RATE = 24_000
FRAME = 1_920
FRAME_RATE = RATE / FRAME
MAX_AMPLITUDE = 1_000.0  # full scale is 1; far beyond it the samples were never scaled

AUDIO_SUFFIXES = (
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".oga",
    ".opus",
    ".m4a",
    ".aac",
    ".webm",
    ".aif",
    ".aiff",
)
_NO_PROTOCOLS = {"protocol_whitelist": "none"}

Samples = NDArray[np.float32]


def frames_in(samples: int) -> int:
    """A started frame counts as a whole one."""
    return -(-samples // FRAME)


def check_samples(samples: object, name: str = "samples") -> Samples:
    """Mono floating-point samples as float32, or an error that says what is wrong with them."""
    if not isinstance(samples, np.ndarray) or samples.dtype.kind != "f":
        kind = getattr(samples, "dtype", type(samples).__name__)
        raise AudioError(f"{name}: expected a NumPy array of floats in [-1, 1], got {kind}")
    if samples.ndim != 1:
        raise AudioError(f"{name}: expected one channel, got shape {samples.shape}")
    _check_values(samples, name)
    return samples.astype(np.float32, copy=False)


def check_frame(frame: object) -> Samples:
    samples = check_samples(frame, "frame")
    if len(samples) != FRAME:
        raise AudioError(f"frame: expected {FRAME} samples (80 ms at 24 kHz), got {len(samples)}")
    return samples


def _check_values(samples: Samples, name: str) -> None:
    peak = np.abs(samples).max(initial=0)
    if not np.isfinite(peak):
        raise AudioError(f"{name}: holds NaN or infinite samples")
    if peak > MAX_AMPLITUDE:
        raise AudioError(f"{name}: samples reach {peak:.0f}; scale them to [-1, 1]")


def resample(samples: Samples, source_rate: float, target_rate: float = RATE) -> Samples:
    return np.asarray(soxr.resample(samples, source_rate, target_rate), np.float32)


def read_blocks(path: Path) -> Iterator[Samples]:
    """Any audio file as blocks [samples, channels] at 24 kHz, in flat memory."""
    try:
        if not path.stat().st_size or not path.is_file():
            raise AudioError(f"{path}: {'the file is empty' if path.is_file() else 'not a file'}")
        # No protocol is allowed, so a playlist cannot name other files or hosts.
        with path.open("rb") as file, av.open(file, "r", options=_NO_PROTOCOLS) as container:
            yield from _decode(container, path)
    except av.FFmpegError as error:
        raise AudioError(f"{path}: not audio, or damaged: {first_line(error)}") from error
    except OSError as error:
        raise AudioError(f"{path}: {first_line(error)}") from error


def _decode(container: av.container.InputContainer, path: Path) -> Iterator[Samples]:
    if not container.streams.audio:
        raise AudioError(f"{path}: holds no audio")
    stream = container.streams.audio[0]
    to_float = av.AudioResampler(format="flt", frame_size=1 << 15)
    resampler, reached = None, 0.0
    for decoded in itertools.chain(container.decode(stream), [None]):
        if decoded is not None:
            reached = max(reached, decoded.time or 0) + decoded.samples / decoded.sample_rate
        for frame in to_float.resample(decoded):
            channels = frame.layout.nb_channels
            block = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, channels)
            _check_values(block, str(path))
            resampler = resampler or soxr.ResampleStream(frame.sample_rate, RATE, channels)
            yield resampler.resample_chunk(block)
    if resampler is None:
        raise AudioError(f"{path}: holds no samples")
    if _is_cut_short(container, path, reached):
        raise AudioError(f"{path}: truncated: the sound stops at {reached:.1f} s, before its end")
    yield resampler.resample_chunk(block[:0], last=True)


def _is_cut_short(container: av.container.InputContainer, path: Path, reached: float) -> bool:
    """FFmpeg plays what there is of a truncated file without complaint, so ask the header."""
    stream, kind, size = container.streams.audio[0], container.format.name, path.stat().st_size
    if kind == "wav":  # a writer that cannot seek back leaves a length near 2 ** 31 or above
        with path.open("rb") as file:
            return size + 8 < int.from_bytes(file.read(8)[4:], "little") < 0x7F00_0000
    if kind == "ogg":  # no length is stated, but each page has a table of its own parts' lengths
        with path.open("rb") as file:
            file.seek(max(size - 65_307, 0))
            page = file.read().rpartition(b"OggS\0")[2]
        return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    guessed = kind in ("aac", "ac3", "amr") or (kind == "mp3" and not stream.start_time)
    stated = len(container.streams) == 1 and not guessed and container.duration
    return bool(stated and reached < stated / av.time_base - 0.25)


def read_channels(path: Path) -> Samples:
    """[samples, channels]"""
    return np.concatenate(list(read_blocks(path)))


def read_mono(path: Path) -> Samples:
    return np.concatenate([block.mean(axis=1) for block in read_blocks(path)])


def rechunk(blocks: Iterable[Samples], size: int = FRAME) -> Iterator[Samples]:
    """Regroup blocks into pieces of `size` samples; the last is padded to whole frames."""
    held: list[Samples] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= size:
            joined = np.concatenate(held)
            whole = len(joined) - len(joined) % size
            yield from (joined[start : start + size] for start in range(0, whole, size))
            held = [joined[whole:]]
    if sum(map(len, held)):
        yield pad_to_frames(np.concatenate(held))


def pad_to_frames(samples: Samples) -> Samples:
    return np.pad(samples, [(0, -len(samples) % FRAME)] + [(0, 0)] * (samples.ndim - 1))


@contextmanager
def wav_writer(path: Path, channels: int) -> Iterator[Callable[[Samples], None]]:
    """Yield a function that appends [samples, channels] to a 16-bit WAV, written atomically."""
    layout = "mono" if channels == 1 else "stereo"
    options = {"rf64": "auto", "fflags": "bitexact"}  # RF64 only past 4 GB
    with (
        atomic(path) as draft,
        draft.open("wb") as file,
        av.open(file, "w", format="wav", options=options) as container,
    ):
        stream = container.add_stream("pcm_s16le", rate=RATE, layout=layout)

        def write(block: Samples) -> None:
            frame = av.AudioFrame.from_ndarray(to_pcm(block).reshape(1, -1), "s16", layout)
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode(None))


def write_wav(path: Path, samples: Samples) -> None:
    with wav_writer(path, 1 if samples.ndim == 1 else samples.shape[1]) as write:
        write(samples)


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return np.ascontiguousarray(np.clip(np.rint(samples * 32768), -32768, 32767), np.int16)


def levels(samples: Samples, window: int = FRAME) -> Samples:
    """Loudness in dB relative to full scale, for each whole window."""
    windows = samples[: len(samples) - len(samples) % window].reshape(-1, window)
    return np.asarray(10 * np.log10(np.square(windows).mean(axis=1) + 1e-12), np.float32)


def sounding_span(samples: Samples, below_peak: float = 35.0) -> tuple[int, int]:
    """The first and last sample, to 10 ms, of a clean recording's speech."""
    window = RATE // 100
    loudness = levels(samples, window)
    loud = np.flatnonzero(loudness > max(loudness.max(initial=-120) - below_peak, -80))
    return (int(loud[0]) * window, int(loud[-1] + 1) * window) if len(loud) else (0, 0)
