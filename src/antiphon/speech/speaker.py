"""Voice embeddings, by the GE2E encoder whose weights ship inside Resemblyzer."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from antiphon.audio import RATE, Samples, resample

ENCODER_RATE, WINDOW, HOP, BANDS, WIDTH = 16_000, 400, 160, 40, 256
PIECE, PIECE_HOP = 160, 77  # spectra: 1.6 s, taken 1.3 times a second
MIN_LEVEL = 10 ** (-30 / 20)  # quieter speech is raised to it
INSTALL = "it takes a speaker encoder: pip install --no-deps resemblyzer"


class SpeakerEncoder(nn.Module):
    def __init__(self, weights: Path) -> None:
        from transformers.audio_utils import mel_filter_bank

        super().__init__()
        self.lstm = nn.LSTM(BANDS, WIDTH, num_layers=3, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        stored = torch.load(weights, "cpu", weights_only=True)["model_state"]
        self.load_state_dict({name: stored[name] for name in self.state_dict()})
        bank = mel_filter_bank(
            WINDOW // 2 + 1, BANDS, 0, ENCODER_RATE / 2, ENCODER_RATE, "slaney", "slaney"
        )
        self.bank = torch.from_numpy(bank).float()

    @classmethod
    def installed(cls) -> "SpeakerEncoder | None":
        package = find_spec("resemblyzer")  # not imported: only its file is needed
        if package is None or package.origin is None:
            return None
        return cls(Path(package.origin).with_name("pretrained.pt"))

    @torch.no_grad()
    def embed(self, speech: Samples) -> Samples:
        """A unit vector for speech without long silences."""
        audio = resample(speech, RATE, ENCODER_RATE)
        audio = audio * max(MIN_LEVEL / (np.sqrt(np.square(audio).mean()) + 1e-9), 1)
        # The last piece may be up to a quarter empty.
        padded = np.pad(audio, (0, max(PIECE * HOP // 4, PIECE * HOP - len(audio))))
        spectra = torch.stft(
            torch.from_numpy(padded).float(),
            WINDOW,
            HOP,
            window=torch.hann_window(WINDOW),
            pad_mode="constant",
            return_complex=True,
        )
        bands = spectra.abs().square().T @ self.bank  # power, not its logarithm
        _, (last, _) = self.lstm(bands.unfold(0, PIECE, PIECE_HOP).transpose(1, 2))
        pieces = F.normalize(F.relu(self.linear(last[-1])), dim=1)
        return F.normalize(pieces.mean(dim=0), dim=0).numpy()
