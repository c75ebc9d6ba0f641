"""Ogg/Opus against two other implementations: sphn, which Moshi uses, and FFmpeg's containers."""

import av
import numpy as np
import pytest

from antiphon.audio import FRAME, RATE, read_mono
from antiphon.errors import AudioError
from antiphon.server.formats import Opus, Pcm
from antiphon.server.ogg import OggReader, OggWriter

TIME = np.arange(12 * FRAME) / RATE
SWEEP = (0.3 * np.sin(2 * np.pi * (200 + 2000 * TIME) * TIME)).astype(np.float32)
FRAMES = SWEEP.reshape(-1, FRAME)


def assert_is_the_sweep(samples):
    """After the codec's delay, and at the same level."""
    middle = SWEEP[FRAME:-FRAME]
    match = np.correlate(samples, middle).max()
    assert match / (middle @ middle) == pytest.approx(1, abs=0.1)
    assert samples.std() == pytest.approx(SWEEP.std(), rel=0.1)


def decoded(stream, data):
    return np.concatenate([np.zeros(0, np.float32), *stream.decode(data)])


def test_each_frame_crosses_to_and_from_sphn_at_once():
    sphn = pytest.importorskip("sphn")
    ours, writer, reader = Opus(), sphn.OpusStreamWriter(RATE), sphn.OpusStreamReader(RATE)
    theirs_decoded = [decoded(ours, writer.append_pcm(frame)) for frame in FRAMES]
    ours_decoded = [reader.append_bytes(ours.encode(frame)) for frame in FRAMES]
    for frames in theirs_decoded, ours_decoded:
        assert {len(frame) for frame in frames} == {FRAME}
        assert_is_the_sweep(np.concatenate(frames))


def test_our_stream_is_a_valid_file(tmp_path):
    stream = Opus()
    (tmp_path / "out.opus").write_bytes(b"".join(map(stream.encode, FRAMES)))
    assert_is_the_sweep(read_mono(tmp_path / "out.opus"))


@pytest.mark.parametrize(("layout", "milliseconds"), [("mono", "2.5"), ("stereo", "60")])
def test_a_stream_from_ffmpeg_may_be_cut_anywhere(tmp_path, layout, milliseconds):
    with av.open(tmp_path / "in.opus", "w") as file:
        options = {"frame_duration": milliseconds}
        stream = file.add_stream("libopus", RATE, options, layout=layout)
        frame = av.AudioFrame.from_ndarray(
            np.tile(SWEEP, (len(av.AudioLayout(layout).channels), 1)), "fltp", layout
        )
        frame.sample_rate = RATE
        file.mux(stream.encode(frame) + stream.encode(None))
    data, ours = (tmp_path / "in.opus").read_bytes(), Opus()
    pieces = [decoded(ours, data[start : start + 7]) for start in range(0, len(data), 7)]
    assert_is_the_sweep(np.concatenate(pieces))


def test_packets_of_awkward_lengths_survive_a_page():
    packets = [bytes([length % 251]) * length for length in (0, 1, 254, 255, 256, 510, 1000)]
    assert list(OggReader().packets(OggWriter().page(packets))) == packets


def test_bad_audio_is_named():
    good = Opus().encode(FRAMES[0])
    surround = b"OpusHead\1\6" + bytes(9)
    for data, reason in [
        (b"RIFF", "not an Ogg stream"),
        (good[:-1] + bytes([good[-1] ^ 1]), "page is damaged"),
        (OggWriter().page([b"\1vorbis"]), "does not begin with OpusHead"),
        (OggWriter().page([surround]), "one or two channels"),
        (good + OggWriter().page([b"\xff\xff"]), "packet is damaged"),
    ]:
        with pytest.raises(AudioError, match=reason):
            decoded(Opus(), data)
    with pytest.raises(AudioError, match="16-bit"):
        decoded(Pcm(), b"odd")
