"""Whisper, the outside judge of what was said."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from antiphon.audio import RATE, Samples, resample
from antiphon.errors import DownloadError, SettingError, first_line
from antiphon.files import cache_folder, digest, write_text
from antiphon.progress import progress

WHISPER = "openai/whisper-small"
WHISPER_RATE = 16_000
BATCH = 8


class Recogniser:
    """Transcripts are cached by the exact samples, so a repeated exam costs little."""

    def __init__(self, name: str = WHISPER, language: str = "en") -> None:
        self.name, self.language = name, language

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_pretrained("WhisperProcessor", "WhisperForConditionalGeneration", self.name)

    def transcribe(self, clips: Sequence[Samples], prompt: str = "") -> list[str]:
        """Clips of up to 30 s. `prompt` is a vocabulary, given as the preceding text."""
        return self._cached(clips, partial(self._run, prompt=prompt), self.language, prompt)

    def languages(self, clips: Sequence[Samples]) -> list[str]:
        """The code of the language that Whisper hears in each clip."""
        return self._cached(clips, self._detect, "languages")

    def _cached(
        self, clips: Sequence[Samples], run: Callable[[list[Samples]], list[str]], *task: str
    ) -> list[str]:
        folder = cache_folder("transcripts")
        notes = [folder / digest(self.name, *task, clip.tobytes()) for clip in clips]
        missing = [
            pair for pair in dict(zip(notes, clips, strict=True)).items() if not pair[0].exists()
        ]
        with progress("Transcribing", len(missing)) as advance:
            for start in range(0, len(missing), BATCH):
                batch = dict(missing[start : start + BATCH])
                for note, text in zip(batch, run(list(batch.values())), strict=True):
                    write_text(note, text.strip())
                advance(len(batch))
        return [note.read_text(encoding="utf-8") for note in notes]

    def _features(self, clips: list[Samples]) -> Any:
        processor, model = self._loaded
        audio = [resample(clip, RATE, WHISPER_RATE) for clip in clips]
        features = processor(audio, sampling_rate=WHISPER_RATE, return_tensors="pt").input_features
        return features.to(model.device, model.dtype)

    def _detect(self, clips: list[Samples]) -> list[str]:
        processor, model = self._loaded
        tokens = model.detect_language(self._features(clips)).tolist()
        return [token.strip("<|>") for token in processor.tokenizer.convert_ids_to_tokens(tokens)]

    def _run(self, clips: list[Samples], prompt: str) -> list[str]:
        processor, model = self._loaded
        if self.language and f"<|{self.language}|>" not in model.generation_config.lang_to_id:
            raise SettingError(f"{self.name} does not know the language '{self.language}'")
        prompt_ids = processor.get_prompt_ids(prompt, "pt").to(model.device) if prompt else None
        pace = 8 if self.language == "en" else 60  # tokens a second: other scripts go byte by byte
        tokens = model.generate(
            self._features(clips),
            language=self.language or None,  # None: Whisper detects it
            task="transcribe",
            prompt_ids=prompt_ids,
            max_new_tokens=min(12 + pace * max(map(len, clips)) // RATE, 200 if prompt else 440),
        )
        return list(processor.batch_decode(tokens, skip_special_tokens=True))


def load_pretrained(processor: str, model: str, name: str) -> tuple[Any, Any]:
    """A processor and a model of these `transformers` classes, on the best device and precision."""
    import transformers

    from antiphon.layers.hardware import best_device, fast_dtype, keep_freed_memory

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()
    device = best_device()
    try:
        network = getattr(transformers, model).from_pretrained(name, dtype=fast_dtype(device))
        return getattr(transformers, processor).from_pretrained(name), network.to(device).eval()
    except (OSError, ValueError) as error:
        raise DownloadError(f"{name}: cannot load: {first_line(error)}") from error
