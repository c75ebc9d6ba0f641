import pytest
import torch

from antiphon.training.optimiser import make_optimiser
from antiphon.training.recipe import Stage

STAGE = Stage(name="a", steps=1, frames=1, rows=1, learning_rate=0.01, optimiser="muon")


@pytest.mark.parametrize("shape", [(24, 80), (80, 24)])
def test_a_matrix_moves_along_its_gradients_polar_factor_and_a_bias_as_in_adamw(shape):
    torch.manual_seed(0)
    layer = torch.nn.Linear(*shape)
    before = [parameter.detach().clone() for parameter in layer.parameters()]
    gradient = torch.randn_like(layer.weight) * torch.logspace(0, -0.7, shape[1])[:, None]
    layer.weight.grad, layer.bias.grad = gradient.clone(), torch.ones_like(layer.bias)
    make_optimiser(layer, STAGE.model_copy(update={"weight_decay": 0})).step()

    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    moved = left.T @ (before[0] - layer.weight) @ right.T / (0.01 * 0.2 * 80**0.5)
    assert moved.diagonal().min() > 0.6 and moved.diagonal().max() < 1.25
    assert (moved - moved.diagonal().diag()).abs().max() < 1e-3
    torch.testing.assert_close(before[1] - layer.bias, torch.full_like(layer.bias, 0.01))
