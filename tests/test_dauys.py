import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.models.batch import Batch
from antiphon.models.config import PRESETS, EarConfig, SpotterConfig
from antiphon.models.dauys.network import Dauys
from antiphon.models.dauys.objective import DauysLosses, DauysObjective
from antiphon.models.dauys.understanding import Labels
from antiphon.models.interface import Draw, Heard

TINY = PRESETS["dauys-tiny"]
LISTENING_EAR = EarConfig(
    width=32,
    blocks=1,
    d_state=8,
    input="features",
    trainable=True,
    spotter=SpotterConfig(convolutions=2, detectors=16, shortest_window=3, windows=3),
    latches=4,
    names=2,
)
LISTENER = TINY.model_copy(
    update={"ear": LISTENING_EAR, "tower": TINY.tower.model_copy(update={"add_ear": True})}
)
FRAMES = 50  # three attention windows


def conversation(seed, frames=FRAMES):
    random = np.random.default_rng(seed)
    agent, user = random.integers(2048, size=(2, frames, 8))
    agent[0] = SILENCE
    asked = Turn("question", 0.1, 1.0, "a b", question="q")
    return Conversation(
        str(seed),
        "en",
        "codec",
        Channel.of("agent", agent, (Turn("answer", 1.2, 2.4),)),
        Channel.of("user", user, (asked,), random.normal(size=(frames, 256))),
    )


def cut(whole, frames):
    def side(c):
        parts = {
            name: getattr(c, name)[frames]
            for name in ("codes", "active", "scored", "ear")
            if getattr(c, name) is not None
        }
        return replace(c, **parts)

    return replace(whole, agent=side(whole.agent), user=side(whole.user))


@pytest.fixture(params=[TINY, LISTENER], ids=["faithful", "listener"])
def model(request):
    torch.manual_seed(0)
    network = Dauys(request.param).eval()
    for parameter in network.parameters():  # blocks that start as the identity would hide faults
        parameter.data += 0.05 * torch.randn_like(parameter)
    return network


def test_the_full_model_matches_the_reports_table(command, tmp_path):
    assert command("init", "dauys-v0.2", "-o", tmp_path / "m").returncode == 0
    facts = json.loads(command("info", tmp_path / "m", "--json").stdout)
    (tmp_path / "m" / "model.safetensors").unlink()
    assert (facts["parameters"], facts["frozen"]) == (105_185_502, 14_249_504)
    assert list(facts["components"].values()) == [
        *(4_325_888, 9_923_616, 4_194_816, 197_376, 22_591_920, 36_229_120),
        *(1_574_912, 24_691_712, 9_228, 1_052_162, 394_752),
    ]


@torch.no_grad()
def test_stepping_equals_scoring(model):
    batch = Batch([conversation(0), conversation(1)])
    stepped = torch.zeros(2, FRAMES, 8)

    class Recording(Draw):
        def token(self, logits, stream):
            chosen = super().token(logits, stream)
            stepped[:, frame, stream] = -logits[:, 0].log_softmax(-1).gather(1, chosen)[:, 0]
            return chosen

    state, ones = model.initial_state(2), torch.ones(2, 8)
    for frame in range(1, FRAMES):
        heard = Heard(*(x[:, frame - 1 : frame] for x in model.heard(batch)))
        _, state = model.step(heard, Recording(ones / 2, ones, ones, batch.agent[:, frame]), state)
    torch.testing.assert_close(stepped[:, 1:], model.score(batch)[0][:, 1:], atol=1e-4, rtol=0)


@torch.no_grad()
def test_chunked_scoring_equals_whole_scoring(model):
    whole, state, pieces = conversation(0), model.initial_state(1), []
    for frames in (slice(0, 1), slice(1, 21), slice(21, 23), slice(23, FRAMES)):
        losses, state = model.score(Batch([cut(whole, frames)]), state)
        pieces.append(losses)
    torch.testing.assert_close(
        torch.cat(pieces, 1), model.score(Batch([whole]))[0], atol=1e-4, rtol=0
    )


@torch.no_grad()
@pytest.mark.parametrize("at", [1, 17, 40])
def test_no_output_depends_on_a_later_frame(model, at):
    original, changed, other = conversation(0), conversation(0), conversation(1)
    changed.user.codes[at:], changed.user.ear[at:] = other.user.codes[at:], other.user.ear[at:]
    before, after = model.score(Batch([original, changed]))[0]
    torch.testing.assert_close(before[: at + 1], after[: at + 1], atol=1e-5, rtol=0)
    assert (before[at + 1] - after[at + 1]).abs().max() > 1e-4  # it does listen, at once

    changed = conversation(0)
    changed.agent.codes[at, 4:], changed.agent.codes[at + 1 :] = 7, 7
    after = model.score(Batch([changed]))[0][0]
    kept = 8 * at + 4
    torch.testing.assert_close(before.flatten()[:kept], after.flatten()[:kept], atol=1e-5, rtol=0)


def test_sampling_follows_the_tempered_top_k_distribution():
    draws, logits = 4000, torch.tensor([0.0, 2.0, -1.0, 1.0, 1.5])
    noise = (torch.arange(draws)[:, None] + 0.5) / draws
    fixed = torch.ones(draws, 1)

    def shares(temperature):
        draw = Draw(noise, fixed * temperature, fixed * 3, -fixed.long())
        return draw.token(logits.expand(draws, 1, 5), 0)[:, 0].bincount(minlength=5) / draws

    expected = (logits / 0.7).masked_fill(logits < 1, -torch.inf).softmax(0)
    torch.testing.assert_close(shares(0.7), expected, atol=1e-3, rtol=0)
    assert shares(0.0).tolist() == [0, 1, 0, 0, 0]


def test_listening_options_reach_the_ear_and_the_turns_first_frames(model):
    options = DauysLosses(question=1, words=1, opening_weight=5, opening_frames=2)
    objective = DauysObjective(model, options, Labels.of(conversation(0).user.turns))
    batch = Batch([conversation(0)])
    weights = objective.weights(batch)
    assert (weights["cb0"][0] == 5).nonzero().flatten().tolist() == [15, 16]
    objective(batch, weights)[0]["question"].backward()
    assert (model.ear.project.weight.grad is not None) == model.config.ear.trainable
