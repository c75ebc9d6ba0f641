"""Moshi: a temporal transformer over 17 delayed streams, and a depth transformer in each frame.

A frame's streams are the text, the agent's 8 codebooks and the user's 8. All but the text and
the two first codebooks run one position late: position p makes the text and CB0 of frame p, and
the other codebooks of frame p - 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, SILENCE
from antiphon.layers.attention import Attention, KVCache, Span, attend_within_frame, locate
from antiphon.layers.mlp import GatedMLP
from antiphon.layers.norm import RMSNorm
from antiphon.layers.stack import Stack
from antiphon.models.batch import Batch
from antiphon.models.config import DepthConfig, MoshiConfig
from antiphon.models.interface import Draw, DuplexModel, Heard, token_losses
from antiphon.models.moshi.lora import add_adapters
from antiphon.text.placement import UNTRANSCRIBED, TextStream
from antiphon.text.tokenizer import Tokenizer

EPS = 1e-8
STREAMS = 1 + 2 * CODEBOOKS
USER = 1 + CODEBOOKS  # where the user's streams begin
TEXT = CODEBOOKS  # the text's place among the tokens that are scored and drawn


class Block(nn.Module):
    def __init__(self, config: MoshiConfig) -> None:
        super().__init__()
        self.norms = Stack(RMSNorm(config.width, EPS) for _ in range(2))
        self.attention = Attention(config.width, config.heads, bias=False)
        self.mlp = GatedMLP(config.width, config.hidden, bias=False)

    def forward(self, x: Tensor, span: Span, cache: KVCache) -> tuple[Tensor, KVCache]:
        y, cache = self.attention(self.norms[0](x), span, cache)
        x = x + y
        return x + self.mlp(self.norms[1](x)), cache


class DepthBlock(nn.Module):
    """Each codebook's step has weights of its own. Only the norms are shared."""

    def __init__(self, config: DepthConfig) -> None:
        super().__init__()
        width, books = config.width, range(CODEBOOKS)
        self.norms = Stack(RMSNorm(width, EPS) for _ in range(2))
        self.attention = Stack(Attention(width, config.heads, bias=False) for _ in books)
        self.mlp = Stack(GatedMLP(width, config.hidden, bias=False) for _ in books)

    def forward(
        self, steps: list[Tensor], first: int, earlier: KVCache | None
    ) -> tuple[list[Tensor], KVCache]:
        """Each step is [rows, 1, width]. They start at codebook `first`."""
        books = range(first, first + len(steps))
        projected = [
            self.attention[b].project(self.norms[0](x)) for b, x in enumerate(steps, first)
        ]
        joined = (torch.cat(parts, dim=2) for parts in zip(*projected, strict=True))
        q, k, v = joined if len(steps) > 1 else projected[0]
        attended, cache = attend_within_frame(q, k, v, earlier)
        outputs = []
        for book, x, y in zip(books, steps, attended.split(1, dim=2), strict=True):
            x = x + self.attention[book].merge(y)
            outputs.append(x + self.mlp[book](self.norms[1](x)))
        return outputs, cache


class Depth(nn.Module):
    """Step 0 reads the text token, and step i codebook i - 1. Step i predicts codebook i."""

    def __init__(self, config: MoshiConfig) -> None:
        super().__init__()
        width, books = config.depth.width, range(CODEBOOKS)
        self.inputs = Stack(nn.Linear(config.width, width, bias=False) for _ in books)
        self.text = _embedding(config.pieces, width)
        self.codes = Stack(_embedding(CODEBOOK_SIZE, width) for _ in books[1:])
        self.blocks = Stack(DepthBlock(config.depth) for _ in range(config.depth.blocks))
        self.heads = Stack(nn.Linear(width, CODEBOOK_SIZE, bias=False) for _ in books)

    def forward(
        self, context: Tensor, tokens: list[Tensor], first: int, caches: list[KVCache | None]
    ) -> tuple[list[Tensor], list[KVCache | None]]:
        """[rows, 1, width] and each step's token [rows, 1] -> each step's logits."""
        steps = [
            self.inputs[book](context)
            + (self.codes[book - 1](token) if book else _embed_text(self.text, token))
            for book, token in enumerate(tokens, first)
        ]
        updated: list[KVCache | None] = []
        for block, cache in zip(self.blocks, caches, strict=True):
            steps, cache = block(steps, first, cache)
            updated.append(cache)
        return [self.heads[book](x) for book, x in enumerate(steps, first)], updated


class MoshiState(NamedTuple):
    caches: tuple[KVCache, ...]
    elapsed: Tensor  # [batch] positions
    recent: Tensor  # [batch, 2, 17]: the last two frames; `step` has only begun the later one


class Moshi(DuplexModel):
    config: MoshiConfig

    def __init__(self, config: MoshiConfig, tokenizer: Tokenizer | None = None) -> None:
        """Only scoring needs the tokenizer."""
        super().__init__()
        self.config, self.tokenizer = config, tokenizer
        self.text = _embedding(config.pieces, config.width)
        self.codes = Stack(_embedding(CODEBOOK_SIZE, config.width) for _ in range(2 * CODEBOOKS))
        self.temporal = Stack(Block(config) for _ in range(config.blocks))
        self.norm = RMSNorm(config.width, EPS)
        self.text_head = nn.Linear(config.width, config.pieces, bias=False)
        self.depth = Depth(config)
        if config.lora:
            add_adapters(self, config)

    def initial_state(self, batch: int, remember: bool = True) -> MoshiState:
        capacity, like = self.config.context if remember else 0, self.norm.weight
        return MoshiState(
            tuple(block.attention.initial_state(batch, capacity) for block in self.temporal),
            like.new_zeros(batch, dtype=torch.long),
            like.new_zeros(batch, 2, STREAMS, dtype=torch.long),
        )

    def heard(self, batch: Batch) -> Heard:
        return Heard(batch.user, batch.features(needed=False))

    def frames(self, batch: Batch) -> Tensor:
        """All streams, undelayed: [batch, frames, 17]."""
        assert self.tokenizer is not None
        text = batch.text(TextStream(self.tokenizer, self.config.pad, self.config.end_of_pad))
        return torch.cat([text[..., None], batch.agent, batch.user], dim=-1)

    def _delayed(self, frames: Tensor, elapsed: Tensor) -> Tensor:
        """Positions from `elapsed` - 1 on, out of frames from `elapsed` - 2 on."""
        stream = torch.arange(STREAMS, device=frames.device)
        late = (stream > 1) & (stream != USER)
        position = elapsed[:, None] + torch.arange(-1, frames.shape[1] - 2, device=frames.device)
        start = torch.where(stream == 0, self.config.pieces, CODEBOOK_SIZE)
        tokens = torch.where(late, frames[:, :-1], frames[:, 1:])
        return torch.where(position[..., None] < late.long(), start, tokens)

    def _attend(self, inputs: Tensor, state: MoshiState) -> tuple[Tensor, tuple[KVCache, ...]]:
        """Delayed tokens [batch, positions, 17] -> the contexts that predict the next ones."""
        text, *codes = inputs.unbind(dim=-1)
        x = _embed_text(self.text, text)
        for table, code in zip(self.codes, codes, strict=True):
            x = x + table(code)
        window, base = self.config.context, self.config.rotary_base
        span, caches = locate(state.elapsed, x.shape[1], window, state.caches[0], base), []
        for block, cache in zip(self.temporal, state.caches, strict=True):
            x, cache = block(x, span, cache)
            caches.append(cache)
        return self.norm(x), tuple(caches)

    def advance(self, frames: Tensor, state: MoshiState) -> tuple[Tensor, Tensor, MoshiState]:
        """Take in whole frames. For each position: its context, and its delayed tokens."""
        joined = torch.cat([state.recent, frames], dim=1)
        delayed = self._delayed(joined, state.elapsed)
        contexts, caches = self._attend(delayed[:, :-1], state)
        after = MoshiState(caches, state.elapsed + frames.shape[1], joined[:, -2:])
        return contexts, delayed[:, 1:], after

    def logits(self, contexts: Tensor, delayed: Tensor, books: int = CODEBOOKS) -> list[Tensor]:
        """[batch, positions, vocabulary] for each codebook and then the text, in delayed time."""
        tokens = list(delayed.flatten(0, 1)[:, :books].split(1, dim=1))
        rows = contexts.flatten(0, 1)[:, None]
        audio, _ = self.depth(rows, tokens, 0, [None] * len(self.depth.blocks))
        return [*(x.view(*contexts.shape[:2], -1) for x in audio), self.text_head(contexts)]

    def losses(self, logits: list[Tensor], delayed: Tensor) -> Tensor:
        """[batch, frames, codebooks + 1], undelayed. Mask it with `scorable`."""
        *audio, text = logits
        codes = delayed[..., 1:USER].clamp(max=CODEBOOK_SIZE - 1)  # a start token is no target
        first, *late = (token_losses(x, codes[..., book]) for book, x in enumerate(audio))
        columns = [first, *(losses.roll(-1, dims=1) for losses in late)]
        return torch.stack([*columns, token_losses(text, delayed[..., 0].clamp(min=0))], dim=-1)

    def scorable(self, batch: Batch) -> Tensor:
        """[batch, frames, 9]. A row's last frame has its late codebooks past the end."""
        frames = self.frames(batch)
        lengths = frames.new_tensor([c.frames for c in batch.conversations])
        left = lengths[:, None] - torch.arange(frames.shape[1], device=frames.device)
        transcribed = (left > 0) & (frames[..., 0] != UNTRANSCRIBED)
        return torch.stack([left > 0, *[left > 1] * (CODEBOOKS - 1), transcribed], dim=-1)

    def score(
        self, batch: Batch, state: MoshiState | None = None, first_only: bool = False
    ) -> tuple[Tensor, MoshiState | None]:
        before = state or self.initial_state(len(batch), remember=False)
        contexts, delayed, after = self.advance(self.frames(batch), before)
        books = 1 if first_only else CODEBOOKS
        losses = self.losses(self.logits(contexts, delayed, books), delayed)
        losses = losses * self.scorable(batch)[..., [*range(books), TEXT]]
        return losses.sum(dim=-1, keepdim=True) if first_only else losses, after if state else None

    def step(self, heard: Heard, draw: Draw, state: MoshiState) -> tuple[Tensor, MoshiState]:
        """Finish the frame that the last step began, and begin the next.

        As in Kyutai's `LMGen`, a call's first step only begins a frame: what it hears is dropped.
        """
        finished, begun = state.recent.split(1, dim=1)
        text = draw.unless_forced(begun[..., 0], TEXT)
        codes = [draw.unless_forced(begun[..., 1], 0)]
        unknown = begun[..., 2:USER]  # the late codebooks, which this position does not read
        partial = torch.cat([text[..., None], codes[0][..., None], unknown, heard.codes], dim=-1)
        inputs = self._delayed(torch.cat([finished, partial], dim=1), state.elapsed)
        context, caches = self._attend(inputs, state)

        drawn = [draw.sample(self.text_head(context), TEXT)]
        within: list[KVCache | None] = [None] * len(self.depth.blocks)
        for book in range(CODEBOOKS):
            (logits,), within = self.depth(context, drawn[-1:], book, within)
            drawn.append(draw.token(logits, book) if book else draw.sample(logits, book))
        codes += drawn[2:]

        frame = torch.cat([text, *codes, heard.codes[:, 0]], dim=1)
        following = F.pad(torch.cat(drawn[:2], dim=1), (0, STREAMS - 2))
        quiet = torch.cat([torch.full_like(text, x) for x in (*SILENCE, self.config.pad)], dim=1)
        empty = (state.elapsed[:, None] == 0) & (draw.forced < 0)
        spoken = torch.where(empty, quiet, torch.cat([*codes, text], dim=1))
        return spoken, MoshiState(caches, state.elapsed + 1, torch.stack([frame, following], dim=1))

    def blocks(self) -> list[nn.Module]:
        return [*self.temporal, *self.depth.blocks]

    def components(self) -> dict[str, int]:
        rows = {
            "Text embeddings": ("text.", "depth.text."),
            "Audio embeddings": ("codes.", "depth.codes."),
            "Temporal transformer": ("temporal.", "norm."),
            "Text head": ("text_head.",),
            "Audio heads": ("depth.heads.",),
            "Depth transformer": ("depth.",),
        }
        return self._count_by(rows)


def _embedding(tokens: int, width: int) -> nn.Embedding:
    """With one more row, for the start token."""
    table = nn.Embedding(tokens + 1, width)
    table.weight.data *= width**-0.5
    return table


def _embed_text(table: nn.Module, tokens: Tensor) -> Tensor:
    return table(tokens.clamp(min=0)) * (tokens != UNTRANSCRIBED)[..., None]
