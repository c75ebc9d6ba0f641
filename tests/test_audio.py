import wave

import av
import numpy as np
import pytest
from scipy.signal import correlate

from antiphon.audio import FRAME, RATE, read_channels, read_mono, rechunk, resample, write_wav
from antiphon.errors import AudioError, OutputError

FORMATS = [
    ("u8.wav", "wav", "pcm_u8", 11_025, "mono"),
    ("s16.wav", "wav", "pcm_s16le", 8_000, "mono"),
    ("s24.wav", "wav", "pcm_s24le", 96_000, "5.1"),
    ("float.wav", "wav", "pcm_f32le", 44_100, "stereo"),
    ("a.flac", "flac", "flac", 16_000, "stereo"),
    ("a.mp3", "mp3", "libmp3lame", 44_100, "mono"),
    ("a.ogg", "ogg", "vorbis", 44_100, "stereo"),
    ("a.opus", "ogg", "libopus", 48_000, "mono"),
    ("a.m4a", "ipod", "aac", 44_100, "stereo"),
    ("a.webm", "webm", "libopus", 48_000, "stereo"),
    ("a.aiff", "aiff", "pcm_s16be", 22_050, "mono"),
]
TIME = np.arange(4 * RATE) / RATE
SWEEP = (0.3 * np.sin(2 * np.pi * (200 * TIME + 150 * TIME**2))).astype(np.float32)


def save_as(folder, samples, name, container, codec, rate, layout):
    """The same sound on every channel."""
    with av.open(str(folder / name), "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout, options={"strict": "-2"})
        planes = np.tile(resample(samples, RATE, rate), (av.AudioLayout(layout).nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux(stream.encode(frame) + stream.encode(None))
    return folder / name


@pytest.mark.parametrize("form", FORMATS, ids=lambda form: form[0])
def test_every_format_gives_the_same_sound_at_the_same_time(tmp_path, form):
    samples = read_mono(save_as(tmp_path, SWEEP, *form))
    assert abs(len(samples) - len(SWEEP)) < RATE / 20
    lag = correlate(samples, SWEEP).argmax() - len(SWEEP) + 1
    assert abs(lag) < RATE / 30
    assert samples[RATE:-RATE].std() == pytest.approx(SWEEP.std(), rel=0.1)


@pytest.mark.parametrize("form", FORMATS, ids=lambda form: form[0])
def test_a_truncated_file_is_named(tmp_path, form):
    path = save_as(tmp_path, SWEEP, *form)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(AudioError, match=form[0]):
        read_mono(path)


def test_a_wav_written_to_a_pipe_is_not_taken_for_truncated(tmp_path):
    path = save_as(tmp_path, SWEEP, *FORMATS[1])
    data = bytearray(path.read_bytes())
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = b"\xff" * 4
    path.write_bytes(data)
    assert len(read_mono(path)) == len(SWEEP)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"some text" * 99, "not audio")]
)
def test_unreadable_files(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "x.wav").write_bytes(content)
    with pytest.raises(AudioError, match=f"x.wav.*{cause}"):
        read_mono(tmp_path / "x.wav")


def test_nan_samples_are_refused(tmp_path):
    samples = np.where(TIME > 3, np.nan, SWEEP).astype(np.float32)
    with pytest.raises(AudioError, match="NaN"):
        read_mono(save_as(tmp_path, samples, *FORMATS[3]))


def test_a_playlist_cannot_reach_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "private.wav", SWEEP)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(AudioError):
        read_mono(tmp_path / "list.wav")


def test_written_wav_is_read_by_the_standard_library(tmp_path):
    stereo = np.stack([SWEEP, -SWEEP / 2], axis=1)
    write_wav(tmp_path / "a.wav", stereo)
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert (file.getnchannels(), file.getframerate()) == (2, RATE)
        stored = np.frombuffer(file.readframes(len(SWEEP) + 1), "<i2").reshape(-1, 2)
    np.testing.assert_allclose(stored / 32768, stereo, atol=2e-5)
    np.testing.assert_allclose(read_channels(tmp_path / "a.wav"), stereo, atol=2e-5)


def test_an_unwritable_output_leaves_nothing(tmp_path):
    (tmp_path / "file").write_text("keep")
    with pytest.raises(OutputError, match="file"):
        write_wav(tmp_path / "file" / "a.wav", SWEEP)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("seed", range(5))
def test_rechunk_keeps_every_sample(seed):
    cuts = np.sort(np.random.default_rng(seed).integers(0, 9 * FRAME, 6))
    source = SWEEP[: 9 * FRAME + seed]
    joined = np.concatenate(list(rechunk(np.split(source, cuts), 2 * FRAME)))
    assert len(joined) == (10 if seed else 9) * FRAME
    np.testing.assert_array_equal(joined[: len(source)], source)
