import json
import re
import shutil
from collections import defaultdict
from types import SimpleNamespace

import pytest
import torch
from moshi.models import loaders
from moshi.modules.lora import replace_all_linear_with_lora
from safetensors.torch import load_file
from siba_kit import ENGLISH, KYUTAI, assert_same_logits, kyutai_model, quick_start, write_kyutai

import antiphon
from antiphon.errors import ModelError
from antiphon.models.config import PRESETS, MoshiConfig
from antiphon.models.folder import ModelFolder
from antiphon.models.moshi.kyutai_config import from_kyutai, to_kyutai
from antiphon.models.weights import load_network


def older_layout(tensors, in_proj):
    stacks = defaultdict(list)
    for name, tensor in tensors.items():
        name = re.sub(r"in_projs\.\d\.weight", in_proj, name)
        stacks[re.sub(r"out_projs\.\d", "out_proj", name)].append(tensor)
    return {name: torch.cat(parts) for name, parts in stacks.items()}


def siba_layout(root, oracle):
    """Two checkpoints, of which only the later one fits, under one tokenizer."""
    for step, tensors in [("900", {"x": torch.ones(1)}), ("001500", oracle.state_dict())]:
        folder = root / "stage2b" / f"checkpoint_{step}" / "consolidated"
        write_kyutai(folder, tensors, KYUTAI | {"lora": True}, "consolidated.safetensors", False)
    ENGLISH.write(root / "stage2b")
    return root


@pytest.mark.parametrize("in_proj", ["in_proj_weight", "in_proj.weight"])
def test_older_key_layouts_load(oracle, tmp_path, in_proj):
    folder = write_kyutai(tmp_path, older_layout(oracle.state_dict(), in_proj))
    theirs = loaders.get_moshi_lm(folder / "model.safetensors", KYUTAI, dtype=torch.float32)
    assert_same_logits(ModelFolder.open(folder).network(), theirs)


def test_sibas_layout_opens_at_any_level(oracle, tmp_path):
    siba_layout(tmp_path, oracle)
    inner = tmp_path / "stage2b/checkpoint_001500/consolidated"
    for folder in (inner, *inner.parents[:3]):
        assert ModelFolder.open(folder).weights == inner / "consolidated.safetensors"
    assert_same_logits(ModelFolder.open(tmp_path).network(), oracle)
    shutil.copytree(tmp_path / "stage2b", tmp_path / "stage1")
    with pytest.raises(ModelError, match=r"several runs; choose from .*stage1, .*stage2b"):
        ModelFolder.open(tmp_path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder that the real client, offline, takes for the repository lab/model."""
    repository, commit = tmp_path / "models--lab--model", "0" * 40
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit)
    (repository / "snapshots" / commit).mkdir(parents=True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return repository / "snapshots" / commit


def test_a_folder_of_a_repository_opens(oracle, hub):
    siba_layout(hub, oracle)
    folder = ModelFolder.open("lab/model/stage2b")
    assert folder.address == "lab/model/stage2b/checkpoint_001500/consolidated"
    assert_same_logits(ModelFolder.open(folder.address).network(), oracle)


def test_moshiko_needs_no_config_and_is_refused_before_its_download(hub, monkeypatch):
    (hub / "tokenizer_spm_32k_3.model").write_bytes(ENGLISH.serialised)
    assert ModelFolder.open("lab/model").config.network == MoshiConfig()
    assert from_kyutai(loaders._lm_kwargs).network == MoshiConfig()

    config = loaders._lm_kwargs | {"text_card": len(ENGLISH)}
    (hub / "config.json").write_text(json.dumps(config))
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=8e9))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(ModelError, match=r"needs 14\.9 GB of memory in bfloat16, and 8\.0 GB"):
        antiphon.load("lab/model")


def test_an_adapter_from_moshi_finetune_loads_beside_its_base(oracle, tmp_path):
    adapted = kyutai_model()
    replace_all_linear_with_lora(adapted, rank=4, scaling=0.5)
    adapter = {k: v for k, v in adapted.state_dict().items() if "lora" in k}
    config = KYUTAI | {"lora": True, "lora_rank": 4, "lora_scaling": 0.5}
    write_kyutai(tmp_path, adapter, config, "lora.safetensors")
    with pytest.raises(ModelError, match="only an adapter"):
        ModelFolder.open(tmp_path)
    folder = ModelFolder.open(write_kyutai(tmp_path, oracle.state_dict(), config))
    assert_same_logits(load_network(folder, merge=False), adapted)
    assert_same_logits(folder.network(), adapted)


def test_an_export_loads_in_moshi_with_the_same_logits(antiphon_cli, tmp_path):
    antiphon_cli("init", "moshi-tiny", "-o", tmp_path / "tiny")
    antiphon_cli("export", tmp_path / "tiny", "-o", tmp_path / "export")
    theirs, tokenizer = quick_start(tmp_path / "export")
    assert_same_logits(ModelFolder.open(tmp_path / "tiny").network(), theirs)
    facts = json.loads(antiphon_cli("info", tmp_path / "export", "--json"))
    assert facts["parameters"] == sum(p.numel() for p in theirs.parameters())
    assert facts["pieces"] == tokenizer.get_piece_size() == theirs.text_card


def test_kyutais_weights_come_back_bit_for_bit(antiphon_cli, oracle, tmp_path):
    tensors = {name: tensor.bfloat16() for name, tensor in oracle.state_dict().items()}
    antiphon_cli("export", write_kyutai(tmp_path / "in", tensors), "-o", tmp_path / "out")
    exported = load_file(tmp_path / "out" / "model.safetensors")
    torch.testing.assert_close(exported, tensors, atol=0, rtol=0)


def test_any_hidden_size_survives_kyutais_config():
    for width in (48, 96, 112):
        for hidden in range(1, 400):
            config = PRESETS["moshi-tiny"].model_copy(update={"width": width, "hidden": hidden})
            assert from_kyutai(to_kyutai(config)).network == config


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.safetensors", lambda data: data[:-9], r"model\.safetensors: damaged or cut short"),
        ("tokenizer_spm_32k_3.model", lambda data: data[:999], r"\.model: not a SentencePiece"),
        ("tokenizer_spm_32k_3.model", lambda data: b"", r"\.model: not a SentencePiece"),
        ("config.json", lambda data: data.replace(b'"dep_q": 8', b'"dep_q": 16'), "dep_q is 16"),
        ("config.json", lambda data: data.replace(b'"dim": 32', b'"dim": 64'), "does not fit"),
        ("config.json", lambda data: data.replace(b'"dim": 32', b'"dim": null'), "damaged"),
    ],
)
def test_a_damaged_file_is_named(kyutai_folder, tmp_path, file, change, message):
    folder = shutil.copytree(kyutai_folder, tmp_path / "m")
    (folder / file).write_bytes(change((folder / file).read_bytes()))
    with pytest.raises(ModelError, match=message):
        ModelFolder.open(folder).network()


def test_a_textless_model_is_refused_where_text_is_needed(antiphon_cli, tiny_folder, tmp_path):
    with pytest.raises(ModelError, match="needs a Moshi model"):
        antiphon_cli("export", tiny_folder, "-o", tmp_path / "out")
    assert not any(tmp_path.iterdir())
