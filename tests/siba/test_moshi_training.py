import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from siba_kit import (
    ENGLISH,
    assert_same_logits,
    conversation,
    logits_of,
    made_up,
    quick_start,
    turn_of,
)

from antiphon.codec.mimi import Mimi
from antiphon.codec.network import Decoder
from antiphon.codec.weights import load_network as load_codec
from antiphon.corpus.shard import write_shard
from antiphon.corpus.store import Manifest, claim
from antiphon.errors import ModelError, TrainingError
from antiphon.models.batch import Batch
from antiphon.models.folder import ModelFolder
from antiphon.models.weights import load_network
from antiphon.training.recipe import find_recipe, read_recipe
from antiphon.training.run import train


@pytest.fixture(scope="module")
def rows(fast_mimi):
    """Codes come from a few kinds, so that there is something to learn."""

    def words(language, seed):
        return made_up(language, 4, seed) if language != "en" else ["The", "cow", "ran", "home"]

    return [
        conversation(30, n, [turn_of(words(language, n))], language, fast_mimi.fingerprint, kinds=4)
        for language in ("hi", "te", "en")
        for n in range(20)
    ]


@pytest.fixture(scope="module")
def corpus(rows, tmp_path_factory):
    modes = {"agent_mode": "exact", "user_mode": "exact", "ear_features": False}
    manifest = Manifest(codec=rows[0].codec, made_from="tests", shards=1, **modes)
    made = claim(tmp_path_factory.mktemp("corpus"), manifest)
    write_shard(made.shard(0), rows)
    return made.folder


def run(name, model, corpus, output, *changes):
    """A shipped recipe, made small."""
    small = {"steps": 6, "rows": 4, "frames": 30, "accumulate": 2, "learning_rate": 0.02}
    settings = [f"model={model}", f"data.*.corpus={corpus}", "data.*.hold_out={share: 0.2}"]
    settings += [
        "precision=float32",
        "store=float32",
        *(f"stages.0.{k}={v}" for k, v in small.items()),
    ]
    train(name, output, [*settings, *changes])
    return ModelFolder.open(output)


def mean_loss(folder, rows):
    with torch.no_grad():
        return folder.network().score(Batch(rows))[0].mean(dim=(0, 1))[[0, 8]]  # CB0 and text


def test_both_stages_lower_each_languages_loss_and_export(
    antiphon_cli, extended_folder, corpus, rows, tmp_path
):
    first = run("siba-stage1", extended_folder, corpus, tmp_path / "1")
    second = run("siba-stage2b", tmp_path / "1", corpus, tmp_path / "2", "stages.0.losses.user=1")
    for language in ("hi", "te", "en"):
        spoken = [row for row in rows if row.language == language][:4]
        losses = [mean_loss(f, spoken) for f in (ModelFolder.open(extended_folder), first, second)]
        assert (losses[0] > losses[1]).all()
        assert (losses[1] > losses[2]).all()
    antiphon_cli("export", tmp_path / "2", "-o", tmp_path / "out")
    assert_same_logits(second.network(), quick_start(tmp_path / "out")[0], Batch(rows[:2]))


def test_an_adapter_trains_new_rows_serves_and_merges(
    antiphon_cli, extended_folder, corpus, rows, tmp_path
):
    base = shutil.copytree(extended_folder, tmp_path / "base")
    adapter = run("siba-lora", base, corpus, tmp_path / "lora", "options.lora.rank=2")
    assert adapter.weights.stat().st_size < (base / "model.safetensors").stat().st_size / 5
    batch, merged = Batch(rows[:2]), adapter.network()
    unmerged = logits_of(load_network(adapter, merge=False), batch)
    torch.testing.assert_close(logits_of(merged, batch), unmerged, atol=1e-4, rtol=0)
    assert (
        mean_loss(adapter, rows[:2]).sum() < mean_loss(ModelFolder.open(base), rows[:2]).sum() - 1
    )

    before, after, old = load_file(base / "model.safetensors"), merged.state_dict(), len(ENGLISH)
    for name in ("text.weight", "depth.text.weight"):
        changed = (before[name] != after[name]).any(dim=1).nonzero()
        assert old <= changed.min() <= changed.max() < old + 400
    assert torch.equal(before["codes.0.weight"], after["codes.0.weight"])
    assert load_file(adapter.weights)["text_head.new_rows"].any()

    antiphon_cli("export", tmp_path / "lora", "-o", tmp_path / "out")
    assert "lora" not in json.loads((tmp_path / "out" / "config.json").read_text())
    assert_same_logits(merged, quick_start(tmp_path / "out")[0], batch)

    changes = "options.lora.rank=2", "precision=bfloat16", "stages.0.learning_rate=1e-9"
    further = run("siba-lora", tmp_path / "lora", corpus, tmp_path / "more", *changes)
    assert further.config.base == adapter.config.base
    torch.testing.assert_close(load_file(further.weights), load_file(adapter.weights))

    data = (base / "model.safetensors").read_bytes()
    (base / "model.safetensors").write_bytes(data[:-4] + bytes(4))
    with pytest.raises(ModelError, match="adapts other weights"):
        ModelFolder.open(tmp_path / "lora").network()
    shutil.rmtree(base)
    with pytest.raises(ModelError, match=r"set base\.model"):
        ModelFolder.open(tmp_path / "lora")


def test_training_stops_first_if_the_vocabulary_cannot_keep_up(kyutai_folder, corpus, tmp_path):
    with pytest.raises(TrainingError, match=r"cannot keep up.*antiphon vocab extend"):
        run("siba-stage2b", kyutai_folder, corpus, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_preset_trains_with_the_tokenizer_that_it_is_given(extended_folder, corpus, tmp_path):
    changes = f"options.tokenizer={extended_folder}", "stages.0.steps=1", "sample_frames=3"
    folder = run("siba-stage2b", "moshi-tiny", corpus, tmp_path, *changes)
    assert folder.moshi.pieces == len(folder.text.tokenizer) == 4400


def test_the_user_can_be_heard_through_the_codecs_own_vectors(extended_folder, corpus, tmp_path):
    folder = run("siba-stage2b", extended_folder, corpus, tmp_path, "options.hear_codebook=true")
    weights = load_file(folder.weights)
    vectors = load_codec(Decoder, Mimi.load().weights).codebooks[0]
    distances = [torch.pdist(rows[:200]) for rows in (weights["codes.8.weight"], vectors)]
    assert torch.stack(distances).corrcoef()[0, 1] > 0.8
    assert weights["codes.8.weight"][:2048].std() == pytest.approx(0.5, abs=1e-5)
    assert not any(weights[f"codes.{stream}.weight"].any() for stream in range(9, 16))


def test_show_names_the_special_tokens_and_warns(antiphon_cli, kyutai_folder, corpus):
    shown = antiphon_cli("vocab", "show", kyutai_folder, corpus, "--index", 40)
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    the = ENGLISH.encode(["The"])[0][0]
    assert lines[4:7] == ["0-1 0.00 3 [pad]", "2 0.16 0 [end of pad]", f"3 0.24 {the} ▁The The"]
    assert [line[:2] for line in lines if "cannot keep up" in line] == ["hi", "te"]


def test_stage_2b_has_the_cards_values():
    (stage,) = read_recipe(find_recipe("siba-stage2b")).stages
    assert (stage.steps, stage.rows, stage.frames / 12.5) == (1500, 49, 60)
    assert (stage.learning_rate, stage.schedule, stage.warmup) == (2e-5, "one-cycle", 0.05)
    assert (stage.weight_decay, list(stage.mix.values())) == (0.1, [0.35, 0.35, 0.30])
    assert stage.losses == {"first_codebook_weight": "100", "padding_weight": "0.5"}
