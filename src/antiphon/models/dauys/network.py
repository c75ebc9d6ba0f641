"""Dauys: an ear, a dialogue tower that predicts the next frame's CB0, and a depth decoder."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, SILENCE
from antiphon.layers.attention import Attention, KVCache, Span, attend_within_frame, locate
from antiphon.layers.mamba2 import MambaBlock, MambaState
from antiphon.layers.mlp import GatedMLP
from antiphon.layers.norm import RMSNorm
from antiphon.layers.stack import Stack
from antiphon.layers.state import repeated
from antiphon.models.batch import Batch
from antiphon.models.config import DauysConfig, DepthConfig, TowerConfig
from antiphon.models.dauys.ear import CodeEmbedding, Ear, EarState, Hearing
from antiphon.models.interface import Draw, DuplexModel, Heard, token_losses

ACTIVITY_TIMES = 6  # now and five frames ahead
NAME_GAIN = 8  # each name is seldom heard, so its vector must learn more from each hearing
SLOT_GAIN = 3  # likewise
EPS = 1e-5


class CrossState(NamedTuple):
    own: KVCache
    ear: KVCache


class CrossBlock(nn.Module):
    """Self-attention, attention to the ear, then SwiGLU. It starts as the identity."""

    def __init__(self, config: TowerConfig, ear_width: int) -> None:
        super().__init__()
        self.norms = Stack(RMSNorm(config.width, EPS) for _ in range(3))
        self.own = Attention(config.width, config.heads, bias=True)
        self.ear = Attention(config.width, config.heads, bias=True, source_width=ear_width)
        self.mlp = GatedMLP(config.width, config.hidden, bias=True)
        for output in (self.own.out_proj, self.ear.out_proj, self.mlp.linear_out):
            nn.init.zeros_(output.weight)
            nn.init.zeros_(output.bias)

    def initial_state(self, batch: int, capacity: int) -> CrossState:
        return CrossState(*(part.initial_state(batch, capacity) for part in (self.own, self.ear)))

    def forward(
        self, x: Tensor, ear: Tensor, span: Span, state: CrossState
    ) -> tuple[Tensor, CrossState]:
        y, own_cache = self.own(self.norms[0](x), span, state.own)
        x = x + y
        y, ear_cache = self.ear(self.norms[1](x), span, state.ear, source=ear)
        x = x + y
        return x + self.mlp(self.norms[2](x)), CrossState(own_cache, ear_cache)


class DepthBlock(nn.Module):
    def __init__(self, config: DepthConfig) -> None:
        super().__init__()
        self.norms = Stack(RMSNorm(config.width, EPS) for _ in range(2))
        self.attention = Attention(config.width, config.heads, bias=True)
        self.mlp = GatedMLP(config.width, config.hidden, bias=True)

    def forward(self, x: Tensor, earlier: KVCache | None) -> tuple[Tensor, KVCache]:
        q, k, v = self.attention.project(self.norms[0](x))
        attended, cache = attend_within_frame(q, k, v, earlier)
        x = x + self.attention.merge(attended)
        return x + self.mlp(self.norms[1](x)), cache


class DepthDecoder(nn.Module):
    """Position i reads the tower's state and codebook i, and predicts codebook i + 1."""

    def __init__(self, config: DepthConfig, tower_width: int, embedding: int) -> None:
        super().__init__()
        self.from_tower = nn.Linear(tower_width, config.width)
        self.from_code = nn.Linear(embedding, config.width)
        self.positions = nn.Parameter(torch.randn(CODEBOOKS - 1, config.width) * 0.5)
        self.blocks = Stack(DepthBlock(config) for _ in range(config.blocks))
        self.norm = RMSNorm(config.width, EPS)
        self.heads = Stack(nn.Linear(config.width, CODEBOOK_SIZE) for _ in range(CODEBOOKS - 1))

    def forward(
        self, conditioning: Tensor, embedded: Tensor, first: int, caches: list[KVCache | None]
    ) -> tuple[list[Tensor], list[KVCache | None]]:
        """`embedded` [rows, positions, embedding] starts at `first`. Logits for each position."""
        last = first + embedded.shape[1]
        x = conditioning + self.from_code(embedded) + self.positions[first:last]
        updated: list[KVCache | None] = []
        for block, cache in zip(self.blocks, caches, strict=True):
            x, cache = block(x, cache)
            updated.append(cache)
        states = self.norm(x).split(1, dim=1)
        return [self.heads[first + i](state) for i, state in enumerate(states)], updated


class DauysState(NamedTuple):
    ear: EarState
    tower: tuple[MambaState | CrossState, ...]
    elapsed: Tensor  # [batch] frames
    context: Tensor  # [batch, 1, width]: the tower's last output, which predicts the next frame
    spoken: Tensor  # [batch, 1, 8]: what `step` chose last, and is saying now


class Dauys(DuplexModel):
    config: DauysConfig

    def __init__(self, config: DauysConfig) -> None:
        super().__init__()
        self.config = config
        tower, ear_width = config.tower, config.ear.width
        self.ear = Ear(config.ear, config.embedding)
        self.ear.requires_grad_(config.ear.trainable)
        self.ear.role.requires_grad_(True)

        self.embed = CodeEmbedding(config.embedding)
        self.roles = nn.Parameter(torch.zeros(2, config.embedding))  # in the tower, in the depth
        self.project = nn.Linear(config.embedding, tower.width)
        self.add_ear = nn.Linear(ear_width, tower.width) if tower.add_ear else None
        # Left to read the ear's state, a tower makes many times the mistakes of the ear's own loss.
        names = config.ear.names
        self.add_name = nn.Linear(names, tower.width, bias=False) if names else None
        values = sum(config.ear.slots)
        self.add_slots = nn.Linear(values, tower.width, bias=False) if values else None
        self.tower: Stack[MambaBlock | CrossBlock] = Stack(
            MambaBlock(tower.width, tower.d_state, len(tower.layout))
            if kind == "M"
            else CrossBlock(tower, ear_width)
            for kind in tower.layout
        )
        self.norm = RMSNorm(tower.width, EPS)

        self.cb0_head = nn.Linear(tower.width, CODEBOOK_SIZE)
        self.depth = DepthDecoder(config.depth, tower.width, config.embedding)
        self.activity_head = nn.Linear(tower.width, ACTIVITY_TIMES * 2)  # for agent and user
        self.to_partner = nn.Linear(tower.width, ear_width)
        self.partner_cb0_head = nn.Linear(ear_width, CODEBOOK_SIZE)
        self.partner_activity_head = nn.Linear(tower.width, 2)

    def initial_state(self, batch: int, remember: bool = True) -> DauysState:
        capacity = self.config.tower.window if remember else 0
        blocks: list[Any] = [*self.tower]  # in training they may be wrapped, which hides their type
        return DauysState(
            self.ear.initial_state(batch),
            tuple(
                block.initial_state(batch, capacity) if kind == "C" else block.initial_state(batch)
                for kind, block in zip(self.config.tower.layout, blocks, strict=True)
            ),
            self.roles.new_zeros(batch, dtype=torch.long),
            self.roles.new_zeros(batch, 1, self.config.tower.width),
            self.roles.new_zeros(batch, 1, CODEBOOKS, dtype=torch.long),
        )

    def heard(self, batch: Batch) -> Heard:
        return Heard(batch.user, batch.features(self.config.ear.input == "features"))

    def advance(
        self, spoken: Tensor, heard: Heard, state: DauysState, dropout: float = 0.0
    ) -> tuple[Tensor, Hearing, DauysState]:
        """Take in frames of both channels. The tower's output at t predicts frame t + 1.

        One row of `heard` and of the ear's state may serve every row of `spoken`.
        """
        hearing, ear_state = self.ear(heard, state.ear, dropout)
        outputs, state = self.respond(spoken, hearing, state._replace(ear=ear_state), dropout)
        return outputs, hearing, state

    def respond(
        self, spoken: Tensor, hearing: Hearing, state: DauysState, dropout: float
    ) -> tuple[Tensor, DauysState]:
        """The tower's part of `advance`."""
        ear = F.rms_norm(hearing.states, hearing.states.shape[-1:], eps=EPS)
        ear = ear.expand(spoken.shape[0], -1, -1)
        own = self.embed(spoken)
        if dropout:  # whole codes, so that one slip in a live call does not derail the answer
            own = own * F.dropout(torch.ones_like(own[..., :1]), dropout)
        x = self.project(own.sum(dim=2) + self.roles[0]).float()
        if self.add_ear:
            x = x + self.add_ear(ear)
        if self.add_name and hearing.names is not None:
            x = x + NAME_GAIN * self.add_name(hearing.names.detach().softmax(dim=-1))
        if self.add_slots and self.ear.slots and hearing.slots is not None:
            x = x + SLOT_GAIN * self.add_slots(self.ear.slots.chances(hearing.slots.detach()))

        span, tower = None, []
        for block, held in zip(self.tower, state.tower, strict=True):
            if isinstance(held, CrossState):
                span = span or locate(state.elapsed, x.shape[1], self.config.tower.window, held.own)
                x, held = block(x, ear, span, held)
            else:
                x, held = block(x, held)
            tower.append(held)
        x = self.norm(x)
        elapsed = state.elapsed + x.shape[1]
        return x, DauysState(state.ear, tuple(tower), elapsed, x[:, -1:], state.spoken)

    def depth_losses(self, contexts: Tensor, codes: Tensor) -> Tensor:
        """[rows, width], [rows, 8] -> negative log-likelihoods of CB1 to CB7, [rows, 7]"""
        conditioning = self.depth.from_tower(contexts)[:, None]
        embedded = self.embed(codes[:, :-1]) + self.roles[1]
        logits, _ = self.depth(conditioning, embedded, 0, [None] * len(self.depth.blocks))
        targets = codes[:, 1:].split(1, dim=1)
        return torch.cat([token_losses(*pair) for pair in zip(logits, targets, strict=True)], 1)

    def score(
        self, batch: Batch, state: DauysState | None = None, first_only: bool = False
    ) -> tuple[Tensor, DauysState | None]:
        before = state or self.initial_state(len(batch), remember=False)
        losses, after = self._score(batch.agent, self.heard(batch), before, first_only)
        return losses, after if state else None

    def score_replies(self, batch: Batch, state: DauysState) -> Tensor:
        """The ear hears only the partner, so it runs once, on the longest row."""
        longest = max(range(len(batch)), key=lambda row: batch.conversations[row].frames)
        heard = Heard(*(part[longest : longest + 1] for part in self.heard(batch)))
        before = repeated(state, len(batch))._replace(ear=state.ear)
        return self._score(batch.agent, heard, before, first_only=False)[0]

    def _score(
        self, spoken: Tensor, heard: Heard, before: DauysState, first_only: bool
    ) -> tuple[Tensor, DauysState]:
        outputs, _, after = self.advance(spoken, heard, before)
        contexts = torch.cat([before.context, outputs[:, :-1]], dim=1)
        losses = token_losses(self.cb0_head(contexts), spoken[..., 0])[..., None]
        if not first_only:
            rest = self.depth_losses(contexts.flatten(0, 1), spoken.flatten(0, 1))
            losses = torch.cat([losses, rest.unflatten(0, contexts.shape[:2])], dim=-1)
        return losses, after

    def step(self, heard: Heard, draw: Draw, state: DauysState) -> tuple[Tensor, DauysState]:
        # Nothing has been chosen for a call's first frame, so it is silent.
        silence = torch.cat([torch.full_like(state.spoken[..., :1], x) for x in SILENCE], dim=-1)
        spoken = torch.where(state.elapsed[:, None, None] == 0, silence, state.spoken)
        context, _, state = self.advance(spoken, heard, state)

        codes = [draw.token(self.cb0_head(context), 0)]
        conditioning = self.depth.from_tower(context)
        caches: list[KVCache | None] = [None] * len(self.depth.blocks)
        for book in range(CODEBOOKS - 1):
            embedded = self.embed(codes[-1], book) + self.roles[1]
            (logits,), caches = self.depth(conditioning, embedded, book, caches)
            codes.append(draw.token(logits, book + 1))
        tokens = torch.cat(codes, dim=1)
        return tokens, state._replace(spoken=tokens[:, None])

    def blocks(self) -> list[nn.Module]:
        return [*self.ear.blocks, *self.tower, *self.depth.blocks]

    def components(self) -> dict[str, int]:
        """Parameter counts, in the rows of the report's table."""
        rows = {
            "Other": ("ear.role", "norm.", "to_partner.", "add_ear.", "add_name.", "add_slots."),
            "Ear embeddings and projection": ("ear.embed.", "ear.project."),
            "Ear": ("ear.",),
            "Model embeddings": ("embed.", "roles"),
            "Tower projection": ("project.",),
            "Tower, Mamba-2": tuple(
                f"tower.{i}." for i, kind in enumerate(self.config.tower.layout) if kind == "M"
            ),
            "Tower, cross-attention": ("tower.",),
            "CB0 head": ("cb0_head.",),
            "Depth decoder": ("depth.",),
            "Activity head": ("activity_head.",),
            "Listening heads": ("partner_",),
        }
        counts = dict.fromkeys([*list(rows)[1:], "Other"], 0)
        for name, parameter in self.named_parameters():
            counts[next(row for row in rows if name.startswith(rows[row]))] += parameter.numel()
        return counts
