"""Linear probes: how well the units of past frames can be read from the ear's states."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from antiphon.conversation import Conversation
from antiphon.layers.hardware import best_device
from antiphon.models.batch import Batch
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.recall import NO_UNIT, delayed_units
from antiphon.progress import say
from antiphon.training.data import Mixture

# The control lies far enough ahead that the present sound does not give it away.
DELAYS = {f"delay {frames}": frames for frames in (0, 8, 16, 24, 32)} | {"future control": -8}
FITTED_FRAMES = 50_000
MAX_BATCHES = 200


@torch.no_grad()
def probe_ear(model: Dauys, mixture: Mixture, kinds: int) -> dict[str, float]:
    """Accuracy on the held-out rows, of probes fitted on other speakers' training rows."""
    scored = [row for rows in mixture.validation().values() for row in rows]
    speakers, fitted = {row.user.speaker for row in scored}, []
    for step in range(MAX_BATCHES):
        rows = mixture.draw(step, range(mixture.stage.batch_rows))
        fitted += [row for row, _ in rows if row.user.speaker not in speakers]
        if sum(row.frames for row in fitted) >= FITTED_FRAMES:
            break
    if not fitted:
        say("No probes: every speaker is also held out. Set `hold_out: {by: speaker}`.")
        return {}
    model.to(best_device())
    states, units = _listen(model, fitted)
    new_states, new_units = _listen(model, scored)
    accuracies = {}
    for column, name in enumerate(DELAYS):
        known, asked = units[:, column] != NO_UNIT, new_units[:, column] != NO_UNIT
        if known.any() and asked.any():
            weight, bias = fit_probe(states[known], units[known, column], kinds)
            guesses = (new_states[asked].double() @ weight + bias).argmax(dim=1)
            accuracies[name] = float((guesses == new_units[asked, column]).float().mean())
    return accuracies


def _listen(model: Dauys, rows: Sequence[Conversation]) -> tuple[Tensor, Tensor]:
    """States [frames, width] and units [frames, delays], where the user speaks."""
    states, units = [], []
    for start in range(0, len(rows), 16):
        batch = Batch(rows[start : start + 16], best_device())
        hearing, _ = model.ear(model.heard(batch), model.ear.initial_state(len(batch)))
        speaking = batch.active[..., 1]
        states.append(F.rms_norm(hearing.states, hearing.states.shape[-1:])[speaking].cpu())
        units.append(delayed_units(batch, list(DELAYS.values()))[speaking].cpu())
    return torch.cat(states), torch.cat(units)


def fit_probe(states: Tensor, labels: Tensor, kinds: int) -> tuple[Tensor, Tensor]:
    """Linear discriminant analysis: a closed form, so no optimiser setting can sway it."""
    states, counts = states.double(), labels.bincount(minlength=kinds)
    means = states.new_zeros(kinds, states.shape[1]).index_add(0, labels, states)
    means /= counts.clamp(min=1)[:, None]
    within = (states - means[labels]).T.cov()
    within += torch.eye(len(within)) * (1e-3 * within.diagonal().mean() + 1e-12)
    weight = torch.linalg.solve(within, means.T)
    return weight, counts.log() - (means.T * weight).sum(dim=0) / 2
