"""Voice embeddings, by the GE2E encoder whose weights ship inside Resemblyzer."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from antiphon.audio import RATE, Samples, resample
from antiphon.errors import ModelError

ENCODER_RATE, WINDOW, HOP, BANDS, WIDTH = 16_000, 400, 160, 40, 256
PIECE, PIECE_HOP = 160, 77  # spectra: 1.6 s, taken 1.3 times a second
MIN_LEVEL = 10 ** (-30 / 20)  # quieter speech is raised to it
INSTALL = "it takes a speaker encoder: pip install --no-deps resemblyzer==0.1.4"

# PyTorch cannot load a file of this age without trusting its pickle, so the float32 arrays are read
# from where they lie in that one file. Each run of them starts at the byte given.
SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
RUNS = {
    6_699: ["linear.bias"],
    7_731: ["linear.weight"],
    269_883: [
        f"lstm.{kind}_{side}_l{layer}"
        for kind in ("weight", "bias")
        for layer in range(3)
        for side in ("ih", "hh")
    ],
}


class SpeakerEncoder(nn.Module):
    def __init__(self, weights: Path) -> None:
        from transformers.audio_utils import mel_filter_bank

        super().__init__()
        self.lstm = nn.LSTM(BANDS, WIDTH, num_layers=3, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        stored, own = weights.read_bytes(), self.state_dict()
        if hashlib.sha256(stored).hexdigest() != SHA256:
            raise ModelError(f"{weights}: not the expected weights; {INSTALL}")
        for start, names in RUNS.items():
            for name in names:
                values = np.frombuffer(stored, "<f4", own[name].numel(), start)
                own[name].copy_(torch.tensor(values).view_as(own[name]))
                start += values.nbytes
        bank = mel_filter_bank(
            WINDOW // 2 + 1, BANDS, 0, ENCODER_RATE / 2, ENCODER_RATE, "slaney", "slaney"
        )
        self.bank = torch.from_numpy(bank).float()

    @classmethod
    def installed(cls) -> SpeakerEncoder | None:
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
