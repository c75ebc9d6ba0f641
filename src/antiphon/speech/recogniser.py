"""Whisper, the outside judge of what was said, in int8 on CTranslate2."""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from antiphon.audio import RATE, Samples, resample
from antiphon.errors import SettingError
from antiphon.files import atomic, cache_folder, digest, fingerprint, write_text
from antiphon.progress import progress, say
from antiphon.speech.pretrained import loading
from antiphon.workers import cores

WHISPER = "openai/whisper-small"
WHISPER_RATE = 16_000
WINDOWS = 6, 12, 30  # seconds that a clip is padded to; Whisper was trained on the last
MIN_PADDING = 2  # seconds: with less silence after the speech, it repeats itself
MAX_TOKENS = 448  # of prompt and transcript together
BATCH = 8


class Recogniser:
    """Transcripts are cached by the exact samples, so a repeated exam costs little.

    A `brief` one pads short clips to less than 30 s, which is five times as fast.
    """

    def __init__(self, name: str = WHISPER, language: str = "en", brief: bool = False) -> None:
        self.name, self.language, self.brief = name, language, brief

    def transcribe(self, clips: Sequence[Samples], prompt: str = "") -> list[str]:
        """Clips of up to 30 s. `prompt` is a vocabulary, given as the preceding text."""
        return self._cached(clips, partial(self._run, prompt=prompt), self.language, prompt)

    def languages(self, clips: Sequence[Samples]) -> list[str]:
        """The code of the language that Whisper hears in each clip."""
        return self._cached(clips, lambda batch: self._detect(self._encode(batch)), "languages")

    def _window(self, clip: Samples) -> int:
        roomy = [w for w in WINDOWS if self.brief and len(clip) / RATE + MIN_PADDING <= w]
        return min(roomy, default=WINDOWS[-1])

    def _cached(
        self, clips: Sequence[Samples], run: Callable[[list[Samples]], list[str]], *task: str
    ) -> list[str]:
        folder = cache_folder("transcripts")
        notes = [folder / digest(self.name, self._window(c), *task, c.tobytes()) for c in clips]
        missing = {note: clip for note, clip in zip(notes, clips, strict=True) if not note.exists()}
        by_length = sorted(missing, key=lambda note: len(missing[note]))
        with progress("Transcribing", len(missing)) as advance:
            for _, alike in itertools.groupby(by_length, lambda note: self._window(missing[note])):
                while batch := list(itertools.islice(alike, BATCH)):
                    for note, text in zip(batch, run([missing[n] for n in batch]), strict=True):
                        write_text(note, text.strip())
                    advance(len(batch))
        return [note.read_text(encoding="utf-8") for note in notes]

    def _encode(self, clips: list[Samples]) -> Any:
        from ctranslate2 import StorageView

        processor, model = _load(self.name)
        features = processor.feature_extractor(
            [resample(clip, RATE, WHISPER_RATE) for clip in clips],
            sampling_rate=WHISPER_RATE,
            max_length=self._window(clips[0]) * WHISPER_RATE,
            return_tensors="np",
        ).input_features
        return model.encode(StorageView.from_array(np.ascontiguousarray(features)))

    def _detect(self, encoded: Any) -> list[str]:
        model = _load(self.name)[1]
        if not model.is_multilingual:
            return ["en"] * encoded.shape[0]
        return [ranked[0][0].strip("<|>") for ranked in model.detect_language(encoded)]

    def _run(self, clips: list[Samples], prompt: str) -> list[str]:
        processor, model = _load(self.name)
        tokenizer, encoded = processor.tokenizer, self._encode(clips)
        before = processor.get_prompt_ids(prompt).tolist() if prompt else []
        languages = [self.language] * len(clips) if self.language else self._detect(encoded)
        starts = [before + self._opening(language) for language in languages]
        pace = 8 if self.language == "en" else 60  # tokens a second: other scripts go byte by byte
        longest = 12 + pace * max(map(len, clips)) // RATE
        # CTranslate2 writes at most half of `max_length`, and counts the prompt in the whole.
        limit = min(max(2 * longest, len(starts[0]) + longest), MAX_TOKENS)
        results = model.generate(encoded, starts, beam_size=1, max_length=limit)
        return [tokenizer.decode(r.sequences_ids[0], skip_special_tokens=True) for r in results]

    def _opening(self, language: str) -> list[int]:
        processor, model = _load(self.name)
        asked = [f"<|{language}|>", "<|transcribe|>"]
        if not model.is_multilingual and language == "en":
            asked = []
        elif not model.is_multilingual or asked[0] not in processor.tokenizer.added_tokens_encoder:
            raise SettingError(f"{self.name} does not know the language '{language}'")
        tokens = ["<|startoftranscript|>", *asked, "<|notimestamps|>"]
        return list(processor.tokenizer.convert_tokens_to_ids(tokens))


@cache
def _load(name: str) -> tuple[Any, Any]:
    import ctranslate2

    weights = [fingerprint(file) for file in sorted(Path(name).glob("*.safetensors"))]
    folder = cache_folder("recognisers") / digest(name, weights)
    with loading(name) as transformers, FileLock(folder.with_suffix(".lock")):
        processor = transformers.WhisperProcessor.from_pretrained(name)
        if not folder.exists():
            say(f"Fetching and converting {name} (first use only)")
            with atomic(folder) as draft:
                converter = ctranslate2.converters.TransformersConverter(name)
                converter.convert(str(draft), quantization="int8")
    return processor, ctranslate2.models.Whisper(str(folder), "auto", intra_threads=cores())
