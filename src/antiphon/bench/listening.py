"""How much less likely the model finds its own speech when its partner is replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from antiphon.bench.books import measure_books
from antiphon.bench.generate import complete
from antiphon.bench.partners import (
    OPENING_FRAMES,
    OTHER,
    SILENCE,
    SWAPS,
    TIMED,
    WHY_NOT,
    Mask,
    Partners,
    opening_frames,
    opening_turns,
    speech_frames,
)
from antiphon.bench.report import Report
from antiphon.bench.samples import Sample
from antiphon.bench.subject import Losses, Subject, spliced
from antiphon.codec.constants import CODEBOOKS
from antiphon.conversation import Conversation, Turn
from antiphon.models.dauys.network import CrossBlock, Dauys
from antiphon.progress import track

SPEECH, OPENING, REAL = "all speech", "first 2 s", "loss with the real partner"
PARTS = "history", "forced", "paths", "text"  # the hypotheses H1, H3, H5 and H6
GROUP = 16  # conversations whose variants are held at once
FORCED_FRAMES, FORCED_PAST = 4, 100
NO_OPENINGS = "no turn of the model follows a pause"


def measure_listening(
    subject: Subject, sample: Sample, report: Report, parts: Sequence[str] = PARTS
) -> None:
    """Partner gaps on a corpus's dialogues, and the measures for books on its monologues."""
    if sample.dialogues:
        sample.require_dialogues()
        report.data["listening"] = sample.about
        partners = Partners(subject, sample.dialogues, report.seed)
        count = len(sample.dialogues)
        groups = np.array_split(np.arange(count), -(-count // GROUP))
        for indexes in track(groups, "Listening", len(groups)):
            group = _Group(subject, partners, indexes.tolist(), report)
            group.gaps()
            for part in (part for part in PARTS if part in parts):
                getattr(group, part)()
    if sample.monologues:
        measure_books(subject, sample, report)
    for swap in SWAPS:
        found = sample.dialogues and report[f"CB0 gap/{swap}/{SPEECH}"]
        values = found or (None, None, None)
        report.headlines[swap.replace(" ", "_")] = dict(
            zip(("gap", "low", "high"), values, strict=True)
        )


class _Group:
    """A few conversations, scored with their real partners and then with each replacement."""

    def __init__(
        self, subject: Subject, partners: Partners, indexes: list[int], report: Report
    ) -> None:
        self.subject, self.partners, self.report = subject, partners, report
        self.real = [partners.dialogues[index] for index in indexes]
        self.swapped = {kind: [partners.swap(index, kind) for index in indexes] for kind in SWAPS}
        self.losses = {REAL: subject.losses(self.real)}

    def variant(self, kind: str) -> list[Conversation]:
        return self.real if kind == REAL else [swap.conversation for swap in self.swapped[kind]]

    def _windows(self, conversation: Conversation) -> dict[str, Mask]:
        opening = opening_frames(conversation, opening_turns(conversation))
        return {SPEECH: speech_frames(conversation), OPENING: opening}

    def _add_gaps(
        self, key: str, title: str, losses: dict[str, list[Losses]], streams: slice
    ) -> None:
        table = self.report.table(key, title, "gap", NO_OPENINGS)
        for kind in [*(kind for kind in losses if kind != REAL), REAL]:
            for row, conversation in enumerate(self.real):
                values = losses[kind][row] - (0 if kind == REAL else losses[REAL][row])
                counted = kind == REAL or self.swapped[kind][row].counted
                for window, mask in self._windows(conversation).items():
                    unit: Any = "nats" if kind == REAL else "gap"
                    cell = table.cell(kind, window, unit, WHY_NOT.get(kind, ""))
                    cell.add(conversation.id, values[mask & counted, streams])

    def gaps(self) -> None:
        for kind in SWAPS:
            changed = any(swap.counted.any() for swap in self.swapped[kind])
            self.losses[kind] = (
                self.subject.losses(self.variant(kind)) if changed else self.losses[REAL]
            )
        title = "{}: nats lost when the partner is replaced"
        self._add_gaps("CB0 gap", title.format("CB0"), self.losses, slice(1))
        self._add_gaps("CB1-7 gap", title.format("CB1 to CB7"), self.losses, slice(1, CODEBOOKS))
        if self.subject.has_text:
            self._add_gaps("text gap", title.format("Text"), self.losses, slice(CODEBOOKS, None))

        kinds = self.report.table(
            "turn type", "CB0 gap by the type of the model's turn (H7)", "gap"
        )
        for row, conversation in enumerate(self.real):
            gaps = {k: (self.losses[k][row] - self.losses[REAL][row])[:, 0] for k in self.swapped}
            speech = speech_frames(conversation)
            for turn in conversation.agent.turns:
                for kind in (TIMED, SILENCE):
                    gap = gaps[kind][turn.frames][speech[turn.frames]]
                    kinds.cell(turn.kind, kind).add(conversation.id, gap)
            if speech.any():
                mean = float(gaps[TIMED][speech].mean())
                text = f"{conversation.id}: timed-swap gap {mean:+.3f}"
                case = self.subject.case(-mean, text, conversation.cut(0, 10 * OPENING_FRAMES))
                self.report.note_case("listening", case)

    def _chosen_turns(self) -> list[tuple[int, Turn]]:
        """The first and the last turn after a pause, in each row."""
        turns = [opening_turns(conversation) for conversation in self.real]
        return [(row, turn) for row, own in enumerate(turns) for turn in own[:1] + own[1:][-1:]]

    def history(self) -> None:
        title = "CB0 gap in a turn's first 2 s, with the model's own past silenced (H1)"
        table, chosen = (
            self.report.table("history", title, "gap", NO_OPENINGS),
            self._chosen_turns(),
        )
        erased = {}
        for kind in (REAL, TIMED, SILENCE):
            variants = self.variant(kind)
            alone = [self._without_past(variants[row], turn) for row, turn in chosen]
            erased[kind] = self.subject.losses(alone, cb0_only=True)
        for kind in (TIMED, SILENCE, REAL):
            unit: Any = "nats" if kind == REAL else "gap"
            cells = [table.cell(kind, "kept", unit), table.cell(kind, "erased", unit)]
            cells.append(table.cell(kind, "change"))
            for index, (row, turn) in enumerate(chosen):
                frames = np.flatnonzero(opening_frames(self.real[row], [turn]))
                kept, gone = self.losses[kind][row][frames, 0], erased[kind][index][frames, 0]
                if kind != REAL:
                    kept = kept - self.losses[REAL][row][frames, 0]
                    gone = gone - erased[REAL][index][frames, 0]
                for cell, values in zip(cells, (kept, gone, gone - kept), strict=True):
                    cell.add(self.real[row].id, values)

    def _without_past(self, conversation: Conversation, turn: Turn) -> Conversation:
        start = turn.frames.start
        cut, past = conversation.cut(0, start + OPENING_FRAMES + 1), np.arange(start)
        agent = spliced(cut.agent, past, self.subject.silence(start), past)
        turns = tuple(later for later in agent.turns if later.start >= turn.start)
        return replace(cut, agent=replace(agent, turns=turns))

    def forced(self) -> None:
        title = (
            f"How often a reply goes on like the one whose first {FORCED_FRAMES} frames it got (H3)"
        )
        absent = "it takes two different turns of a second or more, each after a pause"
        table = self.report.table("forced", title, "share", absent)
        replies = [
            (row, turn, self.real[row].agent.codes[turn.frames][:OPENING_FRAMES])
            for row, turn in self._chosen_turns()
        ]
        replies = [reply for reply in replies if len(reply[2]) >= 3 * FORCED_FRAMES]
        for name, swaps in (("another reply's opening", True), ("its own opening", False)):
            cell, trials, windows = table.cell(name), [], []
            for index, (row, turn, own) in enumerate(replies):
                others = replies[index + 1 :] + replies[:index]
                rivals = (
                    c for r, t, c in others if r != row and (t.text != turn.text or not t.text)
                )
                if (rival := next(rivals, None)) is not None:
                    given, withheld = (rival, own) if swaps else (own, rival)
                    trials.append((self.real[row].id, given, withheld))
                    windows.append(self._opened_with(self.real[row], turn, given))
            for (item, given, withheld), said in zip(trials, self._rests(windows), strict=True):
                length = min(len(given), len(withheld))
                alike = [
                    np.isin(said[: length - FORCED_FRAMES], codes[FORCED_FRAMES:length, 0]).sum()
                    for codes in (given, withheld)
                ]
                cell.add(item, (np.sign(alike[0] - alike[1]) + 1) / 2)

    def _opened_with(self, conversation: Conversation, turn: Turn, reply: Any) -> Conversation:
        """The agent's codes are -1 from the end of the forced frames on."""
        start = turn.frames.start
        first = max(start - FORCED_PAST, 0)
        window = conversation.cut(first, start + OPENING_FRAMES)
        codes = window.agent.codes.copy()
        codes[start - first :] = -1
        codes[start - first :][:FORCED_FRAMES] = reply[:FORCED_FRAMES]
        return replace(window, agent=replace(window.agent, codes=codes))

    def _rests(self, windows: list[Conversation]) -> Iterator[Any]:
        """The CB0 codes that the model chooses in each."""
        for batch in self.subject.batches(windows):
            said = complete(self.subject.network, batch, batch.agent)[..., 0].cpu().numpy()
            for codes, window in zip(said, batch.conversations, strict=True):
                yield codes[: window.frames][window.agent.codes[:, 0] < 0]

    def paths(self) -> None:
        title = "CB0 over all speech, with one path from the ear switched off (H5)"
        table = self.report.table("path off", title, "gap", "only Dauys has an ear")
        paths = _ear_paths(self.subject.network)
        if not paths:
            table.cell("any", TIMED)
        for name, module in paths.items():
            with _silenced(module):
                real, timed = (self.subject.losses(self.variant(k), True) for k in (REAL, TIMED))
            for row, conversation in enumerate(self.real):
                speech = speech_frames(conversation)
                off, on = real[row][speech, 0], self.losses[REAL][row][speech, 0]
                table.cell(name, TIMED).add(conversation.id, timed[row][speech, 0] - off)
                table.cell(name, "rise in loss").add(conversation.id, off - on)

    def text(self) -> None:
        key, title = "greedy text", "CB0 gap when the text is the model's guess, not fixed (H6)"
        if not self.subject.has_text:
            self.report.table(key, title, "gap", "this model has no text stream").cell(
                TIMED, SPEECH
            )
            return
        kinds = REAL, OTHER, SILENCE, TIMED
        losses = {kind: self.subject.losses(self.variant(kind), guess=True) for kind in kinds}
        self._add_gaps(key, title, losses, slice(1))


def _ear_paths(network: nn.Module) -> dict[str, nn.Module]:
    if not isinstance(network, Dauys):
        return {}
    paths: dict[str, nn.Module] = {
        f"cross-attention in block {index}": block.ear.out_proj
        for index, block in enumerate(network.tower)
        if isinstance(block, CrossBlock)
    }
    return paths | ({"the sum at the input": network.add_ear} if network.add_ear else {})


def _silenced(module: nn.Module) -> Any:
    """A context in which its output is zero."""
    return module.register_forward_hook(lambda _, __, output: torch.zeros_like(output))
