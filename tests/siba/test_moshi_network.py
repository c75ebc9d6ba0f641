from dataclasses import replace

import pytest
import torch
from moshi.models import LMGen
from siba_kit import CONTEXT, assert_same_logits, conversation, kyutai_logits, turn_of, two_rows
from torch.nn import functional as F

from antiphon.codec.constants import SILENCE
from antiphon.conversation import Channel, Turn
from antiphon.models.batch import Batch
from antiphon.models.config import PRESETS
from antiphon.models.interface import Draw, Heard
from antiphon.models.moshi.objective import MoshiLosses, MoshiObjective
from antiphon.models.weights import outline


def greedy(rows, forced=None, kind=Draw):
    free = torch.full((rows, 9), -1)
    return kind(free * 0.0, free * 0.0, -free, free if forced is None else forced)


def test_scored_logits_are_moshis(moshi, oracle):
    assert_same_logits(moshi, oracle)


def test_speech_without_a_transcript_has_moshis_zero_token(moshi, oracle):
    batch = Batch([conversation(20, turns=[Turn("speech", 0.4, 0.8), turn_of(["Yes"], 1.0)])])
    assert moshi.frames(batch)[0, 5:10, 0].tolist() == [-1] * 5
    assert_same_logits(moshi, oracle, batch)
    assert (moshi.score(batch)[0][0, :, 8] == 0).nonzero().flatten().tolist() == [5, 6, 7, 8, 9]


def test_greedy_calls_are_lmgens_step_for_step(moshi, oracle):
    user = torch.randint(2048, (2, 5 * CONTEXT, 8), generator=torch.Generator().manual_seed(0))
    generator, state = LMGen(oracle, use_sampling=False), moshi.initial_state(2)
    with generator.streaming(2):
        for frame, codes in enumerate(user.split(1, dim=1)):
            expected = generator.step(codes.transpose(1, 2))
            tokens, state = moshi.step(Heard(codes, codes), greedy(2), state)
            if frame:
                assert tokens.tolist() == expected[..., 0].roll(-1, dims=1).tolist()
            else:
                assert expected is None
                assert tokens[0].tolist() == [*SILENCE, 3]


def test_streamed_logits_are_moshis_past_several_wraps_of_the_cache(moshi, oracle):
    seen = [[] for _ in range(9)]

    class Watched(Draw):
        def sample(self, logits, stream):
            seen[stream].append(logits)
            if stream in (0, 8):  # these belong to the next frame, and the late codebooks read them
                return frames[:, len(seen[stream]) - 1, [1 if stream == 0 else 0]]
            return super().sample(logits, stream)

    frames, state = moshi.frames(two_rows(5 * CONTEXT)), moshi.initial_state(2)
    for frame in [frames[:, 0], *frames[:, :-1].unbind(1)]:  # the first step's frame is dropped
        forced, heard = frame[:, :9].roll(-1, dims=1), frame[:, None, 9:]
        tokens, state = moshi.step(Heard(heard, heard), greedy(2, forced, Watched), state)
        assert torch.equal(tokens, forced)
    first, *late, text = (torch.cat(logits, dim=1) for logits in seen)
    audio = torch.stack([first[:, :-1], *(x[:, 1:] for x in late)], dim=1)
    torch.testing.assert_close((audio, text), kyutai_logits(oracle, frames), atol=1e-4, rtol=0)


def test_a_forced_frame_is_the_one_that_the_model_goes_on_from(moshi):
    frames, state = moshi.frames(two_rows(12)), moshi.initial_state(2)
    for frame in [frames[:, 0], *frames[:, :-1].unbind(1)]:
        heard = frame[:, None, 9:]
        _, state = moshi.step(Heard(heard, heard), greedy(2, frame[:, :9].roll(-1, 1)), state)
    heard = frames[:, -1:, 9:]
    tokens, _ = moshi.step(Heard(heard, heard), greedy(2), state)
    contexts = moshi.advance(frames, moshi.initial_state(2))[0]
    assert torch.equal(tokens[:, 8], moshi.text_head(contexts[:, -1]).argmax(dim=-1))


def test_scores_do_not_depend_on_batching_or_on_where_a_stream_is_cut(moshi):
    whole, short = conversation(30), conversation(11, seed=1)
    losses = moshi.score(Batch([whole, short]))[0]
    torch.testing.assert_close(losses[1, :11], moshi.score(Batch([short]))[0][0])
    assert not losses[1, 11:].any()
    first = moshi.score(Batch([whole]), first_only=True)[0]
    torch.testing.assert_close(first[0, :, 0], losses[0, :, 0] + losses[0, :, 8])

    state = moshi.initial_state(1)
    for start, stop in [(0, 1), (1, 13), (13, 16), (16, 30)]:
        piece, state = moshi.score(Batch([whole.cut(start, stop)]), state)
        expected = losses[0, start:stop].clone()
        expected[-1, 1:8] = 0
        torch.testing.assert_close(piece[0], expected, atol=1e-4, rtol=0)


def test_the_loss_is_moshi_finetunes(moshi, oracle):
    batch, objective = two_rows(), MoshiObjective(moshi, MoshiLosses())
    weights = objective.weights(batch)
    sums, _ = objective(batch, weights)

    codes = moshi.frames(batch).transpose(1, 2)
    output = oracle(codes)
    text_weight = torch.where((codes[:, :1] == 3) | (codes[:, :1] == 0), 0.5, 1.0)
    audio_weight = torch.tensor([100.0] + [1.0] * 7)[:, None].expand(output.mask.shape)
    for name, logits, targets, weight, mask in [
        ("text", output.text_logits, codes[:, :1], text_weight, output.text_mask),
        ("audio", output.logits, codes[:, 1:9], audio_weight, output.mask),
    ]:
        losses = F.cross_entropy(logits[mask], targets[mask], reduction="none")
        expected = (losses * weight[mask]).sum() / weight[mask].sum()
        torch.testing.assert_close(sums[name] / weights[name].sum(), expected)
    assert {name for name, factor in objective.factors.items() if factor} == {"text", "audio"}


def test_the_language_is_named_from_the_frame_after_the_users_first(moshi):
    row = conversation(20, turns=[turn_of(["the", "the"], start=0.8)])
    row = replace(row, user=Channel.of("", row.user.codes, (Turn("question", 0.17, 0.39),)))
    batch = Batch([replace(row, language="te"), replace(row, language="fr")])
    objective = MoshiObjective(moshi, MoshiLosses(language=1, languages=["hi", "te"]))
    objective.language_head.weight.data.zero_()
    objective.language_head.bias.data = torch.tensor([0.75, 0.25]).log()
    weights = objective.weights(batch)
    assert weights["language"].nonzero().tolist() == [[0, frame] for frame in range(3, 10)]
    loss = objective(batch, weights)[0]["language"] / 7
    torch.testing.assert_close(loss, -torch.tensor(0.25).log())


def test_only_the_user_is_misheard_and_only_in_training(moshi):
    objective, frames = MoshiObjective(moshi, MoshiLosses(user_noise=0.5)), moshi.frames(two_rows())
    changed = (objective.train()._misheard(frames) != frames).float()
    assert not changed[..., :9].any() and 0.4 < changed[..., 9:].mean() < 0.6
    assert torch.equal(objective.eval()._misheard(frames), frames)


def test_listening_options_weigh_openings_and_predict_the_user(moshi):
    row = conversation(20, turns=[turn_of(["the", "the"], start=0.8)])
    batch, options = Batch([row]), MoshiLosses(user=0.5, opening_weight=3, opening_frames=2)
    plain = MoshiObjective(moshi, MoshiLosses()).weights(batch)
    objective = MoshiObjective(moshi, options)
    weights = objective.weights(batch)
    assert (weights["text"] == 3 * plain["text"]).nonzero()[:, 1].tolist() == [9, 10, 11]
    assert (weights["audio"] != plain["audio"]).nonzero().tolist() == [[0, 10, 0], [0, 11, 0]]

    # The last user frame is a target and no input, so only the user's loss can notice it.
    codes = row.user.codes.copy()
    codes[-1, 0] += 1
    changed = objective(Batch([replace(row, user=replace(row.user, codes=codes))]), weights)[0]
    before = objective(batch, weights)[0]
    assert [name for name in before if before[name] != changed[name]] == ["user"]


@pytest.mark.parametrize(("pieces", "count"), [(32_000, 7_687_729_152), (48_000, 7_835_185_152)])
def test_full_size_has_the_published_number_of_parameters(pieces, count):
    network = outline(PRESETS["moshi-7b"].model_copy(update={"pieces": pieces}))
    assert sum(p.numel() for p in network.parameters()) == count
    assert sum(network.components().values()) == count
