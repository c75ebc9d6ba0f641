"""Audio on the wire: Ogg/Opus for Moshi's clients, and plain samples for the page."""

import struct
from collections.abc import Iterator
from typing import Literal, Protocol

import av
import numpy as np

from antiphon.audio import RATE, Samples, to_pcm
from antiphon.errors import AudioError, first_line
from antiphon.server.ogg import OggReader, OggWriter

OPUS_RATE = 48_000  # what FFmpeg decodes to, and what Ogg counts in
BIT_RATE = 48_000
_HEAD, _TAGS = b"OpusHead", b"OpusTags"
_VENDOR = b"antiphon"


class Format(Protocol):
    """One stream in each direction."""

    def decode(self, data: bytes) -> Iterator[Samples]:
        """Piece by piece, since a few bytes can stand for hours of sound."""

    def encode(self, frame: Samples) -> bytes: ...


class Pcm:
    """Little-endian 16-bit samples, which cost no delay and need no codec in the browser."""

    def decode(self, data: bytes) -> Iterator[Samples]:
        if len(data) % 2:
            raise AudioError("not a whole number of 16-bit samples")
        yield (np.frombuffer(data, "<i2") / 32768).astype(np.float32)

    def encode(self, frame: Samples) -> bytes:
        return to_pcm(frame).astype("<i2").tobytes()


class Opus:
    """Whole frames in give whole frames out at once: neither side holds a sample back."""

    def __init__(self) -> None:
        self._reader, self._writer, self._halver = OggReader(), OggWriter(), _Halver()
        self._opened, self._position = False, 0
        # Never shown the header, the decoder mixes stereo down and skips no opening samples.
        self._decoder = _libopus("r", {"request_sample_fmt": "flt"})
        self._encoder = _libopus("w", {"application": "lowdelay", "b": str(BIT_RATE)})

    def decode(self, data: bytes) -> Iterator[Samples]:
        for packet in self._reader.packets(data):
            if packet.startswith(_HEAD):
                if packet[9:10] not in (b"\1", b"\2"):
                    raise AudioError("the Opus stream must have one or two channels")
                self._opened = True
            elif not self._opened:
                raise AudioError("the Ogg stream does not begin with OpusHead")
            elif packet and not packet.startswith(_TAGS):  # an empty one would end the decoder
                try:
                    decoded = self._decoder.decode(av.Packet(packet))
                except av.FFmpegError as error:
                    raise AudioError(f"an Opus packet is damaged: {first_line(error)}") from error
                yield from (self._halver(frame.to_ndarray()[0]) for frame in decoded)

    def encode(self, frame: Samples) -> bytes:
        pages = []
        if not self._position:
            tags = _TAGS + struct.pack("<I", len(_VENDOR)) + _VENDOR + struct.pack("<I", 0)
            pages = [self._writer.page([head]) for head in (self._encoder.extradata or b"", tags)]
        sound = av.AudioFrame.from_ndarray(np.ascontiguousarray(frame)[None], "flt", "mono")
        sound.sample_rate = RATE
        packets = [bytes(packet) for packet in self._encoder.encode(sound)]
        self._position += len(frame) * OPUS_RATE // RATE
        return b"".join([*pages, self._writer.page(packets, self._position)])


def _libopus(mode: Literal["r", "w"], options: dict[str, str]) -> av.AudioCodecContext:
    codec = av.CodecContext.create("libopus", mode)
    assert isinstance(codec, av.AudioCodecContext)
    codec.sample_rate, codec.layout, codec.format, codec.options = RATE, "mono", "flt", {**options}
    codec.open()
    return codec


class _Halver:
    """48 kHz to 24 kHz, 1 ms late. A general resampler would keep each frame's end for the next."""

    _TAPS = 97
    _FILTER = np.sinc((np.arange(_TAPS) - _TAPS // 2) / 2) * np.kaiser(_TAPS, 8) / 2

    def __init__(self) -> None:
        self._past = np.zeros(self._TAPS - 1)

    def __call__(self, samples: np.ndarray) -> Samples:
        joined = np.concatenate([self._past, samples])
        self._past = joined[-len(self._past) :]
        return np.convolve(joined, self._FILTER, "valid")[::2].clip(-1, 1).astype(np.float32)


FORMATS: dict[str, type[Format]] = {"opus": Opus, "pcm": Pcm}
