"""Mimi's weights from `transformers`' layout to Kyutai's, for `moshi` and `rustymimi`."""

import re

import torch
from safetensors.torch import load_file, save_file

TO_KYUTAI = [
    (r"^(encoder|decoder)\.layers\.", r"\1.model."),
    (r"^decoder\.model\.(2|5|8|11)\.conv\.", r"decoder.model.\1.convtr.convtr."),
    (r"^((en|de)coder\.model\..*)\.conv\.", r"\1.conv.conv."),
    (r"^downsample\.conv", "downsample.conv.conv.conv"),
    (r"^upsample\.conv", "upsample.convtr.convtr.convtr"),
    (r"_transformer\.layers", "_transformer.transformer.layers"),
    ("o_proj", "out_proj"),
    (r"mlp\.fc", "linear"),
    ("input_layernorm", "norm1"),
    ("post_attention_layernorm", "norm2"),
    ("self_attn_layer_scale", "layer_scale_1"),
    ("mlp_layer_scale", "layer_scale_2"),
    ("semantic_residual_vector_quantizer", "rvq_first"),
    ("acoustic_residual_vector_quantizer", "rvq_rest"),
    (r"layers\.(\d+)\.codebook", r"vq.layers.\1._codebook"),
    ("embed_sum", "embedding_sum"),
    (r"\.initialized", "._initialized"),
]


def write_kyutai_layout(source, folder):
    """`moshi` loads the result strictly, which proves that it is the published layout."""
    weights, converted = load_file(source), {}
    interleaved = torch.arange(512).view(8, 2, 32).transpose(1, 2).flatten()
    for name, tensor in weights.items():
        if "k_proj" in name or "v_proj" in name:
            continue
        if "q_proj" in name:
            k, v = (weights[name.replace("q_proj", part)] for part in ("k_proj", "v_proj"))
            tensor = torch.cat([tensor[interleaved], k[interleaved], v])
            name = name.replace("q_proj.weight", "in_proj_weight")
        for pattern, replacement in TO_KYUTAI:
            name = re.sub(pattern, replacement, name)
        converted[name] = tensor
    path = folder / "tokenizer-e351c8d8-checkpoint125.safetensors"
    save_file(converted, path)
    return path
