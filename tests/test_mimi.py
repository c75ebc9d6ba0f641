import numpy as np
import pytest
import torch
from kyutai_layout import write_kyutai_layout

import antiphon
from antiphon.audio import FRAME, RATE, levels, pad_to_frames, read_mono
from antiphon.codec.constants import SILENCE


@pytest.fixture(scope="module")
def kyutai_file(exact_mimi, tmp_path_factory):
    path = write_kyutai_layout(exact_mimi.weights, tmp_path_factory.mktemp("kyutai"))
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def speech(story, request):
    """30 s: real people where their recordings are at hand."""
    folder = request.config.rootpath.parent / "shared" / "data" / "read" / "en"
    if not folder.is_dir():
        return story
    clips = [read_mono(path) for path in sorted(folder.iterdir())[::100]]
    return pad_to_frames(np.concatenate(clips)[: 30 * RATE])


@pytest.fixture(scope="module")
def codes(exact_mimi, speech):
    return exact_mimi.encode(speech)


@pytest.fixture(scope="module")
def decoded(exact_mimi, codes):
    return exact_mimi.decode(codes)


@torch.no_grad()
def test_matches_transformers(speech, codes, decoded):
    from transformers import MimiModel

    oracle = MimiModel.from_pretrained("kyutai/mimi")
    theirs = oracle.encode(torch.tensor(speech)[None, None], num_quantizers=8).audio_codes
    assert (theirs[0].T.numpy() == codes).mean() >= 0.999
    sound = oracle.decode(torch.tensor(codes).T[None]).audio_values
    np.testing.assert_allclose(decoded, sound[0, 0], atol=1e-4)


@torch.no_grad()
def test_matches_moshi(kyutai_file, speech, codes, decoded):
    from moshi.models.loaders import get_mimi

    oracle = get_mimi(kyutai_file, num_codebooks=8)
    assert (oracle.encode(torch.tensor(speech)[None, None])[0].T.numpy() == codes).mean() >= 0.999
    np.testing.assert_allclose(decoded, oracle.decode(torch.tensor(codes).T[None])[0, 0], atol=1e-4)


def test_both_layouts_are_one_codec(kyutai_file, exact_mimi, speech, codes, decoded):
    other = antiphon.Mimi.load(kyutai_file.parent, exact=True)
    stored = "mimi-6e2ab3b75db54689"  # corpora and models name their codec so
    assert other.fingerprint == exact_mimi.fingerprint == stored
    np.testing.assert_array_equal(other.encode(speech[: 32 * FRAME]), codes[:32])
    np.testing.assert_array_equal(other.decode(codes[:32]), decoded[: 32 * FRAME])


def test_streamed_equals_whole(exact_mimi, speech, codes, decoded):
    stream = exact_mimi.stream()
    streamed = [stream.encode(frame) for frame in speech.reshape(-1, FRAME)]
    assert (np.array(streamed) == codes).mean() >= 0.999
    np.testing.assert_allclose(np.concatenate(list(map(stream.decode, codes))), decoded, atol=1e-4)


def test_batched_beside_another_length_equals_alone(exact_mimi, speech, codes):
    short = speech[5 * RATE : 7 * RATE + 17]
    beside, whole = exact_mimi.analyse([short, speech])
    assert (whole.codes == codes).mean() >= 0.999
    np.testing.assert_array_equal(beside.codes, exact_mimi.encode(short))


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (1, 1), (1919, 1), (1920, 1), (1921, 2)])
def test_a_started_frame_is_padded_with_silence(fast_mimi, story, samples, frames):
    codes = fast_mimi.encode(story[:samples])
    assert codes.shape == (frames, 8)
    padded = np.pad(story[:samples], (0, frames * FRAME - samples))
    np.testing.assert_array_equal(codes, fast_mimi.encode(padded))
    assert fast_mimi.decode(codes).shape == (frames * FRAME,)


def test_fast_path_stays_near_exact(fast_mimi, speech, codes, decoded):
    fast = fast_mimi.encode(speech)
    assert (fast[:, 0] == codes[:, 0]).mean() >= 0.95
    error = fast_mimi.decode(codes) - decoded
    assert 10 * np.log10(np.square(decoded).sum() / np.square(error).sum()) > 25
    stream = fast_mimi.stream()
    streamed = np.array([stream.encode(frame) for frame in speech.reshape(-1, FRAME)])
    assert (streamed[:, 0] == fast[:, 0]).mean() >= 0.97
    played = np.concatenate([stream.decode(frame) for frame in codes])
    np.testing.assert_allclose(played, fast_mimi.decode(codes), atol=1e-4)


def test_the_silence_frame_is_silent(fast_mimi):
    assert levels(fast_mimi.decode(np.tile(SILENCE, (200, 1))), RATE // 100).max() < -48


@pytest.mark.parametrize(
    "frame",
    [np.zeros(1919, "f"), np.zeros(FRAME, "i2"), [0.0] * FRAME, np.full(FRAME, np.nan, "f")],
    ids=["short", "integers", "list", "nan"],
)
def test_a_bad_frame_is_a_typed_error(fast_mimi, frame):
    with pytest.raises(antiphon.AudioError):
        fast_mimi.stream().encode(frame)


@pytest.mark.parametrize("codes", [np.full((2, 8), 2048), np.zeros((8, 2), int), np.zeros((2, 8))])
def test_bad_codes_are_a_typed_error(fast_mimi, codes):
    with pytest.raises(antiphon.AudioError):
        fast_mimi.decode(codes)


def test_other_weights_are_refused(tiny_folder):
    with pytest.raises(antiphon.ModelError, match="not Mimi's weights"):
        antiphon.Mimi.load(tiny_folder)
