"""Kyutai's weight names and row orders, to ours and back."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from antiphon.codec.constants import CODEBOOKS
from antiphon.layers.attention import pairs_to_halves
from antiphon.models.config import MoshiConfig
from antiphon.models.stored import Stored

# How each name begins: Kyutai's, then ours.
_NAMES = [
    ("text_emb.", "text."),
    ("emb.{}.", "codes.{}."),
    ("transformer.layers.{}.self_attn.in_projs.0.", "temporal.{}.attention.in_proj."),
    ("transformer.layers.{}.self_attn.out_projs.0.", "temporal.{}.attention.out_proj."),
    ("transformer.layers.{}.gating.", "temporal.{}.mlp."),
    ("transformer.layers.{}.norm1.alpha", "temporal.{}.norms.0.weight"),
    ("transformer.layers.{}.norm2.alpha", "temporal.{}.norms.1.weight"),
    ("out_norm.alpha", "norm.weight"),
    ("text_linear.", "text_head."),
    ("depformer_in.{}.", "depth.inputs.{}."),
    ("depformer_text_emb.", "depth.text."),
    ("depformer_emb.{}.", "depth.codes.{}."),
    ("depformer.layers.{}.self_attn.in_projs.{}.", "depth.blocks.{}.attention.{}.in_proj."),
    ("depformer.layers.{}.self_attn.out_projs.{}.", "depth.blocks.{}.attention.{}.out_proj."),
    ("depformer.layers.{}.gating.{}.", "depth.blocks.{}.mlp.{}."),
    ("depformer.layers.{}.norm1.alpha", "depth.blocks.{}.norms.0.weight"),
    ("depformer.layers.{}.norm2.alpha", "depth.blocks.{}.norms.1.weight"),
    ("linears.{}.", "depth.heads.{}."),
]
_STACKED = re.compile(r"(.*\.self_attn\.(?:in|out)_proj)[._](weight|lora_[AB]\.weight)")
_ROTATED = re.compile(r"temporal\.\d+\.attention\.in_proj\.(weight|lora_B\.weight)")


def from_kyutai(stored: dict[str, Stored], config: MoshiConfig) -> dict[str, Stored]:
    """Nothing is read yet: each tensor is converted as it is loaded."""
    converted = {}
    for theirs, item in _unstacked(stored):
        ours = _renamed(theirs.replace(".frozen_W.", "."), _NAMES)
        if theirs.endswith(".alpha"):
            item = item.changed(torch.flatten, item.shape[2:])
        elif _ROTATED.fullmatch(ours):
            item = item.changed(partial(_reordered, pairs_to_halves, config), item.shape)
        converted[ours] = item
    return converted


def to_kyutai(tensors: dict[str, Tensor], config: MoshiConfig) -> dict[str, Tensor]:
    """The tensors are changed in place, so that there is never a second copy of them."""
    converted = {}
    for ours, tensor in tensors.items():
        theirs = _renamed(ours, [pair[::-1] for pair in _NAMES])
        if _ROTATED.fullmatch(ours):
            _reordered(_halves_to_pairs, config, tensor)
        converted[theirs] = tensor[None, None] if theirs.endswith(".alpha") else tensor
    return converted


def _unstacked(stored: dict[str, Stored]) -> Iterator[tuple[str, Stored]]:
    """Older files hold the attention weights of all of a layer's steps in one tensor."""
    for name, item in stored.items():
        if not (match := _STACKED.fullmatch(name)) or not item.shape:
            yield name, item
            continue
        steps = CODEBOOKS if name.startswith("depformer.") else 1
        rows = item.shape[0] // steps
        for step in range(steps):
            part = partial(torch.narrow_copy, dim=0, start=step * rows, length=rows)
            yield f"{match[1]}s.{step}.{match[2]}", item.changed(part, [rows, *item.shape[1:]])


def _renamed(name: str, pairs: list[tuple[str, str]]) -> str:
    for old, new in pairs:
        if match := re.match(re.escape(old).replace(r"\{\}", r"(\d+)"), name):
            return new.format(*match.groups()) + name[match.end() :]
    return name


def _reordered(order: Callable[[Tensor, int], Tensor], config: MoshiConfig, rows: Tensor) -> Tensor:
    """Queries and keys are rotated. The values, which come last, are not."""
    rotated = rows[: 2 * config.width]
    rotated.copy_(order(rotated.clone(), config.width // config.heads))
    return rows


def _halves_to_pairs(rows: Tensor, head_width: int) -> Tensor:
    return rows.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).flatten(0, 2)
