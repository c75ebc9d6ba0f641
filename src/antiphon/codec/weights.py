"""Read Mimi's weights in either published layout, Kyutai's or that of transformers."""

import hashlib
import re
from pathlib import Path

import torch
from torch import Tensor

from antiphon.codec.constants import CODEBOOKS
from antiphon.codec.network import Decoder, Encoder, Half, Residual
from antiphon.errors import ModelError, first_line
from antiphon.layers.attention import pairs_to_halves
from antiphon.layers.conv import CausalUpsample
from antiphon.layers.storage import read_tensors

Weights = dict[str, Tensor]

_KYUTAI_TO_TRANSFORMERS = {
    r"^(encoder|decoder)\.model\.": r"\1.layers.",
    r"(\.conv|\.convtr)+\.": ".conv.",
    r"\.transformer\.": ".",
    r"\.in_projs\.0\.weight|\.in_proj\.weight": ".in_proj_weight",
    r"\.out_proj(s\.0)?\.": ".o_proj.",
    r"\.linear(\d)\.": r".mlp.fc\1.",
    r"\.norm1\.": ".input_layernorm.",
    r"\.norm2\.": ".post_attention_layernorm.",
    r"\.layer_scale_1\.": ".self_attn_layer_scale.",
    r"\.layer_scale_2\.": ".mlp_layer_scale.",
    r"\.rvq_first(\.vq)?\.": ".semantic_residual_vector_quantizer.",
    r"\.rvq_rest(\.vq)?\.": ".acoustic_residual_vector_quantizer.",
    r"\._codebook\.embedding_sum": ".codebook.embed_sum",
    r"\._codebook\.": ".codebook.",
}
_SEMANTIC = "quantizer.semantic_residual_vector_quantizer"
_ACOUSTIC = "quantizer.acoustic_residual_vector_quantizer"


def load_network[Network: (Encoder, Decoder)](kind: type[Network], path: Path) -> Network:
    with torch.device("meta"):
        network = kind()
    published = {name: tensor.float() for name, tensor in read_tensors(path).items()}
    try:
        if any(name.startswith("encoder.model.") for name in published):
            published = _from_kyutai(published)
        ours = _convert(network, published)
        network.load_state_dict({k: v.contiguous() for k, v in ours.items()}, assign=True)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{path}: these are not Mimi's weights: {first_line(error)}") from error
    return network.eval().requires_grad_(False)


def codec_fingerprint(path: Path) -> str:
    """Names the function from sound to codes, so it is the same for both layouts."""
    hasher = hashlib.sha256()
    for name, tensor in sorted(load_network(Encoder, path).state_dict().items()):
        if tensor.ndim == 2 and "closeness" not in name:  # its sums vary by processor
            hasher.update(tensor.numpy().tobytes())
    return f"mimi-{hasher.hexdigest()[:16]}"


def _from_kyutai(weights: Weights) -> Weights:
    renamed = {}
    for name, tensor in weights.items():
        for pattern, replacement in _KYUTAI_TO_TRANSFORMERS.items():
            name = re.sub(pattern, replacement, name)
        if name.endswith("in_proj_weight"):
            q, k, v = tensor.chunk(3)
            prefix = name.removesuffix("in_proj_weight")
            renamed[f"{prefix}q_proj.weight"] = pairs_to_halves(q, 64)
            renamed[f"{prefix}k_proj.weight"] = pairs_to_halves(k, 64)
            renamed[f"{prefix}v_proj.weight"] = v
        else:
            renamed[name] = tensor
    return renamed


def _convert(network: Half, published: Weights) -> Weights:
    side = "encoder" if isinstance(network, Encoder) else "decoder"
    ours = _convolutions(network, published, side) | _blocks(network, published, side)
    books = [f"{_SEMANTIC}.layers.0"] + [f"{_ACOUSTIC}.layers.{i}" for i in range(CODEBOOKS - 1)]
    sums = torch.stack([published[f"{book}.codebook.embed_sum"] for book in books])
    usage = torch.stack([published[f"{book}.codebook.cluster_usage"] for book in books])
    ours["codebooks"] = sums / usage.clamp(min=1e-5)[..., None]

    def projections(name: str) -> list[Tensor]:
        return [published[f"{part}.{name}.weight"][..., 0] for part in (_SEMANTIC, _ACOUSTIC)]

    if side == "encoder":
        for book, entries in enumerate(ours["codebooks"]):
            ours[f"closeness.{book}.weight"] = entries
            ours[f"closeness.{book}.bias"] = -entries.square().sum(dim=-1) / 2
        ours["downsample.linear.weight"] = _time_major(published["downsample.conv.weight"])
        ours["project.weight"] = torch.cat(projections("input_proj"), dim=0)
    else:
        ours["upsample"] = published["upsample.conv.weight"][:, 0].T
        ours["project.weight"] = torch.cat(projections("output_proj"), dim=1)
    return ours


def _time_major(kernel: Tensor) -> Tensor:
    """[outputs, inputs, time] -> [outputs, time * inputs]"""
    return kernel.transpose(1, 2).flatten(1)


def _convolutions(network: Half, published: Weights, side: str) -> Weights:
    ours = {}
    place = -1  # the published numbering also counts the ELU before each later convolution
    for index, layer in enumerate(network.seanet.layers):
        place += 1 if index == 0 or isinstance(layer, Residual) else 2
        parts = {"linear": "conv"}
        if isinstance(layer, Residual):
            parts = {"narrow.linear": "block.1.conv", "widen": "block.3.conv"}
        for target, source in parts.items():
            kernel = published[f"{side}.layers.{place}.{source}.weight"]
            bias = published[f"{side}.layers.{place}.{source}.bias"]
            if isinstance(layer, CausalUpsample):
                # [inputs, outputs, 2 * factor]: the second half is the previous input's share.
                taps = kernel.unflatten(2, (2, -1)).flip(2)
                kernel, bias = taps.permute(3, 1, 0, 2).flatten(0, 1), bias.repeat(taps.shape[3])
            ours[f"seanet.layers.{index}.{target}.weight"] = _time_major(kernel)
            ours[f"seanet.layers.{index}.{target}.bias"] = bias
    return ours


def _blocks(network: Half, published: Weights, side: str) -> Weights:
    ours: Weights = {}
    for index in range(len(network.blocks)):
        prefix = f"{side}_transformer.layers.{index}."
        old = {k.removeprefix(prefix): v for k, v in published.items() if k.startswith(prefix)}
        new = {
            "attention.in_proj.weight": torch.cat(
                [old[f"self_attn.{p}_proj.weight"] for p in "qkv"]
            ),
            "attention.out_proj.weight": old["self_attn.o_proj.weight"]
            * old["self_attn_layer_scale.scale"][:, None],
            "linear1.weight": old["mlp.fc1.weight"],
            "linear2.weight": old["mlp.fc2.weight"] * old["mlp_layer_scale.scale"][:, None],
        }
        for part in ("weight", "bias"):
            new[f"norm1.{part}"] = old[f"input_layernorm.{part}"]
            new[f"norm2.{part}"] = old[f"post_attention_layernorm.{part}"]
        ours |= {f"blocks.{index}.{name}": tensor for name, tensor in new.items()}
    return ours
