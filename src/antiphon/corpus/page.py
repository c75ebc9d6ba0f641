"""A page that plays samples of a corpus over their timelines."""

import random
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation
from antiphon.corpus.export import decode_both
from antiphon.corpus.inspection import findings, summary_rows
from antiphon.corpus.store import Corpus
from antiphon.files import write_text
from antiphon.pages import COLOURS, page, player, table

SAMPLES, SAMPLE_FRAMES, FINDINGS = 8, 500, 500


def write_page(corpus: Corpus, facts: dict[str, Any], path: Path) -> None:
    mimi, count = Mimi.load(), facts["conversations"]
    corpus.require_codec(mimi.fingerprint)
    chosen = set(random.Random(0).sample(range(count), min(SAMPLES, count)))
    body: str = table(["Measure", "Value"], summary_rows(facts))
    body += "<ul>" + "".join(f"<li>{escape(line)}" for line in findings(facts, FINDINGS)) + "</ul>"
    for index, whole in enumerate(corpus.conversations()):
        if index in chosen:
            sample = whole.cut(0, min(whole.frames, SAMPLE_FRAMES))
            turns = [(t.start, role, t) for role, c in sample.channels.items() for t in c.turns]
            lines = [
                (f"{at:.1f} s", role, t.kind, t.text)
                for at, role, t in sorted(turns, key=lambda x: x[0])
            ]
            body += (
                f"<h2>{escape(sample.id)}</h2>{_timeline(sample)}"
                + player(np.concatenate(list(decode_both(mimi, sample))))
                + "<details><summary>Turns</summary>"
                + table(["At", "Who", "Kind", "Text"], lines)
                + "</details>"
            )
    write_text(path, page(f"Corpus {corpus.folder.name}", body))


def _timeline(conversation: Conversation) -> str:
    scale, shapes = 940 / conversation.seconds, []
    for lane, (role, channel) in enumerate(conversation.channels.items()):
        shapes.append(f'<text y="{17 + 28 * lane}" font-size="13">{role}</text>')
        shapes += [
            f'<rect x="{50 + turn.start * scale:.1f}" y="{2 + 28 * lane}" height="22" rx="4" '
            f'width="{(turn.end - turn.start) * scale:.1f}" fill="{COLOURS[lane]}" '
            f'opacity="{0.45 if turn.kind in ("backchannel", "echo") else 1}">'
            f"<title>{escape(f'{turn.kind}: {turn.text}')}</title></rect>"
            for turn in channel.turns
        ]
    ticks = range(0, int(conversation.seconds) + 1, 5 if conversation.seconds > 12 else 1)
    shapes += [f'<text x="{50 + second * scale:.0f}" y="68">{second} s</text>' for second in ticks]
    return f'<svg viewBox="0 0 1000 72" role="img">{"".join(shapes)}</svg>'
