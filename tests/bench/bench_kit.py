"""Stand-in models whose behaviour is known, and conversations for them."""

from types import SimpleNamespace

import numpy as np
import torch

from antiphon.audio import FRAME_RATE
from antiphon.bench.samples import Sample
from antiphon.bench.subject import Subject
from antiphon.codec.constants import FEATURES, SILENCE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.models.interface import DuplexModel, Heard

MISS = 8.0  # nats for a code that a stand-in did not expect


class Copycat(torch.nn.Module):
    """Says again what it heard `lag` frames ago. With `book`, that codebook comes out as CB0."""

    config = SimpleNamespace(streams=8)

    def __init__(self, lag, book=0):
        super().__init__()
        self.lag, self.book = lag, book

    def initial_state(self, batch):
        return (torch.tensor(SILENCE).expand(batch, self.lag, 8).clone(),)

    def heard(self, batch):
        return Heard(batch.user, batch.features(needed=False))

    def score(self, batch, state=None, first_only=False):
        heard = torch.cat([(state or self.initial_state(len(batch)))[0], batch.user], dim=1)
        expected = heard[:, : -self.lag].clone()
        expected[..., 0] = heard[:, : -self.lag, self.book]
        losses = MISS * (expected != batch.agent)
        return losses[..., :1] if first_only else losses, state and (heard[:, -self.lag :],)

    score_replies = DuplexModel.score_replies

    def step(self, heard, draw, state):
        held = torch.cat([state[0][:, 1:], heard.codes], dim=1)
        return torch.where(draw.forced >= 0, draw.forced, held[:, 0]), (held,)


def subject_of(folder, network=None):
    subject = Subject(str(folder))
    if network is not None:
        subject.network = network
    return subject


def hearing(folder):
    """A fresh Dauys is deaf: its cross-attention starts at zero."""
    subject, random = Subject(str(folder)), torch.Generator().manual_seed(0)
    for name, weight in subject.network.named_parameters():
        if "out_proj" in name and not weight.any():
            weight.data = 0.3 * torch.randn(weight.shape, generator=random)
    return subject


def channel(speaker, frames, said):
    """`said` is (first frame, codes, text) for each turn."""
    codes, turns = np.tile(SILENCE, (frames, 1)), []
    for at, own, text in said:
        codes[at : at + len(own)] = own
        turns.append(Turn("speech", at / FRAME_RATE, (at + len(own)) / FRAME_RATE, text))
    return Channel.of(speaker, codes, tuple(turns), np.zeros((frames, FEATURES)))


LAG = 20


def parroted(count=6, book=0):
    """The user's CB0 is the words and CB1 the voice. The agent says one of them again."""
    random, dialogues = np.random.default_rng(0), []
    words = random.permutation(1000)[:60].reshape(4, 15)
    for index in range(count):
        asked, answered = [], []
        for at, sentence in ((5, index % 4), (50, (index + 1) % 4)):
            codes = random.integers(1000, size=(15, 8))
            codes[:, 0], codes[:, 1] = words[sentence], 1500 + index
            reply = np.concatenate([codes[:, book, None], codes[:, 1:]], axis=1)
            asked.append((at, codes, f"sentence {sentence}"))
            answered.append((at + LAG, reply, f"sentence {sentence}"))
        sides = channel("agent", 90, answered), channel(f"voice {index}", 90, asked)
        dialogues.append(Conversation(f"call {index}", "en", "", *sides))
    return dialogues


def sample_of(dialogues=(), monologues=()):
    return Sample("corpus", list(dialogues), list(monologues), {"identity": "made up"})
