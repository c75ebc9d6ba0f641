"""Which of a topic's spoken answers the model finds likeliest after a question."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME, FRAME_RATE, RATE, frames_in, sounding_span
from antiphon.bench.report import Report, Table
from antiphon.bench.staging import Item
from antiphon.bench.statistics import credit
from antiphon.bench.subject import ALL, CB0, Losses, Subject, spliced
from antiphon.codec.constants import CODEBOOKS, SILENCE, Codes
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.files import seed_of
from antiphon.progress import track
from antiphon.synth.script import Question
from antiphon.text.words import words_of

LEAD = RATE // 2  # samples of silence before the user speaks
GAP = RATE // 5  # from a question's last word to its answer
MAX_CANDIDATES = 64
COLUMNS = ALL, CB0, f"{ALL}, per frame", f"{CB0}, per frame"
CHANCE = "chance"

Takes = Mapping[str, Codes]  # each answer's frames, by its text


@dataclass(frozen=True)
class Trial:
    """A conversation up to the moment to answer, and what the user's channel holds from then on."""

    past: Conversation
    ahead: Channel
    cue: int  # the frames before this one hold what decides the answer

    def without_cue(self, subject: Subject) -> Trial:
        frames = np.arange(self.past.frames + len(self.ahead.codes))
        silence, cue = subject.silence(len(frames)), frames[: self.cue]
        past = replace(
            self.past,
            agent=Channel.of("", np.tile(SILENCE, (self.past.frames, 1))),
            user=spliced(self.past.user, cue, silence, cue),
        )
        # The codec remembers, so the quiet after a question still tells of it.
        ahead = (
            silence.cut(self.past.frames, len(frames)) if len(cue) == past.frames else self.ahead
        )
        return Trial(past, ahead, self.cue)

    def future(self, text: str, codes: Codes) -> Conversation:
        """With a silent frame at each end, for a text stream's marker and delayed codebooks."""
        turn = Turn("answer", 1 / FRAME_RATE, (len(codes) + 1) / FRAME_RATE, text)
        agent = Channel.of("", np.concatenate([[SILENCE], codes, [SILENCE]]), (turn,))
        return replace(self.past, agent=agent, user=self.ahead.cut(0, len(agent.codes)))


def stage(subject: Subject, item: Item, takes: Takes, longest: int) -> Trial:
    """The question as the model hears it, after any earlier exchange."""
    heard, replies = np.zeros(LEAD, np.float32), []
    if item.earlier:
        heard = np.concatenate([heard, item.earlier.load()])
        at, reply = round((len(heard) + GAP) / FRAME), item.earlier.question.answer
        replies.append((at, reply))
        heard = np.pad(heard, (0, (at + len(takes[reply])) * FRAME - len(heard)))
    cue, asked = len(heard) // FRAME, item.load()
    heard = np.pad(heard, (0, round(item.wait * RATE)))
    frames = round((len(heard) + sounding_span(asked)[1] + GAP) / FRAME) - 1
    heard = np.concatenate([heard, asked, np.zeros(GAP + (longest + 2) * FRAME, np.float32)])
    codes, features = subject.mimi.analyse([heard])[0]

    user, own, turns = Channel.of("", codes, (), features), np.tile(SILENCE, (frames, 1)), []
    for at, text in replies:
        own[at : at + len(takes[text])] = takes[text]
        turns.append(Turn("answer", at / FRAME_RATE, (at + len(takes[text])) / FRAME_RATE, text))
    past = Conversation("", "", "", Channel.of("", own, tuple(turns)), user.cut(0, frames))
    return Trial(past, user.cut(frames, frames_in(len(heard))), cue if replies else frames)


def costs(losses: Sequence[Losses]) -> NDArray[np.float64]:
    """[candidates, COLUMNS]. Text counts in both sums: the codebooks are conditioned on it."""
    rows = []
    for candidate in losses:
        spoken = candidate[:-1].astype(np.float64)
        sums = spoken.sum(), spoken[:, 0].sum() + spoken[:, CODEBOOKS:].sum()
        rows.append([*sums, *(total / len(spoken) for total in sums)])
    return np.array(rows)


def rank(subject: Subject, trial: Trial, candidates: Takes) -> NDArray[np.float64]:
    """Each candidate's `costs`. The question is worked through once for them all."""
    futures = [trial.future(text, codes) for text, codes in candidates.items()]
    state = subject.state_after(trial.past, max(future.frames for future in futures))
    return costs(subject.losses_after(state, futures))


class _Ranked(NamedTuple):
    item: Item
    trial: Trial
    texts: list[str]  # the right answer first
    asked: NDArray[np.float64]
    control: NDArray[np.float64]


def _rivals(question: Question, questions: Sequence[Question], seed: int) -> list[str]:
    """The other answers of its topic, starting with that of its minimal pair."""
    group = [q for q in questions if (q.topic, q.language) == (question.topic, question.language)]
    random.Random(seed_of(seed, question.id)).shuffle(group)
    group.sort(key=lambda other: other.pair != question.pair)
    texts = dict.fromkeys(q.answer for q in group if q.answer != question.answer)
    return list(texts)[: MAX_CANDIDATES - 1]


def _ranked(
    subject: Subject, items: Sequence[Item], questions: Sequence[Question], takes: Takes, seed: int
) -> Iterator[tuple[str, _Ranked]]:
    for index, item in enumerate(track(items, "Ranking", len(items))):
        texts = [item.question.answer, *_rivals(item.question, questions, seed)]
        if len(texts) > 1:
            candidates = {text: takes[text] for text in texts}
            trial = stage(subject, item, takes, max(map(len, candidates.values())))
            found = (rank(subject, t, candidates) for t in (trial, trial.without_cue(subject)))
            yield f"{index} {item.question.id}", _Ranked(item, trial, texts, *found)


def pair_kind(question: Question, questions: Sequence[Question]) -> str:
    sides = {tuple(sorted(words_of(q.example))) for q in questions if q.pair == question.pair}
    return "word order" if len(sides) == 1 else "negation"


def measure_ranking(
    subject: Subject,
    name: str,
    items: Sequence[Item],
    questions: Sequence[Question],
    takes: Takes,
    report: Report,
) -> None:
    """One set of items. Those of minimal pairs go to the rows of their kind."""
    for key, ranked in _ranked(subject, items, questions, takes, report.seed):
        question, texts = ranked.item.question, ranked.texts
        choices = {name: len(texts)}
        if question.pair:
            kind = pair_kind(question, questions)
            choices = {f"{kind}, within the pair": 2, f"{kind}, within the topic": len(texts)}
        for row, count in choices.items():
            for table, found in zip(tables(report), (ranked.asked, ranked.control), strict=True):
                for index, column in enumerate(COLUMNS):
                    table.cell(row, column).add(key, credit(found[:count, index], 0))
                table.cell(row, CHANCE, "average").add(key, 1 / count)
        for part, row in (("topic", question.topic), ("voice", ranked.item.voice)):
            title = f"Top-1 answer by {part}: {name}"
            table = report.table(f"ranking by {part}/{name}", title, "share", detail=True)
            for index, column in enumerate((ALL, CB0)):
                table.cell(row, column).add(key, credit(ranked.asked[:, index], 0))
            table.cell(row, "no question").add(key, credit(ranked.control[:, 0], 0))
            table.cell(row, CHANCE, "average").add(key, 1 / len(texts))
        _note(subject, name, ranked, takes, report)


def tables(report: Report) -> tuple[Table, Table]:
    absent = "no topic has two answers"
    return (
        report.table("ranking", "Top-1 answer, by likelihood", "share", absent),
        report.table("no question", "The same, with the question silenced", "share", absent),
    )


def _note(subject: Subject, name: str, ranked: _Ranked, takes: Takes, report: Report) -> None:
    item, totals = ranked.item, ranked.asked[:, 0]
    chosen, margin = ranked.texts[int(totals.argmin())], float(totals[1:].min() - totals[0])
    report.details.setdefault("ranking", []).append(
        {
            "set": name,
            "asked": item.name,
            "voice": item.voice,
            "answer": item.question.answer,
            "chosen": chosen,
            "margin": margin,
            "candidates": len(ranked.texts),
        }
    )
    if margin < 0:
        parts = ranked.trial.past, ranked.trial.future(chosen, takes[chosen])
        agent = Channel.of("", np.concatenate([part.agent.codes for part in parts]))
        user = Channel.of("", np.concatenate([part.user.codes for part in parts]))
        text = f"Asked: {item.name} Right: {item.question.answer} Chosen: {chosen}"
        report.note_case(
            "ranking", subject.case(-margin, text, Conversation("", "", "", agent, user))
        )
