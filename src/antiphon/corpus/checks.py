"""Signs that a recording is not what its owner thinks."""

import numpy as np

from antiphon.audio import FRAME, Samples
from antiphon.conversation import Conversation

CLIPPED_SHARE = 0.001
MIXED_CORRELATION = 0.95


class SoundCheck:
    def __init__(self, channels: int) -> None:
        self._products = np.zeros((channels, channels))
        self._energy: list[Samples] = []
        self._clipped = self._samples = 0

    def feed(self, block: Samples) -> None:
        """[samples, channels], in whole frames."""
        self._products += block.T @ block
        self._energy.append(np.square(block.T.reshape(block.shape[1], -1, FRAME)).mean(axis=2))
        self._clipped += int((np.abs(block) >= 0.99).sum())
        self._samples += len(block)

    @property
    def is_mono_mix(self) -> bool:
        spread = np.sqrt(self._products.diagonal().prod())
        is_stereo = len(self._products) == 2
        return is_stereo and bool(abs(self._products[0, 1]) > MIXED_CORRELATION * spread)

    def notes(self, conversation: Conversation, has_word_times: bool) -> tuple[str, ...]:
        notes = []
        if self.is_mono_mix:
            notes.append("mono mix: both channels hold the same sound")
        elif has_word_times and self._looks_swapped(conversation):
            notes.append(
                "swapped channels: the agent's words match the right channel, not the left"
            )
        words = [w for c in conversation.channels.values() for turn in c.turns for w in turn.words]
        if outside := sum(w.start < 0 or w.end > conversation.seconds + 0.1 for w in words):
            notes.append(f"words outside the audio: {outside} of {len(words)}")
        if self._clipped > CLIPPED_SHARE * self._samples:
            notes.append(f"clipping: {self._clipped / self._samples:.1%} of the samples")
        if not any(channel.turns for channel in conversation.channels.values()):
            notes.append("no speech was found")
        elif len(self._products) == 2 and not self._products.diagonal().all():
            notes.append("one channel is digital silence")
        return tuple(notes)

    def _looks_swapped(self, conversation: Conversation) -> bool:
        """Each channel is measured against itself, since microphones differ in level."""
        energy, speaking = np.concatenate(self._energy, axis=1), conversation.agent.active
        if len(energy) != 2 or speaking.all() or not speaking.any():
            return False
        loudness = np.log(energy + 1e-7)
        left, right = loudness[:, speaking].mean(axis=1) - loudness[:, ~speaking].mean(axis=1)
        return bool(right > left + 1)
