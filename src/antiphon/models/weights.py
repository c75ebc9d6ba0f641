"""Build, load and save networks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from antiphon.errors import ModelError, SettingError
from antiphon.files import atomic, require_vacant, write_text
from antiphon.layers.storage import write_tensors
from antiphon.models.config import PRESETS, DauysConfig, ModelConfig, MoshiConfig, NetworkConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.folder import ADAPTER, CARD, CONFIG, WEIGHTS, ModelFolder
from antiphon.models.interface import DuplexModel
from antiphon.models.moshi.kyutai_weights import from_kyutai
from antiphon.models.moshi.lora import merge_adapters
from antiphon.models.moshi.network import Moshi
from antiphon.models.stored import Stored, index_tensors
from antiphon.text.tokenizer import BUILT_IN, Tokenizer

CPU = torch.device("cpu")
DTYPES = {"F32": torch.float32, "BF16": torch.bfloat16, "F16": torch.float16}


def build_network(config: NetworkConfig, tokenizer: Tokenizer | None = None) -> DuplexModel:
    return Dauys(config) if isinstance(config, DauysConfig) else Moshi(config, tokenizer)


class _WithoutValues(TorchFunctionMode):
    """Skips the arithmetic of initial values. On the meta device it imports PyTorch's compiler."""

    KEEP_SHAPE = ("normal_", "uniform_", "exp", "expm1", "log", "neg", "add", "mul", "mul_", "div_")

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__ in self.KEEP_SHAPE:
            return args[0] if args else kwargs["tensor"]
        return (torch.empty if func is torch.randn else func)(*args, **kwargs or {})


def outline(config: NetworkConfig, tokenizer: Tokenizer | None = None) -> DuplexModel:
    """Shapes without memory."""
    with torch.device("meta"), _WithoutValues():
        return build_network(config, tokenizer)


def require_memory(
    name: str, config: NetworkConfig, device: torch.device, dtype: torch.dtype
) -> None:
    needed = sum(p.numel() for p in outline(config).parameters()) * dtype.itemsize
    on_gpu = device.type == "cuda"
    free = torch.cuda.mem_get_info(device)[0] if on_gpu else psutil.virtual_memory().available
    if needed > free:
        raise ModelError(
            f"{name}: too large for this machine: it needs {needed / 1e9:.1f} GB of "
            f"{'GPU ' * on_gpu}memory in {str(dtype).removeprefix('torch.')}, "
            f"and {free / 1e9:.1f} GB is free"
        )


def stored_weights(folder: ModelFolder) -> dict[str, Stored]:
    """Under our names, with an adapter's base, and checked against the config. Nothing is read."""
    found = index_tensors(folder.weights)
    if folder.kyutai:
        found = from_kyutai(found, folder.moshi)
    if folder.base:
        if folder.config.base and folder.config.base.weights != folder.base.weights_hash:
            raise ModelError(f"{folder.name}: adapts other weights than {folder.base.name} holds")
        found = stored_weights(folder.base) | found
    expected = {k: list(v.shape) for k, v in outline(folder.config.network).state_dict().items()}
    for name in sorted(expected | found):
        shape = found[name].shape if name in found else "missing"
        if expected.get(name) != shape:
            raise ModelError(
                f"{folder.weights}: does not fit {CONFIG}: {name} is {shape}, "
                f"expected {expected.get(name, 'nothing')}"
            )
        if found[name].dtype not in DTYPES:
            raise ModelError(f"{found[name].path}: {name} is {found[name].dtype}, not a float type")
    return found


def read_as_stored(folder: ModelFolder) -> dict[str, Tensor]:
    """With any adapter merged, in the precision of the weights or of the adapter's base."""
    require_memory(folder.name, folder.config.network, CPU, torch.bfloat16)  # before any download
    kinds = {DTYPES[stored.dtype] for stored in stored_weights(folder.base or folder).values()}
    return _filled(folder, CPU, kinds.pop() if len(kinds) == 1 else torch.float32).state_dict()


def load_network(
    folder: ModelFolder,
    device: torch.device = CPU,
    dtype: torch.dtype = torch.float32,
    merge: bool = True,
) -> DuplexModel:
    """An adapter is merged into its base, unless `merge` is off."""
    has_text = isinstance(folder.config.network, MoshiConfig)
    return _filled(folder, device, dtype, merge, folder.text.tokenizer if has_text else None)


def _filled(
    folder: ModelFolder,
    device: torch.device,
    dtype: torch.dtype,
    merge: bool = True,
    tokenizer: Tokenizer | None = None,
) -> DuplexModel:
    """One tensor at a time, so that there is never a second copy of them all."""
    require_memory(folder.name, folder.config.network, device, dtype)
    network, tensors = outline(folder.config.network, tokenizer), {}
    for name, stored in stored_weights(folder).items():
        tensors[name] = stored.read().to(device, dtype)
        if not torch.stack(tensors[name].aminmax()).isfinite().all():
            raise ModelError(f"{stored.path}: damaged: {name} holds NaN or infinite values")
    network.load_state_dict(tensors, assign=True)
    if merge and folder.base:
        merge_adapters(network)
        network.config = folder.moshi.model_copy(update={"lora": None})
    return network.eval()


def write_model(
    folder: Path,
    config: ModelConfig,
    tensors: Mapping[str, Tensor],
    card: str,
    tokenizer: Tokenizer | None = None,
) -> None:
    """The config comes last: until it is there, the folder is not a model."""
    write_tensors(folder / (ADAPTER if config.base else WEIGHTS), tensors)
    if tokenizer:
        tokenizer.write(folder)
    write_text(folder / CARD, card)
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")


def preset(name: str) -> NetworkConfig:
    if name not in PRESETS:
        raise ModelError(f"{name}: unknown preset; choose from {', '.join(PRESETS)}")
    return PRESETS[name]


def sized_for(config: MoshiConfig, tokenizer: Tokenizer) -> MoshiConfig:
    """An untrained network's settings, for this tokenizer."""
    special = {"pad": tokenizer.spare_token, "end_of_pad": tokenizer.unknown}
    return config.model_copy(update={"pieces": len(tokenizer), **special})


def initialise(name: str, folder: Path, seed: int = 0, tokenizer_file: Path | None = None) -> None:
    """Write an untrained model."""
    network, tokenizer = preset(name), None
    if isinstance(network, MoshiConfig):
        tokenizer = Tokenizer.read(tokenizer_file or BUILT_IN)
        network = sized_for(network, tokenizer)
    elif tokenizer_file:
        raise SettingError(f"{name}: has no text stream, so it takes no tokenizer")
    require_vacant(folder)
    require_memory(name, network, CPU, torch.float32)
    torch.manual_seed(seed)
    with atomic(folder) as draft:
        card = f"# {name}\n\nAn untrained Antiphon model, from `antiphon init {name}`.\n"
        tensors = build_network(network).state_dict()
        write_model(draft, ModelConfig(network=network), tensors, card, tokenizer)


def describe(folder: ModelFolder) -> dict[str, Any]:
    """From the files' headers, so it works for a model that is too large to load."""
    config = folder.config.network
    text = {"pieces": len(folder.text.tokenizer)} if isinstance(config, MoshiConfig) else {}
    files, network = {stored.path for stored in stored_weights(folder).values()}, outline(config)
    return text | {
        "model": folder.name,
        "family": config.family,
        "format_version": folder.config.format_version,
        "parameters": sum(p.numel() for p in network.parameters()),
        "trainable": sum(p.numel() for p in network.parameters() if p.requires_grad),
        "frozen": sum(p.numel() for p in network.parameters() if not p.requires_grad),
        "bytes": sum(file.stat().st_size for file in files),
        "components": network.components(),
        "prompts": folder.config.prompts,
    }
