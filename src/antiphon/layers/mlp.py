"""The gated feed-forward layer."""

from torch import Tensor, nn
from torch.nn import functional as F


class GatedMLP(nn.Module):
    """SwiGLU. The first half of `linear_in` is the gate."""

    def __init__(self, width: int, hidden: int, bias: bool) -> None:
        super().__init__()
        self.hidden = hidden
        self.linear_in = nn.Linear(width, 2 * hidden, bias)
        self.linear_out = nn.Linear(hidden, width, bias)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.linear_in(x).split(self.hidden, dim=-1)
        return self.linear_out(F.silu(gate) * value)
