"""One stage's network, optimiser and carried state: a training step, and a validation."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import (
    apply_activation_checkpointing,
)
from torch.distributed.checkpoint import state_dict as sharded

from antiphon.conversation import Conversation
from antiphon.errors import TrainingError
from antiphon.files import seed_of
from antiphon.layers.hardware import fast_dtype
from antiphon.layers.state import leaves, map_state
from antiphon.models.batch import Batch
from antiphon.models.interface import Objective
from antiphon.training.data import Row
from antiphon.training.optimiser import learning_rate, make_optimiser
from antiphon.training.recipe import Recipe, Stage
from antiphon.training.world import World, without_sync

Figures = dict[str, float]


class Learner:
    def __init__(self, objective: Objective, recipe: Recipe, stage: Stage, world: World) -> None:
        self.objective, self.stage, self.world = objective, stage, world
        self.seed, self.rows = recipe.seed, world.share(stage.batch_rows)
        fresh = objective.model.initial_state(len(self.rows) if stage.stateful_until else 0)
        self.carried = map_state(lambda tensor: tensor.to(world.device), fresh)
        automatic = recipe.precision == "auto"
        self.dtype = fast_dtype(world.device) if automatic else getattr(torch, recipe.precision)
        if recipe.checkpoint_activations:
            repeated = set(objective.model.blocks())
            apply_activation_checkpointing(objective, check_fn=repeated.__contains__)
        blocks = objective.model.blocks()
        self.runner = world.spread(objective, blocks, recipe.parallel == "fsdp")
        self.optimiser = make_optimiser(objective, stage)

    def _autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.world.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def _totals(self, values: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
        """For each loss, the sum over these pieces and over all processes."""
        names = list(self.objective.factors)
        by_piece = [torch.stack([v[n].detach().sum().double() for n in names]) for v in values]
        return dict(zip(names, self.world.total(torch.stack(by_piece).sum(0)), strict=True))

    def _means(self, sums: dict[str, Tensor], counts: dict[str, Tensor]) -> Figures:
        means = {name: float(sums[name] / counts[name]) for name in sums if counts[name] > 0}
        factors = self.objective.factors
        return {"loss": sum(factors[name] * mean for name, mean in means.items()), **means}

    def _pieces(self, rows: int, count: int) -> list[slice]:
        return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]

    def train_step(self, rows: list[Row], step: int) -> Figures:
        torch.manual_seed(seed_of(self.seed, self.stage.name, step, self.world.rank) % 2**63)
        self.runner.train()
        stateful = step < self.stage.stateful_until
        if stateful:
            for tensor in leaves(self.carried):
                tensor[[not row.continues for row in rows]] = 0
        whole = Batch([row.conversation for row in rows], self.world.device)
        pieces = self._pieces(len(rows), self.stage.accumulate)
        batches = [whole[piece] for piece in pieces]
        weights = [self.objective.weights(batch) for batch in batches]
        counts = self._totals(weights)

        results = []
        for piece, batch, weight in zip(pieces, batches, weights, strict=True):
            held = _rows_of(self.carried, piece) if stateful else None
            with nullcontext() if piece is pieces[-1] else without_sync(self.runner):
                with self._autocast():
                    sums, after = self.runner(batch, weight, held)
                # Processes average their gradients, and these are already shares of the whole.
                loss: Any = sum(
                    sums[name] * (factor * self.world.size / counts[name].clamp(min=1e-9)).float()
                    for name, factor in self.objective.factors.items()
                    if factor
                )
                loss.backward()
            results.append(sums)
            if stateful:
                for old, new in zip(leaves(held), leaves(after), strict=True):
                    old.copy_(new.detach())
        figures = self._means(self._totals(results), counts)
        return figures | self._update(step)

    def _update(self, step: int) -> Figures:
        norm: Any = torch.nn.utils.clip_grad_norm_(self.objective.parameters(), self.stage.clip)
        norm = norm.full_tensor() if hasattr(norm, "full_tensor") else norm
        if not norm.isfinite():
            raise TrainingError(
                f"stage '{self.stage.name}', step {step + 1}: the gradient is not finite, so it "
                "was not applied; lower the learning rate or set precision: float32"
            )
        rate = learning_rate(self.stage, step)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.objective.after_update()
        return {"gradient_norm": float(norm), "learning_rate": rate}

    @torch.no_grad()
    def validate(self, conversations: Sequence[Conversation]) -> Figures:
        """Every process scores all rows: sharded networks must run in step."""
        self.runner.eval()
        size = max(self.stage.batch_rows // self.world.size // self.stage.accumulate, 1)
        weights, sums = [], []
        for start in range(0, len(conversations), size):
            batch = Batch(conversations[start : start + size], self.world.device)
            weights.append(self.objective.weights(batch))
            with self._autocast():
                sums.append(self.objective(batch, weights[-1])[0])
        return self._means(self._totals(sums), self._totals(weights))

    def weights(self) -> dict[str, Tensor]:
        """All of the objective's weights, on the leader's CPU. Every process must call it."""
        options = sharded.StateDictOptions(full_state_dict=True, cpu_offload=True)
        whole: dict[str, Any] = sharded.get_model_state_dict(self.objective, options=options)
        return whole

    def resume_state(self) -> dict[str, Any]:
        """What a checkpoint saves, and what loading one fills. Carried state is keyed by row, so
        any number of processes can take it up."""
        options = sharded.StateDictOptions(strict=False)
        weights, optimiser = sharded.get_state_dict(self.objective, self.optimiser, options=options)
        carried = {
            f"{row}.{index}": tensor[row - self.rows.start]
            for row in (self.rows if self.stage.stateful_until else ())
            for index, tensor in enumerate(leaves(self.carried))
        }
        return {"weights": weights, "optimiser": optimiser, "carried": carried}

    def restore(self, state: dict[str, Any]) -> None:
        sharded.set_state_dict(
            self.objective,
            self.optimiser,
            model_state_dict=state["weights"],
            optim_state_dict=state["optimiser"],
        )


def _rows_of(state: Any, rows: slice) -> Any:
    return map_state(lambda tensor: tensor[rows], state)
