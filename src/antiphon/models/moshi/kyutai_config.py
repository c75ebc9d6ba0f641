"""Kyutai's config.json, to ours and back. It needs no PyTorch."""

import math
from typing import Any

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS
from antiphon.models.config import ModelConfig, MoshiConfig, Sampling

MOSHIKO_PIECES = MoshiConfig().pieces
_AUDIO_DELAYS = [0] + [1] * (CODEBOOKS - 1)

# What makes a network Moshi. Kyutai's other models differ in some of these.
_ARCHITECTURE = {
    "n_q": 2 * CODEBOOKS,
    "dep_q": CODEBOOKS,
    "card": CODEBOOK_SIZE,
    "delays": [0, *_AUDIO_DELAYS, *_AUDIO_DELAYS],
    "causal": True,
    "layer_scale": None,
    "gating": "silu",
    "norm": "rms_norm_f32",
    "positional_embedding": "rope",
    "depformer_layer_scale": None,
    "depformer_multi_linear": True,
    "depformer_gating": "silu",
    "depformer_pos_emb": "none",
    "depformer_weights_per_step": True,
}
_SAMPLING = {
    "temp": "temperature",
    "top_k": "top_k",
    "temp_text": "text_temperature",
    "top_k_text": "text_top_k",
}


def is_kyutai(values: dict[str, Any]) -> bool:
    return "format_version" not in values and bool({"dep_q", "moshi_name"} & values.keys())


def from_kyutai(values: dict[str, Any], adapter: bool = False) -> ModelConfig:
    """Missing keys are Moshiko's. Merged checkpoints still say `lora`, so that is not trusted."""
    for key, expected in (_ARCHITECTURE | {"model_type": "moshi"}).items():
        if values.get(key, expected) != expected:
            raise ValueError(f"{key} is {values[key]}, but only Moshi is supported: {expected}")
    given = to_kyutai(MoshiConfig()) | values
    width, depth_width, pieces = given["dim"], given["depformer_dim"], given["text_card"]
    depth_units = given["depformer_dim_feedforward"] or int(given["hidden_scale"] * depth_width)
    lora = {"rank": given.get("lora_rank", 128), "scaling": given.get("lora_scaling", 2.0)}
    network = {
        "width": width,
        "blocks": given["num_layers"],
        "heads": given["num_heads"],
        "hidden": _hidden(width, int(given["hidden_scale"] * width)),
        "context": given["context"],
        "rotary_base": given["max_period"],
        "depth": {
            "width": depth_width,
            "blocks": given["depformer_num_layers"],
            "heads": given["depformer_num_heads"],
            "hidden": _hidden(depth_width, depth_units),
        },
        "pieces": pieces,
        "new_pieces": 0 if adapter else max(pieces - MOSHIKO_PIECES, 0),
        "pad": given["existing_text_padding_id"],
        "end_of_pad": given["existing_text_end_padding_id"],
        "lora": lora if adapter else None,
    }
    generation = given.get("lm_gen_config") or {}
    sampling = {
        ours: generation[theirs] for theirs, ours in _SAMPLING.items() if theirs in generation
    }
    return ModelConfig(network=MoshiConfig(**network), sampling=Sampling(**sampling))


def to_kyutai(config: MoshiConfig) -> dict[str, Any]:
    """Only what `LMModel` takes, so that every one of Kyutai's loaders accepts it."""
    units, depth = _units(config.width, config.hidden), config.depth
    scale = units / config.width
    return _ARCHITECTURE | {
        "dim": config.width,
        "num_layers": config.blocks,
        "num_heads": config.heads,
        "hidden_scale": scale
        if int(scale * config.width) == units
        else math.nextafter(scale, math.inf),
        "context": config.context,
        "max_period": config.rotary_base,
        "depformer_dim": depth.width,
        "depformer_num_layers": depth.blocks,
        "depformer_num_heads": depth.heads,
        "depformer_dim_feedforward": _units(depth.width, depth.hidden),
        "depformer_context": CODEBOOKS,
        "depformer_max_period": 10_000,
        "text_card": config.pieces,
        "existing_text_padding_id": config.pad,
        "existing_text_end_padding_id": config.end_of_pad,
    }


def _hidden(width: int, units: int) -> int:
    """Kyutai states the size of an ungated layer with about as many weights."""
    return 21 * width // 8 if units == 4 * width else 2 * units // 3


def _units(width: int, hidden: int) -> int:
    nearest = math.ceil(1.5 * hidden)
    for units in (nearest, nearest + 1):
        if _hidden(width, units) == hidden:
            return units
    raise ValueError(f"Kyutai's config cannot state a hidden size of {hidden} at width {width}")
