"""Long monologues: whether order, the model's own past and what comes next mean anything to it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from antiphon.bench.partners import OPENING_FRAMES, speech_frames
from antiphon.bench.report import Report
from antiphon.bench.samples import Sample, strangers
from antiphon.bench.statistics import credit
from antiphon.bench.subject import ALL, CB0, Subject, spliced
from antiphon.codec.constants import CODEBOOKS
from antiphon.conversation import Channel, Conversation
from antiphon.corpus.views import book
from antiphon.errors import CorpusError
from antiphon.files import seed_of
from antiphon.models.batch import Batch
from antiphon.models.dauys.intent import SEGMENT, Intent
from antiphon.models.dauys.network import Dauys
from antiphon.progress import track

SECOND = 12  # frames
PASSAGE, MIN_PASSAGE = 15 * SECOND, 6 * SECOND  # two thirds are heard, and the rest is spoken
CHUNK, FIRST_SCORED_CHUNK = 8 * SECOND, 2
CHOICES = 8
STREAMS = {ALL: slice(CODEBOOKS), CB0: slice(1)}


def measure_books(subject: Subject, sample: Sample, report: Report) -> None:
    if not sample.monologues:
        raise CorpusError(f"{sample.folder}: holds no monologues to read as books")
    report.data["books"] = sample.about
    books = [replace(c, user=subject.silence(c.frames)) for c in sample.monologues]
    network, intent = subject.network, None
    if isinstance(network, Dauys):
        intent = Intent.load(network, subject.folder.weights.with_name("heads.safetensors"))
    donors = strangers([c.agent.speaker for c in books], report.seed)
    for monologue, donor in track(zip(books, donors, strict=True), "Books", len(books)):
        random = np.random.default_rng(seed_of(report.seed, monologue.id))
        _meaning(subject, monologue, random, report)
        _carried_state(subject, monologue, books[donor], random, report)
        _intent(subject, intent and intent.to(subject.device), monologue, random, report)


def _shuffled(channel: Channel, start: int, stop: int, random: Generator) -> Channel:
    """The whole seconds before `stop` in another order."""
    seconds = (stop - start) // SECOND
    frames = np.arange(stop - seconds * SECOND, stop).reshape(seconds, SECOND)
    order = random.permutation(seconds)
    order = np.roll(order, 1) if (order == np.arange(seconds)).all() else order
    return spliced(channel, frames.ravel(), channel, frames[order].ravel())


def _meaning(subject: Subject, monologue: Conversation, random: Generator, report: Report) -> None:
    title = "CB0 nats lost when what was heard is shuffled, all but its last second"
    table = report.table("meaning", title, "gap", "no recording lasts 6 s")
    variants = []
    for start in range(0, monologue.frames - MIN_PASSAGE + 1, PASSAGE):
        passage = monologue.cut(start, start + PASSAGE)
        split = 2 * passage.frames // 3
        real = book(passage, split)
        users = [real.user, *(_shuffled(real.user, 0, split - SECOND, random) for _ in range(2))]
        variants.append([replace(real, user=user) for user in users])
    as_spoken, first, second = (
        subject.losses([passage[index] for passage in variants], cb0_only=True, guess=True)
        for index in range(3)
    )
    pairs = {"meaning gap": (first, as_spoken), "noise control": (second, first)}
    for name, (changed, base) in pairs.items():
        whole, opening = table.cell(name, "all speech"), table.cell(name, "first 2 s")
        for index, (real, *_) in enumerate(variants):
            gap, frames = changed[index] - base[index], np.flatnonzero(speech_frames(real))
            early = frames < 2 * real.frames // 3 + OPENING_FRAMES
            whole.add(monologue.id, gap[frames, 0])
            opening.add(monologue.id, gap[frames[early], 0])


def _chunks(monologue: Conversation) -> list[Conversation]:
    edges = pairwise(range(0, monologue.frames + 1, CHUNK))
    return [book(monologue.cut(start, stop), CHUNK // 2) for start, stop in edges]


@torch.no_grad()
def _carried_state(
    subject: Subject, own: Conversation, other: Conversation, random: Generator, report: Report
) -> None:
    title = "Nats saved by a state from earlier chunks, against a reset one"
    table = report.table("state", title, "gap", "no recording lasts 24 s")
    mixed = replace(own.agent, turns=())
    for start in range(0, own.frames - CHUNK + 1, CHUNK):
        mixed = _shuffled(mixed, start, start + CHUNK, random)
    chunks = _chunks(own)
    pasts = {
        "carried": chunks,
        "shuffled": _chunks(replace(own, agent=mixed)),
        "another speaker's": _chunks(other) if other.agent.speaker != own.agent.speaker else [],
    }
    reset = subject.losses(chunks[FIRST_SCORED_CHUNK:])
    for name, past in pasts.items():
        absent = "it takes long recordings of two named speakers" * (name == "another speaker's")
        cells = {column: table.cell(name, column, absent=absent) for column in STREAMS}
        state = subject.fresh_state(own.frames)
        for index, earlier in enumerate(past[: len(chunks) - 1] if reset else [], 1):
            _, state = subject.network.score(Batch([earlier], subject.device), state, True)
            if index >= FIRST_SCORED_CHUNK:
                (carried,) = subject.losses_after(state, [chunks[index]])
                saved = (reset[index - FIRST_SCORED_CHUNK] - carried)[speech_frames(chunks[index])]
                for column, streams in STREAMS.items():
                    cells[column].add(own.id, saved[:, streams])


def _intent(
    subject: Subject,
    intent: Intent | None,
    monologue: Conversation,
    random: Generator,
    report: Report,
) -> None:
    title = f"How often the true next second is chosen among {CHOICES} of the same recording"
    table = report.table("intent", title, "rate", "no recording has 20 s of speech")
    no_head = "" if intent else "this model has no intent head"
    by_head = table.cell("by the intent head", absent=no_head)
    by_loss, chance = table.cell("by CB0 likelihood"), table.cell("chance")
    speech = replace(monologue.agent, turns=())  # without words, which would give the choice away
    starts = [
        start
        for start in range(0, monologue.frames - SEGMENT + 1, SEGMENT)
        if speech.active[start : start + SEGMENT].mean() > 0.5
    ]
    context = 2 * PASSAGE // 3
    for start in [start for start in starts if start >= context][:: PASSAGE // SEGMENT]:
        unheard = [other for other in starts if not start - context <= other <= start]
        if len(unheard) < CHOICES - 1:
            continue
        choices = [start, *random.choice(unheard, CHOICES - 1, replace=False)]
        past = book(monologue.cut(start - context, start), context - 2 * SECOND)
        futures = [subject.alone(speech.cut(at, at + SEGMENT)) for at in choices]
        state = subject.state_after(past, SEGMENT)
        losses = [float(x[:, 0].sum()) for x in subject.losses_after(state, futures)]
        by_loss.add(monologue.id, credit(losses, 0))
        chance.add(monologue.id, 1 / CHOICES)
        if intent:
            by_head.add(monologue.id, credit(_against(intent, state, futures, subject), 0))


@torch.no_grad()
def _against(intent: Intent, state: Any, futures: list[Conversation], subject: Subject) -> Any:
    """The intent head's scores, as losses."""
    codes = Batch(futures, subject.device).agent[None]
    valid = torch.ones(codes.shape[:2], dtype=torch.bool, device=subject.device)
    return -intent.scores(state.context, codes, valid).flatten().cpu().numpy()
