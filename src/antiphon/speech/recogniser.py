"""Whisper, the outside judge of what was said."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from antiphon.audio import RATE, Samples, resample
from antiphon.errors import DownloadError, first_line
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
        folder = cache_folder("transcripts")
        notes = [folder / digest(self.name, self.language, prompt, c.tobytes()) for c in clips]
        missing = [
            pair for pair in dict(zip(notes, clips, strict=True)).items() if not pair[0].exists()
        ]
        with progress("Transcribing", len(missing)) as advance:
            for start in range(0, len(missing), BATCH):
                batch = dict(missing[start : start + BATCH])
                for note, text in zip(batch, self._run(list(batch.values()), prompt), strict=True):
                    write_text(note, text.strip())
                advance(len(batch))
        return [note.read_text(encoding="utf-8") for note in notes]

    def _run(self, clips: list[Samples], prompt: str) -> list[str]:
        processor, model = self._loaded
        audio = [resample(clip, RATE, WHISPER_RATE) for clip in clips]
        features = processor(audio, sampling_rate=WHISPER_RATE, return_tensors="pt").input_features
        prompt_ids = processor.get_prompt_ids(prompt, "pt").to(model.device) if prompt else None
        tokens = model.generate(
            features.to(model.device, model.dtype),
            language=self.language,
            task="transcribe",
            prompt_ids=prompt_ids,
            max_new_tokens=min(12 + 8 * max(map(len, clips)) // RATE, 200),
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
    except OSError as error:
        raise DownloadError(f"{name}: cannot load: {first_line(error)}") from error
