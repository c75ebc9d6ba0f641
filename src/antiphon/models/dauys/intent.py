"""The intent head, which foresees the next second of speech as an EMA copy of the ear hears it."""

import copy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import FEATURES
from antiphon.layers.storage import read_tensors
from antiphon.models.batch import Batch
from antiphon.models.dauys.ear import Ear
from antiphon.models.dauys.network import Dauys
from antiphon.models.interface import Heard, token_losses

SEGMENT = 12  # frames in a continuation
HIDDEN = 1024
TEMPERATURE = 0.1
EMA_DECAY = 0.996


class Intent(nn.Module):
    def __init__(self, model: Dauys) -> None:
        super().__init__()
        tower, ear = model.config.tower.width, model.config.ear.width
        self.head = nn.Sequential(nn.Linear(tower, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, ear))
        self.ear = copy.deepcopy(model.ear).requires_grad_(False)

    @classmethod
    def load(cls, model: Dauys, heads: Path) -> Intent | None:
        """From the file of training heads beside a model, if it was trained with this one."""
        stored = read_tensors(heads) if heads.exists() else {}
        own = {k.removeprefix("intent."): v for k, v in stored.items() if k.startswith("intent.")}
        if not own:
            return None
        intent = cls(model)
        intent.load_state_dict(own)
        return intent.eval()

    def scores(self, outputs: Tensor, candidates: Tensor, valid: Tensor) -> Tensor:
        """How well each continuation suits each of the tower's outputs.

        [batch, outputs, width], codes [batch, choices, frames, 8], [batch, choices]
        -> [batch, outputs, choices]
        """
        # Each is heard afresh, or the ear's memory of the context would give it away.
        codes = candidates.flatten(0, 1)
        heard = Heard(codes, outputs.new_zeros(len(codes), 0, FEATURES))
        hearing, _ = self.ear(heard, self.ear.initial_state(len(codes)))
        summaries = hearing.states.float().mean(dim=1).unflatten(0, valid.shape)
        # What all the choices share, such as the voice, says nothing about which comes next.
        shares = valid / valid.sum(dim=1, keepdim=True).clamp(min=1)
        summaries = summaries - (summaries * shares[..., None]).sum(dim=1, keepdim=True)
        foreseen = F.normalize(self.head(outputs).float(), dim=-1)
        similarity = foreseen @ F.normalize(summaries, dim=-1).transpose(1, 2)
        return similarity.float().masked_fill(~valid[:, None], -1e3) / TEMPERATURE

    @staticmethod
    def weights(batch: Batch) -> Tensor:
        """[batch, segments]: those that are mostly speech, in rows that have a choice of them."""
        speech = _segments(batch.active[..., 0] & batch.scored).sum(dim=2) > SEGMENT // 2
        return (speech & (speech.sum(dim=1, keepdim=True) > 1)).float()

    def forward(self, contexts: Tensor, batch: Batch, weights: Tensor) -> Tensor:
        """Tell each segment from the others of its own row, so that rows stay independent."""
        scores = self.scores(contexts[:, ::SEGMENT], _segments(batch.agent), weights > 0)
        own = torch.arange(scores.shape[1], device=scores.device).expand_as(weights)
        return (token_losses(scores, own) * weights).sum()

    @torch.no_grad()
    def follow(self, ear: Ear) -> None:
        for average, current in zip(self.ear.parameters(), ear.parameters(), strict=True):
            if current.requires_grad:
                average.lerp_(current, 1 - EMA_DECAY)


def _segments(values: Tensor) -> Tensor:
    """[batch, frames, ...] -> [batch, segments, SEGMENT, ...]"""
    padding = (0, 0) * (values.ndim - 2) + (0, -values.shape[1] % SEGMENT)
    return F.pad(values, padding).unflatten(1, (-1, SEGMENT))
