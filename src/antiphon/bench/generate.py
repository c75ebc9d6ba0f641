"""Let a network speak freely over stored conversations, with no codec in the loop."""

import torch
from torch import Tensor

from antiphon.codec.constants import CODEBOOKS, SILENCE
from antiphon.models.batch import Batch
from antiphon.models.config import Sampling
from antiphon.models.interface import Draw, DuplexModel, Heard

GREEDY = Sampling(temperature=0, text_temperature=0)


def generate(
    model: DuplexModel, batch: Batch, sampling: Sampling, seed: int = 0, frames: int | None = None
) -> Tensor:
    """The agent's tokens [batch, frames, streams], on the timeline of a live call."""
    shape = len(batch), frames or batch.user.shape[1], model.config.streams
    return _run(model, model.heard(batch), batch.user.new_full(shape, -1), sampling, seed)


def complete(model: DuplexModel, batch: Batch, codes: Tensor) -> Tensor:
    """The likeliest tokens wherever `codes` [batch, frames, 8] is -1, and the likeliest text.

    Both are in the time of `score`. Moshi needs one step to begin, and plays a frame late.
    """
    texts = model.config.streams - CODEBOOKS
    heard = Heard(*(torch.cat([x[:, :texts], x], dim=1) for x in model.heard(batch)))
    forced = torch.nn.functional.pad(codes, (0, texts, 2 * texts, 0), value=-1)
    return _run(model, heard, forced, GREEDY, 0)[:, 2 * texts :]


@torch.no_grad()
def _run(model: DuplexModel, heard: Heard, forced: Tensor, sampling: Sampling, seed: int) -> Tensor:
    """Tokens in the shape of `forced`, which is -1 where the model chooses."""
    state, shape, device = model.initial_state(len(forced)), forced[:, 0].shape, forced.device
    temperature, top_k = (
        torch.as_tensor(values, device=device).expand(shape)
        for values in sampling.by_stream(shape[1])
    )
    random, tokens = torch.Generator().manual_seed(seed), [torch.zeros_like(forced[:, 0])]
    tokens[0][:, :CODEBOOKS] = torch.tensor(SILENCE)
    for frame in range(forced.shape[1] - 1):
        noise = torch.rand(shape, generator=random).to(device)
        draw = Draw(noise, temperature, top_k, forced[:, frame + 1])
        chosen, state = model.step(Heard(*(x[:, frame : frame + 1] for x in heard)), draw, state)
        tokens.append(chosen)
    return torch.stack(tokens, dim=1)
