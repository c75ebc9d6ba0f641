"""Spoken clips, trimmed to their speech and cached by what was asked for."""

import json
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from antiphon.audio import Samples, read_mono, sounding_span, to_pcm
from antiphon.conversation import Word
from antiphon.errors import VoiceError
from antiphon.files import atomic, cache_folder, digest, write_text
from antiphon.progress import track
from antiphon.speech.aligner import load_aligner
from antiphon.speech.voices import speak
from antiphon.workers import parallel_map

EDITION = 2  # raise it when a voice changes its sound, to retire all that was cached
PEAK = 0.7
FEW = 16  # clips, which take less time than starting workers and loading their voices


class SilentClipError(VoiceError):
    """The voice works, but found nothing to say in this text."""


@dataclass(frozen=True)
class Clip:
    text: str
    voice: str
    language: str = "en"
    speed: float = 1.0
    edition: int = field(default=EDITION, init=False)

    @property
    def path(self) -> Path:
        return cache_folder("clips") / f"{digest(*astuple(self))}.npy"

    @property
    def source(self) -> str:
        return self.voice

    def _sound(self) -> Samples:
        return speak(self.voice, self.text, self.language, self.speed)

    def synthesise(self) -> None:
        if self.path.exists():
            return
        samples = self._sound()
        start, end = sounding_span(samples)
        if start == end:
            raise SilentClipError(f"{self.source} made no sound for '{self.text}'")
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.save(file, to_pcm(samples[start:end] * (PEAK / np.abs(samples).max())))

    def samples(self) -> Samples:
        """From the start of the first word to the end of the last."""
        self.synthesise()
        return np.asarray(np.load(self.path) / 32768, np.float32)

    def words(self, aligner: str) -> tuple[Word, ...]:
        """Timed within `samples()`."""
        samples = self.samples()
        path = cache_folder("words") / f"{digest(self.text, aligner, samples.tobytes())}.json"
        if not path.exists():
            words = load_aligner(aligner).align(samples, self.text)
            write_text(path, json.dumps([astuple(word) for word in words]))
        return tuple(Word(*word) for word in json.loads(path.read_bytes()))


@dataclass(frozen=True)
class RecordedClip(Clip):
    """Its `voice` is the fingerprint of the file, so that a new recording is a new clip."""

    file: Path = Path()

    @property
    def source(self) -> str:
        return str(self.file)

    def _sound(self) -> Samples:
        return read_mono(self.file)


def synthesise_all(clips: list[Clip], workers: int) -> None:
    missing = [clip for clip in dict.fromkeys(clips) if not clip.path.exists()]
    workers = workers if len(missing) > FEW else 1
    for _ in track(parallel_map(Clip.synthesise, missing, workers), "Voicing", len(missing)):
        pass
