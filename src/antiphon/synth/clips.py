"""Spoken clips, trimmed to their speech and cached by what was asked for."""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from antiphon.audio import Samples, sounding_span, to_pcm
from antiphon.errors import VoiceError
from antiphon.files import atomic, cache_folder, digest
from antiphon.progress import track
from antiphon.speech.voices import speak
from antiphon.workers import parallel_map

PEAK = 0.7


@dataclass(frozen=True)
class Clip:
    text: str
    voice: str
    language: str = "en"
    speed: float = 1.0

    @property
    def path(self) -> Path:
        return cache_folder("clips") / f"{digest(*astuple(self))}.npy"

    def synthesise(self) -> None:
        if self.path.exists():
            return
        samples = speak(self.voice, self.text, self.language, self.speed)
        start, end = sounding_span(samples)
        if start == end:
            raise VoiceError(f"{self.voice} made no sound for '{self.text}'")
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.save(file, to_pcm(samples[start:end] * (PEAK / np.abs(samples).max())))

    def samples(self) -> Samples:
        """From the start of the first word to the end of the last."""
        self.synthesise()
        return np.asarray(np.load(self.path) / 32768, np.float32)


def synthesise_all(clips: list[Clip], workers: int) -> None:
    missing = [clip for clip in dict.fromkeys(clips) if not clip.path.exists()]
    for _ in track(parallel_map(Clip.synthesise, missing, workers), "Voicing", len(missing)):
        pass
