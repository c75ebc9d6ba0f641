"""AdamW, Muon, and their learning-rate schedules."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from antiphon.training.recipe import Stage

MOMENTUM = 0.9
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # Jordan et al., 2024
ITERATIONS = 4


class Muon(torch.optim.AdamW):
    """Orthogonal updates for a group's `matrices`, scaled to AdamW's size, and AdamW for the rest.

    PyTorch's own Muon iterates in bfloat16, which most CPUs emulate very slowly.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"] if group.get("matrices") else ():
                if weight.grad is not None:
                    state = self.state[weight]
                    if not state:  # AdamW looks for a step count in every state that it loads
                        state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                    mean = state["momentum"]
                    ahead = weight.grad.lerp(mean.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    size = 0.2 * math.sqrt(max(weight.shape))
                    weight.add_(_orthogonal(ahead), alpha=-group["lr"] * size)
                    weight.grad = None
        return super().step(closure)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz on the small Gram matrix, so that the large one is multiplied only twice."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    gram = matrix @ matrix.T
    scale = gram.norm().clamp(min=1e-30)  # at least its largest eigenvalue
    gram, product = gram / scale, None
    for left in reversed(range(ITERATIONS)):
        factor = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal().add_(a)
        product = factor if product is None else factor @ product
        gram = factor @ gram @ factor if left else gram
    assert product is not None
    return (product / scale.sqrt()) @ matrix


def make_optimiser(module: nn.Module, stage: Stage) -> torch.optim.AdamW:
    """Only matrices decay: not norms, biases, or Mamba-2's `dt_bias`, `A_log` and `D`."""
    trainable = [p for p in module.parameters() if p.requires_grad]
    linear = {layer.weight for layer in module.modules() if isinstance(layer, nn.Linear)}
    linear = linear if stage.optimiser == "muon" else set()
    decay = {"weight_decay": stage.weight_decay}
    groups: list[dict[str, Any]] = [
        {"params": [p for p in trainable if p in linear], "matrices": True, **decay},
        {"params": [p for p in trainable if p.ndim > 1 and p not in linear], **decay},
        {"params": [p for p in trainable if p.ndim <= 1], "weight_decay": 0.0},
    ]
    used = [group for group in groups if group["params"]]
    kind = Muon if linear else torch.optim.AdamW
    return kind(used, stage.learning_rate, betas=(0.9, 0.95), fused=True)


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
