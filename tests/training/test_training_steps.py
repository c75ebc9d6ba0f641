from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from training_kit import STAGE, conversation

from antiphon.conversation import Channel, Turn
from antiphon.errors import ModelError, TrainingError
from antiphon.models.batch import Batch
from antiphon.models.config import PRESETS
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import DauysLosses, DauysObjective
from antiphon.models.dauys.text_start import tower_weights
from antiphon.models.dauys.understanding import Labels
from antiphon.models.weights import outline
from antiphon.training.data import Row
from antiphon.training.learner import Learner
from antiphon.training.optimiser import learning_rate
from antiphon.training.recipe import Recipe, Stage, read_recipe
from antiphon.training.setup import set_up
from antiphon.training.world import World

ALONE = World(0, 1, torch.device("cpu"))
ROWS = [Row(conversation(n, frames=frames), False) for n, frames in enumerate((40, 3, 25, 31))]


def learner_for(stage=(), **settings):
    torch.manual_seed(0)
    stages = [STAGE | dict(stage)]
    values = {"model": "x", "data": {"x": {"corpus": "x"}}, "precision": "float32"} | settings
    recipe = Recipe(stages=stages, **values)
    losses = DauysLosses(intent=0.1, opening_weight=3)
    objective = DauysObjective(Dauys(PRESETS["dauys-tiny"]), losses, Labels())
    return Learner(objective, recipe, recipe.stages[0], ALONE)


def gradient_of(learner):
    learner.optimiser.zero_grad = lambda: None
    learner.train_step(ROWS, 0)
    return torch.cat([p.grad.flatten() for p in learner.objective.parameters() if p.requires_grad])


def test_the_quiet_frame_that_ends_a_take_trains_the_depth_decoder():
    whole = conversation(0, frames=20)
    agent = Channel.of("agent", whole.agent.codes, (Turn("answer", 0.4, 0.8),))  # frames 5 to 9
    losses = DauysLosses(silent_depth_share=1e-12)
    objective = DauysObjective(Dauys(PRESETS["dauys-tiny"]), losses, Labels())
    trained = objective.weights(Batch([replace(whole, agent=agent)]))["depth"][0]
    assert trained.nonzero().flatten().tolist() == [5, 6, 7, 8, 9, 10]


def test_accumulation_and_checkpointing_give_the_whole_batchs_gradient():
    whole = gradient_of(learner_for())
    for learner in (learner_for({"accumulate": 3}), learner_for(checkpoint_activations=True)):
        torch.testing.assert_close(gradient_of(learner), whole, atol=1e-6, rtol=1e-4)
    halved = gradient_of(learner_for(precision="bfloat16"))
    assert 1e-4 < (halved - whole).norm() / whole.norm() < 0.1


def test_a_masked_stream_and_a_one_frame_clip_give_finite_losses():
    whole = conversation(0)
    masked = replace(whole, agent=replace(whole.agent, scored=np.zeros(whole.frames, bool)))
    for clip in (masked, whole.cut(0, 1)):
        learner = learner_for()
        assert np.isfinite(list(learner.train_step([Row(clip, False)] * 4, 0).values())).all()
        assert all(p.isfinite().all() for p in learner.objective.parameters())


def test_a_non_finite_update_never_reaches_the_weights():
    learner = learner_for()
    before = {name: weight.clone() for name, weight in learner.weights().items()}
    learner.objective.model.norm.weight.register_hook(lambda gradient: gradient * torch.nan)
    with pytest.raises(TrainingError, match="step 1: the gradient is not finite"):
        learner.train_step(ROWS, 0)
    torch.testing.assert_close(learner.weights(), before, atol=0, rtol=0)


def test_a_row_keeps_its_state_only_if_it_continues():
    learner = learner_for({"stateful_until": 5})
    learner.train_step(ROWS, 0)
    learner.train_step([row._replace(continues=n % 2 == 0) for n, row in enumerate(ROWS)], 1)
    assert learner.carried.elapsed.tolist() == [80, 40, 80, 40]


def test_one_cycle_is_torchs():
    stage = Stage(**STAGE | {"steps": 200, "schedule": "one-cycle"})
    optimiser = torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
    oracle = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, 200, pct_start=0.05)
    for step in range(199):
        assert learning_rate(stage, step) == pytest.approx(oracle.get_last_lr()[0])
        optimiser.step()
        oracle.step()


def test_mixtures_meet_their_weights_and_an_epoch_has_every_chunk_once(recipe, calls):
    split = {"corpus": str(calls), "hold_out": {"share": 0.3}}
    data = {language: split | {"language": language} for language in ("en", "hi")}
    stages = {"rows": 5, "mix": {"en": 0.3, "hi": 0.7}}, {"name": "b", "rows": 0, "group_size": 2}
    path = Path(recipe(stages[0], stages[1] | {"groups": {"en": 3, "hi": 1}}, data=data))
    weighted, grouped = set_up(read_recipe(path), path.parent, ALONE).mixtures
    rows = [row.conversation for step in range(20) for row in weighted.draw(step, range(5))]
    assert Counter(row.language for row in rows) == {"en": 30, "hi": 70}
    assert [row.language for row, _ in grouped.draw(3, range(8))] == ["en"] * 6 + ["hi"] * 2

    source = grouped.sources["en"]
    read = source.reader(26, lanes=1, seed=0)
    chunks = [
        source._fetcher(1)(entry).agent.codes[start : start + 26].tobytes()
        for entry in source._train
        for start in range(0, entry["frames"], 26)
    ]
    epochs = [read(0, n).conversation.agent.codes.tobytes() for n in range(2 * len(chunks))]
    assert Counter(epochs[: len(chunks)]) == Counter(epochs[len(chunks) :]) == Counter(chunks)
    assert not set(chunks) & {c.agent.codes.tobytes() for c in source.validation(26, 99)}


def test_the_tower_starts_from_a_file_in_mamba2_130ms_layout(tmp_path):
    shapes = {
        "norm.weight": [768],
        "mixer.dt_bias": [24],
        "mixer.A_log": [24],
        "mixer.D": [24],
        "mixer.in_proj.weight": [3352, 768],
        "mixer.conv1d.weight": [1792, 1, 4],
        "mixer.conv1d.bias": [1792],
        "mixer.norm.weight": [1536],
        "mixer.out_proj.weight": [768, 1536],
    }
    stored = {
        f"backbone.layers.{layer}.{name}": torch.tensor(float(layer)).half().expand(shape)
        for layer in range(24)
        for name, shape in shapes.items()
    }
    torch.save(stored | {"backbone.norm_f.weight": torch.ones(768)}, tmp_path / "pytorch_model.bin")
    weights = tower_weights(outline(PRESETS["dauys-v0.2"]), tmp_path)
    layers = {int(name.split(".")[1]): int(value.flatten()[0]) for name, value in weights.items()}
    assert layers == {0: 0, 1: 1, 3: 2, 4: 3, 6: 4, 8: 5}
    assert sum(value.numel() for value in weights.values()) == 22_591_920

    with pytest.raises(ModelError, match="the tower needs"):
        tower_weights(outline(PRESETS["dauys-tiny"]), tmp_path)
    torch.save({"weights": Path("not a tensor")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelError, match="something other than weights"):
        tower_weights(outline(PRESETS["dauys-v0.2"]), tmp_path)
