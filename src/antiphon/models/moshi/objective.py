"""Moshi's training losses, and the listening options that add to them."""

from typing import Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS
from antiphon.models.batch import Batch
from antiphon.models.interface import Objective, token_losses
from antiphon.models.moshi.network import TEXT, USER, Moshi, MoshiState
from antiphon.schema import Schema

LANGUAGE_FRAMES = 5  # after the user's speech, in which its language must still be named
BY_CODEBOOK = [f"cb{book}" for book in range(CODEBOOKS)]


class MoshiLosses(Schema):
    """The defaults are siba's: text plus audio, each a weighted mean, with no listening option."""

    first_codebook_weight: float = Field(100.0, gt=0)  # against 1 for each other codebook
    padding_weight: float = Field(0.5, ge=0)  # of pad and end-of-pad, against 1 for other text
    user: float = Field(0.0, ge=0)  # factor of a loss on the user's first codebook
    opening_weight: float = Field(1.0, gt=0)  # of text and CB0 in the first frames of each turn
    opening_frames: int = Field(4, ge=1)
    language: float = Field(0.0, ge=0)  # factor of naming the user's language while they speak
    languages: list[str] = []  # that it chooses between
    user_noise: float = Field(0.0, ge=0, lt=1)  # share of the user's codes that are heard at random

    @model_validator(mode="after")
    def _has_a_choice(self) -> Self:
        if self.language and len(self.languages) < 2:
            raise ValueError("the loss `language` needs two or more `languages`")
        return self


class MoshiObjective(Objective):
    model: Moshi

    def __init__(self, model: Moshi, options: MoshiLosses) -> None:
        super().__init__()
        self.model, self.options = model, options
        self.factors = {"text": 1.0, "audio": 1.0} | dict.fromkeys(BY_CODEBOOK, 0.0)
        self.factors["cb0_accuracy"] = 0.0
        if options.user:  # a head of its own, so that the network keeps Kyutai's shape
            self.factors["user"] = options.user
            self.user_head = nn.Linear(model.config.width, CODEBOOK_SIZE, bias=False)
        if options.language:
            self.factors["language"] = options.language
            self.language_head = nn.Linear(model.config.width, len(options.languages))

    def weights(self, batch: Batch) -> dict[str, Tensor]:
        options, config = self.options, self.model.config
        scored = (self.model.scorable(batch) & batch.scored[..., None]).float()
        text = self.model.frames(batch)[..., 0]
        is_padding = (text == config.pad) | (text == config.end_of_pad)
        opening = batch.openings(options.opening_frames)
        # The decision to speak is the end-of-pad in the frame before a turn.
        deciding = opening | (opening.roll(-1, dims=1) & (text == config.end_of_pad))

        audio = scored[..., :CODEBOOKS].clone()
        audio[..., 0] *= options.first_codebook_weight
        audio[..., 0] *= torch.where(opening, options.opening_weight, 1.0)
        weights = {
            "text": scored[..., TEXT]
            * torch.where(is_padding, options.padding_weight, 1.0)
            * torch.where(deciding, options.opening_weight, 1.0),
            "audio": audio,
            "cb0_accuracy": scored[..., 0] * batch.active[..., 0],
            "user": batch.user_scored.float(),
        } | dict(zip(BY_CODEBOOK, scored.unbind(dim=-1), strict=False))
        if options.language:  # a position has heard the frames before its own
            earlier = F.pad(batch.active[..., 1].float(), (LANGUAGE_FRAMES, -1))
            just_heard = F.max_pool1d(earlier, LANGUAGE_FRAMES, stride=1)
            weights["language"] = just_heard * scored[..., 0] * (self._languages(batch) >= 0)
        return {name: weights[name] for name in self.factors}

    def forward(
        self, batch: Batch, weights: dict[str, Tensor], state: MoshiState | None = None
    ) -> tuple[dict[str, Tensor], MoshiState | None]:
        model = self.model
        before = state or model.initial_state(len(batch), remember=False)
        frames = model.frames(batch)
        contexts, delayed, after = model.advance(self._misheard(frames), before)
        logits = model.logits(contexts, delayed)
        losses = model.losses(logits, delayed)
        terms = {"text": losses[..., TEXT], "audio": losses[..., :CODEBOOKS]}
        terms |= dict(zip(BY_CODEBOOK, losses.detach().unbind(dim=-1), strict=False))
        terms["cb0_accuracy"] = logits[0].detach().max(dim=-1).indices == batch.agent[..., 0]
        if self.options.user:
            terms["user"] = token_losses(self.user_head(contexts), frames[..., USER])
        if self.options.language:
            spoken = self._languages(batch).clamp(min=0).expand(contexts.shape[:2])
            terms["language"] = token_losses(self.language_head(contexts), spoken)
        return {
            name: (terms[name] * weights[name]).sum() for name in terms
        }, after if state else None

    def _languages(self, batch: Batch) -> Tensor:
        """[batch, 1], and -1 for one that is not listed."""
        places = {language: place for place, language in enumerate(self.options.languages)}
        return batch.agent.new_tensor([[places.get(c.language, -1)] for c in batch.conversations])

    def _misheard(self, frames: Tensor) -> Tensor:
        """On little data, a model would otherwise learn each clip's exact codes by heart."""
        if not (self.training and self.options.user_noise):
            return frames
        own, user = frames[..., :USER], frames[..., USER:]
        lost = torch.rand_like(user, dtype=torch.float32) < self.options.user_noise
        return torch.cat([own, torch.randint_like(user, CODEBOOK_SIZE).where(lost, user)], dim=-1)
