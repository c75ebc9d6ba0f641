"""The conversations of a corpus that a bench runs on."""

import heapq
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from antiphon.audio import FRAME_RATE
from antiphon.bench.subject import Subject
from antiphon.conversation import Conversation
from antiphon.corpus.store import Corpus
from antiphon.errors import CorpusError
from antiphon.files import digest, seed_of

SECONDS = 120  # of each conversation, by default


@dataclass(frozen=True)
class Sample:
    folder: Path
    dialogues: list[Conversation]
    monologues: list[Conversation]
    about: dict[str, Any]

    def require_dialogues(self) -> None:
        if len(self.dialogues) < 2:
            raise CorpusError(
                f"{self.folder}: too few conversations to swap partners: it takes 2 in which "
                f"both sides speak, and there are {len(self.dialogues)}"
            )


def draw_sample(subject: Subject, folder: Path, limit: int, seconds: float, seed: int) -> Sample:
    """At most `limit` conversations, each cut to its first `seconds`, read in flat memory."""
    corpus = Corpus.open(folder)
    corpus.require_codec(subject.mimi.fingerprint)
    if not corpus.complete:
        raise CorpusError(f"{folder}: is unfinished; run the command that made it again")
    frames = round(seconds * FRAME_RATE)
    beginnings = (_beginning(c, frames) for c in corpus.conversations(ear=True))
    spoken = (c for c in beginnings if (c.agent.active & c.agent.scored).any())
    chosen = heapq.nsmallest(limit, spoken, key=lambda c: seed_of(seed, c.id))
    if not chosen:
        raise CorpusError(f"{folder}: the agent speaks in none of its conversations")
    chosen.sort(key=lambda c: (c.frames, c.id))
    about = {
        "corpus": folder.resolve().name,
        "identity": digest(corpus.manifest.made_from, [(c.id, c.frames) for c in chosen]),
        "conversations": len(chosen),
        "seconds": round(sum(c.seconds for c in chosen), 2),
        "codec": corpus.manifest.codec,
    }
    dialogues = [c for c in chosen if c.user.active.any()]
    return Sample(folder, dialogues, [c for c in chosen if not c.user.active.any()], about)


def _beginning(conversation: Conversation, frames: int) -> Conversation:
    """With arrays of its own: views would keep whole shards in memory."""
    cut = conversation.cut(0, frames)
    agent, user = (
        replace(
            side,
            codes=side.codes.copy(),
            active=side.active.copy(),
            scored=side.scored.copy(),
            ear=None if side.ear is None else side.ear.copy(),
            units=None,
        )
        for side in (cut.agent, cut.user)
    )
    return replace(cut, agent=agent, user=user)


def strangers(speakers: list[str], seed: int) -> list[int]:
    """For each conversation another one: with another speaker, unless there is none."""
    order = np.random.default_rng(seed).permutation(len(speakers)).tolist()
    found = [0] * len(order)
    for place, own in enumerate(order):
        later = (order[(place + step) % len(order)] for step in range(1, len(order)))
        others = (other for other in later if speakers[other] != speakers[own] or not speakers[own])
        found[own] = next(others, order[(place + 1) % len(order)])
    return found
