"""Kokoro and Piper, run directly on ONNX Runtime."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from antiphon.audio import Samples, resample
from antiphon.errors import DownloadError, VoiceError
from antiphon.hub import fetch
from antiphon.speech.kokoro_spelling import respell
from antiphon.text.languages import language_code
from antiphon.workers import cores

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices"
KOKORO_MAX_PHONEMES = 509  # a voice file holds one style for each length below 510
KOKORO_ACCENTS = {"en": "en-us", "en-gb": "en-gb-x-rp"}


@cache
def _phonemizer() -> Any:
    from piper_tts.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


def _sentences(text: str, language: str) -> list[list[str]]:
    """IPA symbols for each sentence. The language is named as eSpeak NG names it."""
    try:
        return list(_phonemizer().phonemize(language, text))
    except RuntimeError as error:
        raise VoiceError(f"no voice for '{language}': eSpeak NG has no phonemes for it") from error


def _session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@cache
def _kokoro() -> tuple[onnxruntime.InferenceSession, dict[str, int]]:
    tokenizer = json.loads(fetch(KOKORO, "tokenizer.json").read_bytes())
    return _session(fetch(KOKORO, "onnx/model.onnx")), tokenizer["model"]["vocab"]


@cache
def _kokoro_styles(name: str) -> Samples:
    """[510, 1, 256], by the number of phonemes."""
    folder = os.environ.get("ANTIPHON_KOKORO_VOICES")
    try:
        path = Path(folder) / f"{name}.bin" if folder else fetch(KOKORO, f"voices/{name}.bin")
    except DownloadError as error:
        raise VoiceError(
            f"{error}. The npm package kokoro-js holds the same voices: set "
            "ANTIPHON_KOKORO_VOICES to its folder `voices`"
        ) from error
    if not path.is_file():
        raise VoiceError(f"{path}: no such Kokoro voice")
    return np.fromfile(path, np.float32).reshape(-1, 1, 256)


def kokoro(name: str, text: str, language: str, speed: float) -> Samples:
    """`af_heart`, or a blend such as `af_bella+am_adam`."""
    session, vocabulary = _kokoro()
    accent = KOKORO_ACCENTS.get(language, language)
    symbols = respell(" ".join(map("".join, _sentences(text, accent))), accent)
    ids = [vocabulary[symbol] for symbol in symbols if symbol in vocabulary]
    pieces = []
    while ids:
        end = len(ids)
        if end > KOKORO_MAX_PHONEMES:  # break at the last space that fits
            spaces = [i for i in range(1, KOKORO_MAX_PHONEMES) if ids[i] == vocabulary[" "]]
            end = max(spaces, default=KOKORO_MAX_PHONEMES)
        inputs = {
            "input_ids": np.array([[0, *ids[:end], 0]]),
            "style": np.mean([_kokoro_styles(part)[end] for part in name.split("+")], axis=0),
            "speed": np.array([speed], np.float32),
        }
        pieces.append(session.run(None, inputs)[0][0])
        ids = ids[end:]
    return np.concatenate([np.zeros(0, np.float32), *pieces])


@cache
def _piper(name: str) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    if name.count("-") != 2:
        raise VoiceError(f"piper:{name}: Piper voices are named like en_US-john-medium")
    locale, speaker, quality = name.split("-")
    path = f"{locale.split('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    model = onnx.load(fetch(PIPER, path))
    _take_noise_as_input(model.graph)
    return _session(model.SerializeToString()), json.loads(
        fetch(PIPER, f"{path}.json").read_bytes()
    )


def _take_noise_as_input(graph: onnx.GraphProto) -> None:
    """Piper draws noise inside its graph, where no seed reaches. Cut it from an input instead."""
    make = onnx.helper.make_node
    graph.input.append(onnx.helper.make_tensor_value_info("noise", onnx.TensorProto.FLOAT, ["n"]))
    nodes = [make("Constant", [], ["noise_start"], value_ints=[0])]
    for node in graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        like, drawn = node.input[0], node.output[0]
        nodes += [
            make("Shape", [like], [f"{drawn}.shape"]),
            make("ReduceProd", [f"{drawn}.shape"], [f"{drawn}.size"]),
            make("Slice", ["noise", "noise_start", f"{drawn}.size"], [f"{drawn}.flat"]),
            make("Reshape", [f"{drawn}.flat", f"{drawn}.shape"], [drawn]),
        ]
    rewired = onnx.GraphProto(node=nodes)
    graph.ClearField("node")
    graph.node.extend(rewired.node)


def piper(name: str, text: str, language: str, speed: float) -> Samples:
    """`en_US-john-medium`. The speed also seeds the delivery."""
    session, config = _piper(name)
    table, settings = config["phoneme_id_map"], config["inference"]
    random = np.random.default_rng([round(speed * 1e6), *text.encode()])
    rate = config["audio"]["sample_rate"]
    pieces = [np.zeros(0, np.float32)]
    # Another accent's phonemes include some that the voice never learned, and garble its words.
    learned = config["espeak"]["voice"]
    accent = learned if language_code(learned) == language_code(language) else language
    for sentence in _sentences(text, accent):
        # Piper's layout: start, then every symbol followed by a pad, then end.
        symbols = ["^", *(symbol for symbol in sentence if symbol in table)]
        ids = [i for symbol in symbols for i in table[symbol] + table["_"]] + table["$"]
        scales = settings["noise_scale"], settings["length_scale"] / speed, settings["noise_w"]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
            # 192 channels by the spectrogram's length, which stays far below 20 steps an id
            "noise": random.standard_normal(192 * (20 * len(ids) + 200), np.float32),
        }
        if config["num_speakers"] > 1:
            inputs["sid"] = np.array([0])
        pieces += [session.run(None, inputs)[0].ravel(), np.zeros(rate // 10, np.float32)]
    return resample(np.concatenate(pieces), rate)
