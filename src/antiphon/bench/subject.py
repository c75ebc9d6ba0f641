"""The model under test, and likelihoods under it, in float32."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from antiphon.audio import Samples
from antiphon.bench.generate import complete
from antiphon.bench.report import Case, Report
from antiphon.codec.constants import CODEBOOKS
from antiphon.codec.mimi import Mimi
from antiphon.conversation import Channel, Conversation
from antiphon.corpus.encoding import Encoding, codec
from antiphon.engine.model import Model, load
from antiphon.layers.attention import KVCache
from antiphon.layers.hardware import best_device, keep_freed_memory
from antiphon.layers.state import leaves, map_state
from antiphon.models.batch import Batch
from antiphon.models.folder import ModelFolder
from antiphon.models.interface import DuplexModel
from antiphon.synth.answers import Answer
from antiphon.synth.takes import read_takes
from antiphon.text.placement import TextStream

BATCH_FRAMES = 2_048
STATE_BYTES = 1 << 30  # of copies of one state at a time
ALL, CB0 = "all codebooks", "CB0"

Losses = NDArray[np.float32]  # [frames, streams], in nats


@dataclass(frozen=True)
class _BatchWithText(Batch):
    tokens: Tensor | None = None

    def text(self, stream: TextStream) -> Tensor:
        assert self.tokens is not None
        return self.tokens


class Subject:
    """Each part is loaded when a bench first needs it."""

    def __init__(self, model: str, exact: bool = False) -> None:
        self.source, self.folder, self.exact = model, ModelFolder.open(model), exact
        self.has_text = self.folder.config.network.streams > CODEBOOKS
        self.device = best_device()

    @cached_property
    def network(self) -> DuplexModel:
        keep_freed_memory()
        return self.folder.network().to(self.device)

    @cached_property
    def live(self) -> Model:
        """In the engine that users get."""
        return load(self.source, self.exact)

    @cached_property
    def mimi(self) -> Mimi:
        mimi = codec(self.exact)
        self.folder.require_codec(mimi.fingerprint)
        return mimi

    @cached_property
    def takes(self) -> dict[str, Answer]:
        return read_takes(self.folder.source.folder)

    def report(self, seed: int) -> Report:
        about = {
            "model": self.folder.name,
            "weights_sha256": self.folder.weights_hash,
            "sampling": self.folder.config.sampling.model_dump(),
            "exact": self.exact,
        }
        return Report(seed, about)

    def silence(self, frames: int) -> Channel:
        """What Mimi makes of digital silence."""
        return Encoding(self.exact).silence(frames)

    def batches(self, conversations: Sequence[Conversation]) -> Iterator[Batch]:
        """In the order given. The shapes depend on the lengths alone, and so does rounding."""
        group: list[Conversation] = []
        for conversation in conversations:
            longest = max(c.frames for c in (*group, conversation))
            if group and longest * (len(group) + 1) > BATCH_FRAMES:
                yield Batch(group, self.device)
                group = []
            group.append(conversation)
        if group:
            yield Batch(group, self.device)

    @torch.no_grad()
    def losses(
        self, conversations: Sequence[Conversation], cb0_only: bool = False, guess: bool = False
    ) -> list[Losses]:
        """With `guess`, a text stream holds the model's greedy guess and not the transcript."""
        found = []
        for batch in self.batches(conversations):
            if guess and self.has_text:
                text = complete(self.network, batch, batch.agent)[..., CODEBOOKS]
                batch = _BatchWithText(batch.conversations, self.device, text)
            # The shortcut would add the text's loss to CB0's.
            losses, _ = self.network.score(batch, first_only=cb0_only and not self.has_text)
            found += _rows(losses, batch)
        return found

    def fresh_state(self, frames: int) -> Any:
        """One row, good for so many frames."""
        return _with_capacity(self.network.initial_state(1), frames)

    @torch.no_grad()
    def state_after(self, past: Conversation, more_frames: int) -> Any:
        state = self.fresh_state(past.frames + more_frames)
        return self.network.score(Batch([past], self.device), state, first_only=True)[1]

    @torch.no_grad()
    def losses_after(self, state: Any, futures: Sequence[Conversation]) -> list[Losses]:
        """Each continues the same past, which is not worked through again, with one partner."""
        rows, found = max(STATE_BYTES // sum(x.nbytes for x in leaves(state)), 1), []
        for start in range(0, len(futures), rows):
            for batch in self.batches(futures[start : start + rows]):
                found += _rows(self.network.score_replies(batch, state), batch)
        return found

    def case(self, badness: float, text: str, conversation: Conversation) -> Case:
        def sound() -> Samples:
            sides = conversation.agent.codes, conversation.user.codes
            return np.stack([self.mimi.decode(codes) for codes in sides], axis=1)

        return Case(badness, text, sound)

    def alone(self, agent: Channel) -> Conversation:
        """Speech on the model's own channel, with a silent partner."""
        return Conversation("", "", "", agent, self.silence(len(agent.codes)))


def spliced(base: Channel, frames: NDArray[np.int64], source: Channel, rows: Any) -> Channel:
    """`base` with these frames replaced by those rows of `source`: codes and ear features."""
    codes, ear = base.codes.copy(), None
    codes[frames] = source.codes[rows]
    if base.ear is not None and source.ear is not None:
        ear = base.ear.copy()
        ear[frames] = source.ear[rows]
    return replace(base, codes=codes, ear=ear)


def _rows(losses: Tensor, batch: Batch) -> list[Losses]:
    rows = losses.float().cpu().numpy()
    return [row[: c.frames] for row, c in zip(rows, batch.conversations, strict=True)]


def _with_capacity(state: Any, frames: int) -> Any:
    """A fresh state whose rings hold no more frames than will come: they are most of its size."""
    if isinstance(state, KVCache):
        return map_state(lambda ring: ring[:, :, :frames].clone(), state)
    if isinstance(state, Tensor):
        return state
    parts = [_with_capacity(part, frames) for part in state]
    return state._make(parts) if hasattr(state, "_make") else tuple(parts)
