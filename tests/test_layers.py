import pytest
import torch
from torch.nn import functional as F

from antiphon.layers.attention import Attention, locate
from antiphon.layers.conv import CausalConv
from antiphon.layers.depthwise import Depthwise
from antiphon.layers.mamba2 import Mamba2
from antiphon.layers.norm import RMSNorm

pytestmark = pytest.mark.parametrize("seed", range(3))


def random_pieces(x, stride=1):
    sizes = []
    while (left := x.shape[1] // stride - sum(sizes)) > 0:
        sizes.append(min(left, [1, 1, 2, 7, 40][torch.randint(5, ())]))
    return x.split([size * stride for size in sizes], dim=1)


def run_in_pieces(layer, pieces, state):
    outputs = []
    for piece in pieces:
        y, state = layer(piece, state)
        outputs.append(y)
    return torch.cat(outputs, dim=1)


def test_mamba2_matches_transformers_in_values_and_gradients(seed):
    from transformers.models.mamba2.modeling_mamba2 import Mamba2Config, Mamba2Mixer

    torch.manual_seed(seed)
    d_state = 48 if seed % 2 else 16  # which take chunks of different lengths
    ours = Mamba2(width=64, d_state=d_state)
    ours.D.data.normal_()
    config = Mamba2Config(
        hidden_size=64, num_heads=2, state_size=d_state, n_groups=1, chunk_size=24
    )
    oracle = Mamba2Mixer(config, layer_idx=0)
    oracle.load_state_dict(ours.state_dict())
    x = torch.randn(2, 75, 64)
    y, expected = ours(x, ours.initial_state(2))[0], oracle(x)
    torch.testing.assert_close(y, expected, atol=2e-5, rtol=1e-4)
    torch.testing.assert_close(
        run_in_pieces(ours, random_pieces(x), ours.initial_state(2)), y, atol=2e-5, rtol=1e-4
    )
    y.square().mean().backward()
    expected.square().mean().backward()
    for name, parameter in oracle.named_parameters():
        torch.testing.assert_close(
            ours.get_parameter(name).grad, parameter.grad, atol=1e-5, rtol=1e-3
        )


def test_causal_convolution_matches_torch(seed):
    torch.manual_seed(seed)
    stride = seed + 1
    layer, x = CausalConv(3, 5, 2 * stride, stride), torch.randn(2, 60, 3)
    kernel = layer.linear.weight.view(5, 2 * stride, 3).transpose(1, 2)
    expected = F.conv1d(F.pad(x.transpose(1, 2), (stride, 0)), kernel, layer.linear.bias, stride)
    y = run_in_pieces(layer, random_pieces(x, stride), layer.initial_state(2))
    torch.testing.assert_close(y, expected.transpose(1, 2))


@pytest.mark.parametrize("started", [0, 10**7], ids=["new call", "after days"])
def test_ring_attention_equals_a_masked_whole(seed, started):
    torch.manual_seed(seed)
    window, layer, x = 9, Attention(16, heads=2, bias=True), torch.randn(2, 90, 16)
    q, k, v = layer.project(x)
    angles = torch.arange(90)[:, None] * 10_000 ** (-torch.arange(4) / 4)

    def rotated(t):
        turned = torch.complex(t[..., :4], t[..., 4:]) * torch.polar(torch.ones(()), angles)
        return torch.cat([turned.real, turned.imag], dim=-1)

    age = torch.arange(90)[:, None] - torch.arange(90)
    mask = (age >= 0) & (age < window)
    expected = layer.merge(F.scaled_dot_product_attention(rotated(q), rotated(k), v, mask))

    def advance(piece, state):
        elapsed, cache = state
        y, cache = layer(piece, locate(elapsed, piece.shape[1], window, cache), cache)
        return y, (elapsed + piece.shape[1], cache)

    state = torch.full((2,), started), layer.initial_state(2, capacity=window + seed)
    y = run_in_pieces(advance, random_pieces(x), state)
    torch.testing.assert_close(y[:, window:], expected[:, window:], atol=2e-5, rtol=1e-4)


def assert_same_values_and_gradients(ours, theirs, inputs):
    change = torch.randn(theirs.shape[::-1]).permute(2, 1, 0)  # not contiguous
    found, expected = ([y, *torch.autograd.grad(y, inputs, change)] for y in (ours, theirs))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("eps", [None, 0.1])
@pytest.mark.parametrize("autocast", [False, True])
def test_the_norm_matches_torch_in_values_and_gradients(seed, eps, autocast):
    torch.manual_seed(seed)
    norm, x = RMSNorm(24, eps), torch.randn(5, 3, 24).transpose(0, 1)
    x[0, 0] = 0
    torch.nn.init.normal_(norm.weight)
    expected = F.rms_norm(x.requires_grad_(), [24], norm.weight, eps)
    with torch.autocast("cpu", enabled=autocast):
        assert_same_values_and_gradients(norm(x), expected, [x, norm.weight])


@pytest.mark.parametrize("time", [2, 16, 17, 50, 97])
def test_depthwise_convolution_matches_torch_in_values_and_gradients(seed, time):
    torch.manual_seed(seed)
    conv, x = torch.nn.Conv1d(6, 6, 4, groups=6), torch.randn(3, time + 3, 6, requires_grad=True)
    inputs = [x, conv.weight, conv.bias]
    assert_same_values_and_gradients(Depthwise.apply(*inputs), conv(x.mT).mT, inputs)
