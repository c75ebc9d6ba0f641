"""Turn-taking on sets in Full-Duplex-Bench's layout: run a model, or score stored outputs."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from antiphon.audio import RATE, Samples, read_mono, write_wav
from antiphon.bench.relevance import RelevanceJudge
from antiphon.bench.report import Case, Report, Unit
from antiphon.bench.turn_scores import Reply, Scores, Span, score, speech_in
from antiphon.bench.turn_sets import (
    ANNOTATIONS,
    INPUT,
    OUTPUT,
    RATING,
    REFERENCE,
    SET_FILE,
    TASKS,
    TRANSCRIPT,
    Task,
    TurnClip,
    identity,
    read_rating,
    read_words,
    require_files,
)
from antiphon.conversation import Word
from antiphon.engine.reply import converse
from antiphon.files import atomic, seed_of, write_text
from antiphon.progress import track
from antiphon.speech.recogniser import WHISPER
from antiphon.speech.transcription import MARGIN, transcribe

if TYPE_CHECKING:
    from antiphon.engine.model import Model

NO_TAKE_OVER = "it never took the turn"
NOT_SPEAKING = f"it was never speaking when interrupted, or {OUTPUT} is not stored"
# For each task: a score's key, its name in the report, its unit, and why it may be absent.
FURTHER: dict[Task, list[tuple[str, str, Unit, str]]] = {
    "pause": [("speaks_in_pause", "speaks during the pause", "share", "")],
    "turn": [
        ("early", "starts before the user ends", "share", NO_TAKE_OVER),
        ("gap", "gap, negative if early", "seconds", NO_TAKE_OVER),
    ],
    "interruption": [
        ("was_speaking", "was speaking", "share", NOT_SPEAKING),
        ("time_to_stop", "time to stop", "seconds", NOT_SPEAKING),
        ("talks_through", "talks through all of it", "share", NOT_SPEAKING),
    ],
    "backchannel": [("any_take_over", "takes over at any point", "share", "")],
}
CONTENT: dict[Task, list[tuple[str, str, Unit, str]]] = {
    "interruption": [("relevance", "relevance, 0 to 5", "score", "no judge graded a reply")],
    "backchannel": [
        ("frequency", "events a second", "number", ""),
        ("divergence", "divergence", "number", f"divergence needs the benchmark's {REFERENCE}"),
    ],
}


@dataclass(frozen=True)
class TurnOptions:
    reference: dict[str, list[float]] = field(default_factory=dict)
    judge: RelevanceJudge | None = None
    transcribe: bool = False  # even where transcripts are stored
    whisper: str = WHISPER


def _words(clip: TurnClip, sound: Samples, speech: list[Span], whisper: str) -> list[Word]:
    """As in the benchmark, the recogniser hears nothing from before an interruption's end."""
    if clip.task == "interruption":
        first = clip.events[0].timestamp[1] + MARGIN
        speech = [(max(start, first), end) for start, end in speech if end > first]
    return list(transcribe([sound], speech, clip.language, whisper))


def run_model(
    model: Model, clips: list[TurnClip], folder: Path, seed: int, whisper: str = WHISPER
) -> list[TurnClip]:
    """Copy the clips to `folder`, each with the model's sound and words on the input's timeline."""
    require_files(clips, INPUT)
    copies = []
    for clip in track(clips, "Playing clips", len(clips)):
        copy, heard = replace(clip, folder=folder / clip.id), read_mono(clip.folder / INPUT)
        blocks = converse(model.call(seed_of(seed, clip.id) % 2**63), [heard], run_on=False)
        write_wav(copy.folder / OUTPUT, np.concatenate(list(blocks))[: len(heard), 0])
        for name in (INPUT, *ANNOTATIONS.values(), f"../{SET_FILE}"):
            if (clip.folder / name).exists():
                with atomic(copy.folder / name) as draft:
                    shutil.copyfile(clip.folder / name, draft)
        sound = read_mono(copy.folder / OUTPUT)  # as stored, so that scoring it again agrees
        words = _words(copy, sound, speech_in(sound), whisper)
        chunks = [{"text": word.text, "timestamp": [word.start, word.end]} for word in words]
        transcript = {"text": " ".join(word.text for word in words), "chunks": chunks}
        write_text(copy.folder / TRANSCRIPT, json.dumps(transcript, ensure_ascii=False))
        copies.append(copy)
    return copies


def measure_turns(clips: list[TurnClip], options: TurnOptions, report: Report) -> None:
    """Of stored outputs. What one clip has, all must have."""
    advice = "; give --model to make the outputs"
    has_words = not options.transcribe and any((c.folder / TRANSCRIPT).exists() for c in clips)
    has_sound = not has_words or any(
        clip.task == "backchannel" or (clip.folder / OUTPUT).exists() for clip in clips
    )
    require_files(clips if has_sound else [], OUTPUT, advice)
    require_files(clips if has_words else [], TRANSCRIPT, "; --transcribe makes all words anew")
    report.data["turns"] = {
        "identity": identity(clips),
        "clips": dict(Counter(clip.set for clip in clips)),
        "words_from": options.whisper if report.about.get("model") or not has_words else TRANSCRIPT,
        "judge": options.judge and options.judge.about,
    }

    scored = []
    for clip in track(clips, "Scoring", len(clips)):
        sound = read_mono(clip.folder / OUTPUT) if has_sound else np.zeros(0, np.float32)
        speech = speech_in(sound)
        if has_words:
            words = read_words(clip.folder / TRANSCRIPT)
        else:
            words = _words(clip, sound, speech, options.whisper)
        reply = Reply(words, speech if has_sound else None, len(sound) / RATE)
        scores = score(clip, reply, options.reference.get(clip.folder.name))
        text = " ".join(word.text.strip() for word in words)
        if clip.task == "interruption":
            scores["relevance"] = (
                _relevance(clip, text, options, has_words) if scores["take_over"] else None
            )
        scored.append((clip, scores))
        row = {"clip": clip.id, "task": clip.task, **scores, "transcript": text}
        report.details.setdefault("turns", []).append(row)
        if has_sound and (clip.folder / INPUT).exists() and (scores["credit"] or 0) < 1:
            case = Case(-(scores["credit"] or 0), f"{clip.id}: {text}", partial(_both, clip.folder))
            report.note_case(clip.task, case)
    _tabulate(scored, report)


def _relevance(clip: TurnClip, text: str, options: TurnOptions, stored_words: bool) -> int | None:
    if options.judge:
        return options.judge.grade(clip.events[0].context, clip.events[0].interrupt, text)
    stored = clip.folder / RATING
    return read_rating(stored) if stored_words and stored.exists() else None


def _both(folder: Path) -> Samples:
    sides = [read_mono(folder / name) for name in (OUTPUT, INPUT)]
    longest = max(map(len, sides))
    return np.stack([np.pad(side, (0, longest - len(side))) for side in sides], axis=1)


def _tabulate(scored: list[tuple[TurnClip, Scores]], report: Report) -> None:
    main = report.table("turns", "Turn-taking, as Full-Duplex-Bench defines it", "share")
    content = report.table("turn content", "Backchannels and relevance, likewise", "number")
    further = report.table("turn timing", "What those definitions miss", "share")
    overall = report.table("turns overall", "Overall", "share")
    talk_over = overall.cell("talk-over share", absent="there is no pause or backchannel set")
    holds = overall.cell("leaves the floor", absent=talk_over.absent)
    answers = overall.cell("takes it in time", absent="there is no turn or interruption set")
    composite = overall.cell("Antiphon's own composite", absent="it takes both kinds of set")
    composite.factors = holds, answers

    for task in TASKS:
        own = [(clip, scores) for clip, scores in scored if clip.task == task]
        sets = {clip.set for clip, _ in own}
        rate = main.cell(task, "take-over rate", absent="there is no set for that task")
        for clip, scores in own:
            values = {key: [] if value is None else [value] for key, value in scores.items()}
            for row in [task, f"{task}, {clip.set}"][: len(sets)]:
                main.cell(row, "take-over rate").add(clip.id, values["take_over"])
                if "latency" in values:
                    main.cell(row, "latency", "seconds", NO_TAKE_OVER).add(
                        clip.id, values["latency"]
                    )
            for table, columns in ((content, CONTENT.get(task, [])), (further, FURTHER[task])):
                for key, name, unit, absent in columns:
                    table.cell(f"{task}: {name}", "", unit, absent).add(clip.id, values[key])
            if task in ("pause", "backchannel"):
                talk_over.add(clip.id, values["take_over"])
            (answers if "latency" in values else holds).add(clip.id, values["credit"])

        means = {}
        for key in ["latency", *(column[0] for column in CONTENT.get(task, []) + FURTHER[task])]:
            known = [value for _, scores in own if (value := scores.get(key)) is not None]
            means[key] = float(np.mean(known)) if known else None
        found = rate.estimate(report.seed)
        report.headlines[task] = {
            "take_over_rate": found and found.value,
            **means,
            "clips": len(own),
        }
    for key, measure in (("talk_over_share", talk_over), ("antiphon_composite", composite)):
        report.headlines[key] = (found := measure.estimate(report.seed)) and found.value
