"""Dauys's training losses, and the listening options that add to them."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOKS
from antiphon.models.batch import Batch
from antiphon.models.dauys.ear import Hearing
from antiphon.models.dauys.intent import Intent
from antiphon.models.dauys.network import ACTIVITY_TIMES, Dauys, DauysState
from antiphon.models.dauys.recall import NO_UNIT, NextFrame, PastUnits, delayed_units
from antiphon.models.dauys.understanding import HEADS, Labels, Understanding
from antiphon.models.interface import Heard, Objective, token_losses
from antiphon.schema import Schema

DEPTH_BOOKS = [f"cb{book}" for book in range(1, CODEBOOKS)]


class DauysLosses(Schema):
    """Each loss's factor. The listening options, from `question` on, are off by default."""

    cb0: float = Field(1.0, ge=0)
    depth: float = Field(1.0, ge=0)
    activity: float = Field(0.1, ge=0)
    listening: float = Field(0.1, ge=0)  # the partner's next CB0 and activity
    intent: float = Field(0.0, ge=0)
    next_frame: float = Field(0.0, ge=0)  # stage 0
    units: float = Field(0.0, ge=0)  # stage 0
    question: float = Field(0.0, ge=0)  # the ear names the question that has just ended
    slots: float = Field(0.0, ge=0)  # it holds that question's slot values until they are used
    words: float = Field(0.0, ge=0)  # it names each of the user's words as the word ends
    opening_weight: float = Field(1.0, gt=0)  # of the first frames of each turn
    opening_frames: int = Field(4, ge=1)
    # Of its silence. Far below `opening_weight`, it learns to answer whenever it is in doubt.
    waiting_weight: float = Field(1.0, gt=0)
    depth_share: float = Field(1.0, gt=0, le=1)  # of speech frames that train the depth decoder
    silent_depth_share: float = Field(1.0, gt=0, le=1)
    next_frame_share: float = Field(1.0, gt=0, le=1)
    dropout: float = Field(0.0, ge=0, lt=1)
    feature_noise: float = Field(0.0, ge=0)  # added to ear features, whose spread is about 0.8
    feature_blur: float = Field(0.0, ge=0)  # of other frames' features, added to each
    feature_gaps: float = Field(0.0, ge=0, lt=1)  # share of frames whose ear features are erased
    swap_states: bool = False  # so that a reply follows the ear's slots alone

    @property
    def ear_only(self) -> bool:
        return not (self.cb0 or self.depth or self.activity or self.listening or self.intent)

    @property
    def understands(self) -> bool:
        return bool(self.question or self.slots or self.words)


class DauysObjective(Objective):
    model: Dauys

    def __init__(self, model: Dauys, options: DauysLosses, labels: Labels) -> None:
        super().__init__()
        self.model, self.options = model, options
        names = ["cb0", "depth", "activity", "listening", "intent"]
        names += ["next_frame", "units", *HEADS]
        self.factors = {name: getattr(options, name) for name in names if getattr(options, name)}
        self.factors |= {f"{name}_accuracy": 0 for name in ("cb0", *HEADS) if name in self.factors}
        self.factors |= dict.fromkeys(DEPTH_BOOKS if options.depth else (), 0)

        # Resuming needs optimiser state for every trainable weight, so unused ones are frozen.
        used = {
            "ear.namer.": options.question,
            "ear.slots.": options.slots,
            "ear.": options.ear_only or model.config.ear.trainable,
            "cb0_head.": options.cb0,
            "depth.": options.depth,
            "activity_head.": options.activity,
            "to_partner.": options.listening,
            "partner_": options.listening,
        }
        for name, parameter in model.named_parameters():
            part = next((part for part in used if name.startswith(part)), None)
            trains = used[part] if part else not options.ear_only
            parameter.requires_grad_(bool(trains) or name == "ear.role")

        width = model.config.ear.width
        self.intent = Intent(model) if options.intent else None
        if options.next_frame:
            self.next_frame = NextFrame(width)
        if options.units:
            self.past_units = PastUnits(width, labels.units)
        self.understanding = Understanding(model.config.ear, labels, self.factors)

    def weights(self, batch: Batch) -> dict[str, Tensor]:
        options, scored, speaking = self.options, batch.scored.float(), batch.active[..., 0]
        emphasis = torch.where(batch.openings(options.opening_frames), options.opening_weight, 1.0)
        waiting = ~(speaking | speaking.roll(1, 1))  # a take ends a frame after its last word
        share = torch.where(waiting, options.silent_depth_share, options.depth_share)
        weights = {
            "cb0": scored * torch.where(waiting, options.waiting_weight, emphasis),
            "cb0_accuracy": scored * speaking,
            "depth": scored * (torch.rand_like(share) < (share * emphasis if self.training else 1)),
            "activity": _ahead(scored, ACTIVITY_TIMES),
            "listening": _ahead(batch.user_scored.float(), 2)[..., 1],
        }
        weights |= dict.fromkeys(DEPTH_BOOKS, weights["depth"])
        if options.next_frame:
            drawn = torch.rand_like(share) < (options.next_frame_share if self.training else 1)
            weights["next_frame"] = weights["listening"] * drawn
        if options.intent:
            weights["intent"] = Intent.weights(batch)
        if options.units:
            weights["units"] = (delayed_units(batch) != NO_UNIT).float()
        weights |= self.understanding.weights(batch)
        return {name: weights[name] for name in self.factors}

    def forward(
        self, batch: Batch, weights: dict[str, Tensor], state: DauysState | None = None
    ) -> tuple[dict[str, Tensor], DauysState | None]:
        model, dropout = self.model, self.options.dropout if self.training else 0.0
        before = state or model.initial_state(len(batch), remember=False)
        heard = self._disturbed(model.heard(batch)) if self.training else model.heard(batch)
        sums: dict[str, Tensor] = {}
        hearing, ear_state = model.ear(heard, before.ear, dropout)
        after = before._replace(ear=ear_state)
        if not self.options.ear_only:
            swaps = self.training and self.options.swap_states
            read = swap_states(hearing, batch.active) if swaps else hearing
            outputs, after = model.respond(batch.agent, read, after, dropout)
            contexts = torch.cat([before.context, outputs[:, :-1]], dim=1)
            sums = self._speaking(batch, weights, contexts)
            sums |= self._anticipating(batch, weights, outputs, hearing)
        return sums | self._understanding(batch, weights, hearing), after if state else None

    def after_update(self) -> None:
        if self.intent:
            self.intent.follow(self.model.ear)

    def _disturbed(self, heard: Heard) -> Heard:
        """Noise on each frame, and a shift of each row as another voice would give."""
        noise, blur, features = (
            self.options.feature_noise,
            self.options.feature_blur,
            heard.features,
        )
        if not (noise or blur or self.options.feature_gaps) or not features.numel():
            return heard
        # A network averages white noise away. Voices differ along the directions that speech has.
        frames = features.flatten(0, 1)
        others = frames[torch.randperm(len(frames))].view_as(features) - frames.mean(dim=0)
        blurring = 2 * blur * torch.rand_like(features[:, :1, :1])
        features = features + blurring * (others + 0.5 * others[:, :1])
        features = features * (torch.rand_like(features[..., :1]) >= self.options.feature_gaps)
        strength = 2 * noise * torch.rand_like(features[:, :1, :1])
        shift = torch.randn_like(features) + 0.5 * torch.randn_like(features[:, :1])
        return heard._replace(features=features + strength * shift)

    def _speaking(
        self, batch: Batch, weights: dict[str, Tensor], contexts: Tensor
    ) -> dict[str, Tensor]:
        sums: dict[str, Tensor] = {}
        if "cb0" in weights:
            sums |= _classified("cb0", self.model.cb0_head(contexts), batch.agent[..., 0], weights)
        if "depth" in weights:
            chosen = weights["depth"] > 0
            losses = self.model.depth_losses(contexts[chosen], batch.agent[chosen])
            sums["depth"] = losses.mean(dim=1).sum()
            sums |= dict(zip(DEPTH_BOOKS, losses.detach().sum(dim=0), strict=True))
        if self.intent:
            sums["intent"] = self.intent(contexts, batch, weights["intent"])
        return sums

    def _anticipating(
        self, batch: Batch, weights: dict[str, Tensor], outputs: Tensor, hearing: Hearing
    ) -> dict[str, Tensor]:
        model, sums = self.model, {}
        if "activity" in weights:
            logits = model.activity_head(outputs).unflatten(-1, (2, ACTIVITY_TIMES)).float()
            targets = _ahead(batch.active.float(), ACTIVITY_TIMES)
            losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
            sums["activity"] = (losses.mean(dim=2) * weights["activity"]).sum()
        if "listening" in weights:
            partner = model.to_partner(outputs) + F.rms_norm(
                hearing.states, hearing.states.shape[-1:]
            )
            losses = token_losses(model.partner_cb0_head(partner), batch.user[..., 0].roll(-1, 1))
            will_speak = batch.active[..., 1].roll(-1, 1).long()
            losses = losses + token_losses(model.partner_activity_head(outputs), will_speak)
            sums["listening"] = (losses * weights["listening"]).sum()
        return sums

    def _understanding(
        self, batch: Batch, weights: dict[str, Tensor], hearing: Hearing
    ) -> dict[str, Tensor]:
        sums = {}
        if "next_frame" in weights:
            sums["next_frame"] = self.next_frame(hearing.states, batch, weights["next_frame"])
        if "units" in weights:
            sums["units"] = self.past_units(hearing.states, batch, weights["units"])
        return sums | self.understanding(batch, hearing)


def swap_states(hearing: Hearing, active: Tensor) -> Hearing:
    """While only the agent speaks, the ear's states are those of another reply.

    So the tower learns to take the words of its reply from the slots.
    """
    alone = active[..., 0] & ~active[..., 1]
    own = hearing.states[alone].detach()
    return hearing._replace(states=hearing.states.index_put((alone,), own.roll(len(own) // 2, 0)))


def _ahead(values: Tensor, times: int) -> Tensor:
    """[batch, frames, ...] -> [batch, frames, ..., times]: now and later, zero past the end."""
    padded = torch.cat([values, values.new_zeros(len(values), times - 1, *values.shape[2:])], 1)
    return padded.unfold(1, times, 1)


def _classified(
    name: str, logits: Tensor, targets: Tensor, weights: dict[str, Tensor]
) -> dict[str, Tensor]:
    counted = weights[f"{name}_accuracy"] > 0
    return {
        name: (token_losses(logits, targets) * weights[name]).sum(),
        f"{name}_accuracy": (logits[counted].argmax(dim=-1) == targets[counted]).sum(),
    }
