"""Keep a call as a stereo WAV, on the same timeline as `antiphon reply`."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from antiphon.audio import FRAME, Samples, wav_writer


class Recording(ExitStack):
    """Left the agent, right the user. Without a folder, or without a frame, nothing is written."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._folder = folder
        self._write: Callable[[Samples], None] | None = None
        self._playing: Samples = np.zeros(FRAME, np.float32)

    def add(self, heard: Samples, spoken: Samples) -> None:
        if self._folder is None:
            return
        if self._write is None:
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.wav"
            self._write = self.enter_context(wav_writer(self._folder / name, channels=2))
        self._write(np.stack([self._playing, heard], axis=1))
        self._playing = spoken
