"""Whether the model finds a right clip likelier than a wrong one, spoken on its own channel."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from antiphon.audio import FRAME, RATE, Samples
from antiphon.bench.pair_sets import Pair
from antiphon.bench.report import Case, Report
from antiphon.bench.statistics import credit
from antiphon.bench.subject import ALL, CB0, Subject
from antiphon.codec.constants import CODEBOOKS
from antiphon.conversation import Channel
from antiphon.files import digest, seed_of
from antiphon.progress import track
from antiphon.synth.clips import Clip, synthesise_all
from antiphon.workers import cores

COLUMNS = f"{CB0}, summed", f"{CB0}, per token", f"{ALL}, summed", f"{ALL}, per token"
LEAD_FRAMES = 2  # of silence, not scored: a call's first frame is predicted from nothing


def choose(pairs: Sequence[Pair], limit: int | None, seed: int) -> list[Pair]:
    """A seeded sample of ids, each with all its voices."""
    kept = set(sorted({pair.id for pair in pairs}, key=partial(seed_of, seed))[:limit])
    return [pair for pair in pairs if pair.id in kept]


def _costs(subject: Subject, pair: Pair) -> np.ndarray:
    """[right and wrong, COLUMNS]. Each clip runs alone, so that equal clips tie exactly."""
    rows = []
    for sound in pair.sounds():
        codes = subject.mimi.encode(np.pad(sound, (LEAD_FRAMES * FRAME, FRAME)))
        (losses,) = subject.losses([subject.alone(Channel.of("", codes))], guess=True)
        scored = losses[LEAD_FRAMES:-1].astype(np.float64)
        parts = scored[:, 0], scored[:, :CODEBOOKS]
        rows.append([value for part in parts for value in (part.sum(), part.mean())])
    return np.array(rows)


def measure_pairs(subject: Subject, sets: Mapping[str, Sequence[Pair]], report: Report) -> None:
    report.data["pairs"] = {
        "identity": digest({name: [pair.names for pair in pairs] for name, pairs in sets.items()}),
        "pairs": {name: len(pairs) for name, pairs in sets.items()},
    }
    sides = [side for pairs in sets.values() for pair in pairs for side in pair.sides]
    if clips := [side for side in sides if isinstance(side, Clip)]:
        report.data["pairs"]["voices"] = sorted({clip.voice for clip in clips})
        report.data["pairs"]["identity"] = digest(report.data["pairs"])
        synthesise_all(clips, cores())
    table = report.table(
        "pairs", "How often the right clip is the likelier; chance is 50%", "share"
    )
    for name, pairs in sets.items():
        groups = report.table(f"pairs by group/{name}", f"By group: {name}", "share", detail=True)
        for pair in track(pairs, name, len(pairs)):
            costs = _costs(subject, pair)
            for index, column in enumerate(COLUMNS):
                cells = [table.cell(name, column), *(groups.cell(g, column) for g in pair.groups)]
                if "in vocabulary" in pair.groups:
                    cells.append(table.cell(f"{name}, in vocabulary", column))
                for cell in cells:
                    cell.add(pair.id, credit(costs[:, index], 0))
            (right, wrong), margin = pair.names, float(costs[1, 0] - costs[0, 0])
            row = {"set": name, "id": pair.id, "right": right, "wrong": wrong}
            margins = dict(zip(COLUMNS, (costs[1] - costs[0]).tolist(), strict=True))
            report.details.setdefault("pairs", []).append(row | margins)
            if margin < 0:
                text = f"Right: {right} Then wrong, but likelier by {-margin:.1f} nats: {wrong}"
                report.note_case("pairs", Case(-margin, text, partial(_one_after_other, pair)))


def _one_after_other(pair: Pair) -> Samples:
    right, wrong = pair.sounds()
    return np.concatenate([right, np.zeros(RATE // 2, np.float32), wrong])
