"""Let a network speak freely over stored conversations, with no codec in the loop."""

import torch
from torch import Tensor

from antiphon.codec.constants import CODEBOOKS, SILENCE
from antiphon.models.batch import Batch
from antiphon.models.config import Sampling
from antiphon.models.interface import Draw, DuplexModel, Heard


@torch.no_grad()
def generate(
    model: DuplexModel, batch: Batch, sampling: Sampling, seed: int = 0, frames: int | None = None
) -> Tensor:
    """The agent's tokens [batch, frames, streams], on the timeline of a live call."""
    heard, state = model.heard(batch), model.initial_state(len(batch))
    shape, device = (len(batch), model.config.streams), batch.user.device
    temperature, top_k = (
        torch.as_tensor(values, device=device).expand(shape)
        for values in sampling.by_stream(shape[1])
    )
    free, random = torch.full(shape, -1, device=device), torch.Generator().manual_seed(seed)
    tokens = [torch.zeros_like(free)]
    tokens[0][:, :CODEBOOKS] = torch.tensor(SILENCE)
    for frame in range((frames or batch.user.shape[1]) - 1):
        draw = Draw(torch.rand(shape, generator=random).to(device), temperature, top_k, free)
        chosen, state = model.step(Heard(*(x[:, frame : frame + 1] for x in heard)), draw, state)
        tokens.append(chosen)
    return torch.stack(tokens, dim=1)
