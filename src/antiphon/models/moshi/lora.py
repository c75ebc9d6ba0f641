"""Low-rank adapters on every linear layer, and trainable rows for new text pieces.

Each adds to a frozen weight and starts at zero, so weight decay pulls towards the base model.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.models.config import LoraConfig, MoshiConfig

ADAPTER_PARTS = "lora_A.weight", "lora_B.weight", "new_rows"  # how their names end


class AdaptedLinear(nn.Module):
    """Its last `new_rows` outputs also learn at full rank."""

    def __init__(self, base: nn.Linear, lora: LoraConfig, new_rows: int = 0) -> None:
        super().__init__()
        self.weight, self.scaling = base.weight, lora.scaling
        self.lora_A = nn.Linear(base.in_features, lora.rank, bias=False)
        self.lora_B = nn.Linear(lora.rank, base.out_features, bias=False)
        nn.init.zeros_(self.lora_B.weight)
        self.new_rows = nn.Parameter(torch.zeros(new_rows, base.in_features)) if new_rows else None

    def forward(self, x: Tensor) -> Tensor:
        y = F.linear(x, self.weight) + self.lora_B(self.lora_A(x) * self.scaling)
        if self.new_rows is None:
            return y
        return y + F.pad(F.linear(x, self.new_rows), (len(self.weight) - len(self.new_rows), 0))

    def merged(self) -> nn.Module:
        change = self.scaling * self.lora_B.weight.float() @ self.lora_A.weight.float()
        if self.new_rows is not None:
            change[-len(self.new_rows) :] += self.new_rows
        plain = nn.Linear(self.weight.shape[1], len(self.weight), bias=False, device="meta")
        plain.weight = nn.Parameter(self.weight.add_(change))
        return plain


class AdaptedEmbedding(nn.Module):
    """The new rows lie just before the last one, which is the start token's."""

    def __init__(self, base: nn.Embedding, new_rows: int) -> None:
        super().__init__()
        self.weight, self.first = base.weight, base.num_embeddings - 1 - new_rows
        self.new_rows = nn.Parameter(torch.zeros(new_rows, base.embedding_dim))

    def forward(self, tokens: Tensor) -> Tensor:
        wanted = tokens - self.first
        row = wanted.clamp(0, len(self.new_rows) - 1)
        change = F.embedding(row, self.new_rows) * (row == wanted)[..., None]
        return F.embedding(tokens, self.weight) + change

    def merged(self) -> nn.Module:
        self.weight[self.first : -1] += self.new_rows
        return nn.Embedding.from_pretrained(self.weight, freeze=False)


def add_adapters(network: nn.Module, config: MoshiConfig) -> None:
    """Freeze the network, and give it adapters that change nothing yet."""
    assert config.lora is not None
    network.requires_grad_(False)
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            new_rows = config.new_pieces if name == "text_head" else 0
            network.set_submodule(name, AdaptedLinear(layer, config.lora, new_rows))
        elif name in ("text", "depth.text") and config.new_pieces:
            assert isinstance(layer, nn.Embedding)
            network.set_submodule(name, AdaptedEmbedding(layer, config.new_pieces))


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Fold them into the weights, in place."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, AdaptedLinear | AdaptedEmbedding):
            network.set_submodule(name, layer.merged())
    network.requires_grad_(True)
