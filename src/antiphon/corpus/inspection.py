"""What a corpus holds, as measured from its stored conversations."""

from collections import Counter
from typing import Any

import numpy as np

from antiphon.audio import FRAME_RATE
from antiphon.corpus.store import Corpus
from antiphon.corpus.turns import TurnTaking
from antiphon.progress import track
from antiphon.text.tokenizer import Tokenizer


class Tally:
    """Seconds, counted to the millisecond so that memory does not grow with the corpus."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, seconds: list[float]) -> None:
        self._counts.update(round(value * 1000) for value in seconds)

    def summary(self) -> dict[str, Any]:
        values = sorted(self._counts)
        if not values:
            return {"count": 0, "median": None, "longest": None, "below_zero": None}
        running = np.cumsum([self._counts[value] for value in values])
        return {
            "count": int(running[-1]),
            "median": values[int(np.searchsorted(running, running[-1] / 2))] / 1000,
            "longest": values[-1] / 1000,
            "below_zero": sum(n for value, n in self._counts.items() if value < 0)
            / int(running[-1]),
        }


def inspect_corpus(corpus: Corpus, tokenizer: Tokenizer | None = None) -> dict[str, Any]:
    frames: Counter[str] = Counter()
    spoken: Counter[str] = Counter()
    words: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    tallies = {name: Tally() for name in ("gaps", "yields", "pauses")}
    count = backchannels = 0
    suspects = {}
    for conversation in track(corpus.conversations(), "Inspecting", None):
        count += 1
        frames[conversation.language] += conversation.frames
        taking = TurnTaking()
        taking.add(conversation.agent.turns, conversation.user.turns)
        backchannels += taking.backchannels
        for name, tally in tallies.items():
            tally.add(getattr(taking, name))
        for role, channel in conversation.channels.items():
            spoken[channel.speaker or f"unnamed {role}"] += int(channel.active.sum())
            said = [
                word for turn in channel.turns if turn.kind != "echo" for word in turn.text.split()
            ]
            words[conversation.language] += len(said)
            tokens[conversation.language] += (
                sum(map(len, tokenizer.encode(said))) if tokenizer else 0
            )
        if conversation.notes:
            suspects[conversation.id] = list(conversation.notes)

    gaps, yields, pauses = (tally.summary() for tally in tallies.values())
    facts = {
        "conversations": count,
        "hours": _hours(frames.total()),
        "complete": corpus.complete,
        **corpus.manifest.model_dump(exclude={"made_from", "skipped"}),
        "hours_by_language": {name: _hours(n) for name, n in frames.most_common()},
        "hours_spoken_by_speaker": {name: _hours(n) for name, n in spoken.most_common() if n},
        "words": words.total(),
        "tokens_per_word": {k: tokens[k] / n for k, n in words.items() if n} if tokenizer else None,
        "turn_changes": gaps["count"],
        "median_gap": gaps["median"],
        "overlapping_changes": gaps["below_zero"],
        "interruptions": yields["count"],
        "median_yield": yields["median"],
        "longest_yield": yields["longest"],
        "backchannels": backchannels,
        "pauses": pauses["count"],
        "suspects": suspects,
        "skipped": corpus.skipped,
    }
    return facts | {"warnings": _warnings(facts)}


def _hours(frames: int) -> float:
    return frames / FRAME_RATE / 3600


def _warnings(facts: dict[str, Any]) -> list[str]:
    warnings = []
    if not facts["complete"]:
        warnings.append("The corpus is unfinished: run the command that made it again.")
    if facts["conversations"] and not facts["interruptions"]:
        warnings.append("Nobody ever interrupts, so a model trained on this alone will not yield.")
    return warnings


def summary_rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [("Conversations", f"{facts['conversations']:,}"), ("Hours", f"{facts['hours']:,.3f}")]
    rows += [(f"Hours in {name}", f"{h:,.3f}") for name, h in facts["hours_by_language"].items()]
    speakers = list(facts["hours_spoken_by_speaker"].items())
    rows += [("Speakers", f"{len(speakers):,}")]
    rows += [(f"Hours spoken by {name[:40]}", f"{hours:,.3f}") for name, hours in speakers[:5]]
    rows += [("Words", f"{facts['words']:,}")]
    rows += [
        (f"Tokens a word in {k}", f"{v:.2f}") for k, v in (facts["tokens_per_word"] or {}).items()
    ]
    changes, interruptions = f"{facts['turn_changes']:,}", f"{facts['interruptions']:,}"
    if facts["turn_changes"]:
        changes += (
            f": median gap {facts['median_gap']:.2f} s, {facts['overlapping_changes']:.0%} overlap"
        )
    if facts["interruptions"]:
        interruptions += f": the other yields in {facts['median_yield']:.2f} s (median)"
    rows += [("Turn changes", changes), ("Interruptions", interruptions)]
    rows += [("Backchannels", f"{facts['backchannels']:,}"), ("Pauses", f"{facts['pauses']:,}")]
    rows += [(f"Texts that lost {kind}", f"{n:,}") for kind, n in facts["cleaned"].items()]
    return [
        *rows,
        ("Look wrong", f"{len(facts['suspects']):,}"),
        ("Skipped", f"{len(facts['skipped']):,}"),
    ]


def findings(facts: dict[str, Any], limit: int) -> list[str]:
    """Lines for people to read, with at most `limit` of each kind."""
    skipped = [f"skipped {why}" for why in facts["skipped"]]
    suspects = [f"{name}: {'; '.join(notes)}" for name, notes in facts["suspects"].items()]
    lines = []
    for kind in (skipped, suspects):
        lines += kind[:limit]
        if len(kind) > limit:
            lines.append(f"... and {len(kind) - limit:,} more; `data inspect --json` lists all")
    return [*lines, *facts["warnings"]]
