"""A start for a Moshi that has never listened: hear each code as the codec's own vector for it."""

import torch
from torch import Tensor

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS
from antiphon.models.moshi.network import Moshi

SPREAD = 0.5  # of the rows: more than the agent's nine streams have together at the start


@torch.no_grad()
def hear_codebook(model: Moshi, semantic: Tensor) -> None:
    """`semantic` is Mimi's first codebook, [2048, 256], in which alike sounds lie close together.

    The user's later codebooks tell of the voice and the room, so they are not heard at all.
    """
    centred = semantic - semantic.mean(dim=0)
    directions = torch.linalg.svd(centred, full_matrices=False).Vh[: model.config.width]
    rows = centred @ directions.T
    tables = list(model.codes)[CODEBOOKS:]
    for table in tables:
        table.weight.requires_grad_(False).zero_()
    tables[0].weight[:CODEBOOK_SIZE, : len(directions)] = SPREAD * rows / rows.std()
