"""The agent's answers: one take of each, chosen by how well it survives Mimi."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from antiphon.audio import FRAME, RATE, Samples, frames_in
from antiphon.codec.constants import SILENCE, Codes
from antiphon.codec.mimi import Mimi
from antiphon.files import atomic, cache_folder, digest
from antiphon.progress import say, track
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.acoustics import at_level
from antiphon.synth.cast import agent_voice, answer_clip
from antiphon.synth.clips import Clip, synthesise_all
from antiphon.synth.mix import SPEECH_LEVEL
from antiphon.synth.script import Question, Script
from antiphon.text.words import words_of

SPEEDS = (0.95, 0.85, 1.05, 0.9, 1.0, 0.8, 0.75, 0.88, 0.98, 0.82)  # tried in this order
LEAD_FRAMES = 6  # of silence before a take when it is encoded or heard back


@dataclass(frozen=True)
class Answer:
    clip: Clip | None  # none for one that is joined from pieces, or read from a model's folder
    codes: Codes  # from the first word's frame to one frame after the last word's
    length: int  # of the speech, in samples


def voice_answers(
    script: Script, workers: int, voices: Sequence[str] = (), taught: Mapping[str, Answer] = {}
) -> dict[str, Answer]:
    """By the text of each answer, and of each piece of one. Those `taught` are not voiced again."""
    pieces = [
        replace(question, answer=piece, keywords=(piece,))
        for question in script.exchanges
        for piece in question.pieces
    ]
    whole = [question for question in script.exchanges if not question.pieces]
    answers = {q.answer: taught[q.answer] for q in (*pieces, *whole) if q.answer in taught}
    if missing := [q for q in (*pieces, *whole) if q.answer not in taught]:
        answers |= _best_takes(missing, workers, voices)
    for question in script.exchanges:
        if question.answer not in answers:
            *earlier, last = (answers[piece] for piece in question.pieces)
            codes = np.concatenate([answer.codes for answer in (*earlier, last)])
            length = (len(codes) - len(last.codes)) * FRAME + last.length
            answers[question.answer] = Answer(None, codes, length)
    return answers


def _best_takes(asked: list[Question], workers: int, voices: Sequence[str]) -> dict[str, Answer]:
    """The first take that Whisper hears word for word, or else the nearest.

    A recording has one take. So has any language but English: Whisper's spelling is too loose.
    """
    exact, fast = Mimi.load(exact=True), Mimi.load()
    unsettled = {question.answer: question for question in asked}
    best: dict[str, tuple[tuple[bool, int], Answer]] = {}
    for speed in SPEEDS:
        questions = list(unsettled.values())
        clips = [answer_clip(q, agent_voice(q.language, voices), speed) for q in questions]
        synthesise_all(clips, workers)
        takes = [_encode(exact, clip) for clip in track(clips, "Encoding answers", len(clips))]
        judged = [n for n, q in enumerate(questions) if q.language == "en" and not q.recording]
        sounds = [play_back(fast, takes[n]) for n in judged]
        heard = dict(zip(judged, Recogniser(brief=True).transcribe(sounds), strict=True))
        for n, (question, take) in enumerate(zip(questions, takes, strict=True)):
            faults = _faults(question, heard[n]) if n in heard else (False, 0)
            if question.answer not in best or faults < best[question.answer][0]:
                best[question.answer] = faults, take
            if faults == (False, 0):
                del unsettled[question.answer]
    if unclear := [text for text, (faults, _) in best.items() if faults[0]]:
        say(f"Whisper misses the key word in every take of: {' | '.join(unclear)}")
    return {text: take for text, (_, take) in best.items()}


def _faults(question: Question, transcript: str) -> tuple[bool, int]:
    """Whether a key word is missed, and how many words differ."""
    heard = set(words_of(transcript))
    missed = not set(words_of(" ".join(question.keywords))) <= heard
    return missed, len(heard ^ set(words_of(question.answer)))


def _encode(mimi: Mimi, clip: Clip) -> Answer:
    samples = at_level(clip.samples(), SPEECH_LEVEL)
    path = cache_folder("answers") / f"{digest(clip, SPEECH_LEVEL, mimi.fingerprint)}.npy"
    if not path.exists():
        codes = mimi.encode(np.pad(samples, (LEAD_FRAMES * FRAME, FRAME)))
        with atomic(path) as draft, draft.open("wb") as file:
            np.save(file, codes[LEAD_FRAMES : LEAD_FRAMES + frames_in(len(samples)) + 1])
    return Answer(clip, np.load(path), len(samples))


def play_back(mimi: Mimi, answer: Answer) -> Samples:
    """What a model that had learned this take perfectly would sound like."""
    silence = np.tile(SILENCE, (LEAD_FRAMES, 1))
    return mimi.decode(np.concatenate([silence, answer.codes, silence]))[RATE // 4 :]
