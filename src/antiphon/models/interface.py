"""What the trainer, the benches and the engine ask of any duplex model."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from antiphon.layers.state import repeated
from antiphon.models.batch import Batch
from antiphon.models.config import MAX_TOP_K, NetworkConfig


class Heard(NamedTuple):
    """The user's side, for one frame or for many."""

    codes: Tensor  # [batch, frames, 8]
    features: Tensor  # [batch, frames, 256]


class Draw(NamedTuple):
    """How to choose each of a frame's tokens. All are [batch, streams]: 8 codebooks, then text."""

    noise: Tensor  # uniform in [0, 1): the only randomness
    temperature: Tensor
    top_k: Tensor
    forced: Tensor  # the token to take regardless, or -1

    def token(self, logits: Tensor, stream: int) -> Tensor:
        """[batch, 1, vocabulary] -> [batch, 1]"""
        return self.unless_forced(self.sample(logits, stream), stream)

    def unless_forced(self, token: Tensor, stream: int) -> Tensor:
        forced = self.forced[:, stream : stream + 1]
        return torch.where(forced >= 0, forced, token)

    def sample(self, logits: Tensor, stream: int) -> Tensor:
        noise, temperature, top_k, _ = (part[:, stream : stream + 1] for part in self)
        best, tokens = logits[:, 0].float().topk(min(MAX_TOP_K, logits.shape[-1]))
        weights = ((best - best[:, :1]) / temperature.clamp(min=1e-6)).exp()
        allowed = torch.arange(best.shape[1], device=best.device) < top_k
        running = (weights * allowed).cumsum(dim=1)
        rank = (running < noise * running[:, -1:]).sum(dim=1, keepdim=True)
        return tokens.gather(1, rank)


class DuplexModel(nn.Module, ABC):
    """Agent frame t depends on both channels before t, and on nothing later.

    Moshi's codebooks 1 to 7 are the exception: they are made one frame late, so they also depend
    on the user's frame t. Its live calls play each frame 80 ms later than `score` places it.

    A state is nested tuples of tensors, batch first, and all zeros at the start of a call. So
    rows can be reset, copied or skipped without knowing the family.
    """

    config: NetworkConfig

    @abstractmethod
    def initial_state(self, batch: int) -> Any: ...

    @abstractmethod
    def heard(self, batch: Batch) -> Heard:
        """What this model takes from the user's channel."""

    @abstractmethod
    def score(
        self, batch: Batch, state: Any = None, first_only: bool = False
    ) -> tuple[Tensor, Any]:
        """Negative log-likelihoods [batch, frames, streams] in undelayed time, and the next state.

        Without a state the batch starts afresh and no state is returned. With `first_only`
        there is one column: the first codebook, plus the text that it is conditioned on, if any.
        """

    def score_replies(self, batch: Batch, state: Any) -> Tensor:
        """`score` for rows that all go on from one row of state, and hear the same partner."""
        return self.score(batch, repeated(state, len(batch)))[0]

    @abstractmethod
    def step(self, heard: Heard, draw: Draw, state: Any) -> tuple[Tensor, Any]:
        """Hear one frame, and choose the tokens [batch, streams] to play during the next."""

    @abstractmethod
    def components(self) -> dict[str, int]:
        """Parameter counts by part."""

    @abstractmethod
    def blocks(self) -> list[nn.Module]:
        """The repeated layers: the units of sharding and of activation checkpointing."""

    def _count_by(self, parts: dict[str, tuple[str, ...]]) -> dict[str, int]:
        """Each parameter counts in the first part that has a beginning of its name."""
        counts = dict.fromkeys(parts, 0)
        for name, parameter in self.named_parameters():
            counts[next(part for part in parts if name.startswith(parts[part]))] += (
                parameter.numel()
            )
        return counts

    def forward(self, *inputs: Any) -> tuple[Tensor, Any]:
        """`step` with flat arguments, as the engine and the exporter call it."""
        return self.step(Heard(*inputs[:2]), Draw(*inputs[2:-1]), inputs[-1])


class Objective(nn.Module, ABC):
    """A family's training losses, with any heads that only training needs.

    Each loss is a weighted mean. The weights come apart from the network so that a batch split
    over accumulation steps or devices can be divided by the whole batch's total.
    """

    model: DuplexModel
    factors: dict[str, float]  # each loss's share of the total; 0 for a figure only reported

    @abstractmethod
    def weights(self, batch: Batch) -> dict[str, Tensor]:
        """For each loss, a weight for each of its terms, batch first."""

    @abstractmethod
    def forward(
        self, batch: Batch, weights: dict[str, Tensor], state: Any = None
    ) -> tuple[dict[str, Tensor], Any]:
        """Each loss's weighted sum, and the next state if one was given."""

    def after_update(self) -> None:
        """Called after each change of the weights."""


def token_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy in float32, in the shape of `targets`."""
    flat = nn.functional.cross_entropy(
        logits.flatten(0, -2).float(), targets.flatten(), reduction="none"
    )
    return flat.view_as(targets)
