"""AdamW and its learning-rate schedules."""

import math

import torch
from torch import nn

from antiphon.training.recipe import Stage


def make_optimiser(module: nn.Module, stage: Stage) -> torch.optim.AdamW:
    """Only matrices decay: not norms, biases, or Mamba-2's `dt_bias`, `A_log` and `D`."""
    trainable = [p for p in module.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in trainable if p.ndim > 1], "weight_decay": stage.weight_decay},
        {"params": [p for p in trainable if p.ndim <= 1], "weight_decay": 0.0},
    ]
    used = [group for group in groups if group["params"]]
    return torch.optim.AdamW(used, stage.learning_rate, betas=(0.9, 0.95), fused=True)


def learning_rate(stage: Stage, step: int) -> float:
    """For the update that follows `step` finished ones."""
    peak, warmup = stage.learning_rate, stage.warmup * stage.steps
    if stage.schedule == "one-cycle":  # as torch's OneCycleLR, with its default factors
        top = warmup - 1
        if step < top:
            return _ease(peak / 25, peak, step / top)
        return _ease(peak, peak / 25e4, (step - top) / max(stage.steps - 1 - top, 1e-9))
    if step + 1 < warmup:
        return peak * (step + 1) / warmup
    return _ease(peak, peak / 100, max(step - warmup, 0) / (stage.steps - warmup))


def _ease(start: float, end: float, done: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * done)) / 2
