"""The agent's answers: one take of each, chosen by how well it survives Mimi."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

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

# Tried in this order: a speed, and whether to exclaim. Kokoro often swallows a lone word's ending
# before a full stop, at every speed.
DELIVERIES = [*product((0.95, 0.85, 1.05, 0.9, 1.0, 0.8), (False, True))]
LEAD_FRAMES = 6  # of silence before a take when it is encoded or heard back


@dataclass(frozen=True)
class Answer:
    clip: Clip | None  # none for one that is joined from pieces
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
        before = {piece: lead for q in script.exchanges for lead, piece in pairwise(q.pieces)}
        answers |= _best_takes(missing, {q.answer for q in pieces}, before, workers, voices)
    for question in script.exchanges:
        if question.answer not in answers:
            answers[question.answer] = _joined(*(answers[piece] for piece in question.pieces))
    return answers


def share_openings(pieces: Mapping[str, Answer]) -> dict[str, Answer]:
    """Pieces get the same whole frames for as long as they begin with the same CB0.

    Otherwise the depth decoder, which gets little of the loss, would choose between them.
    """
    frames: dict[bytes, Codes] = {}  # by the CB0 so far
    shared = {}
    for text, piece in pieces.items():
        so_far = (piece.codes[: n + 1, 0].tobytes() for n in range(len(piece.codes)))
        codes = np.stack(list(map(frames.setdefault, so_far, piece.codes, strict=True)))
        shared[text] = replace(piece, codes=codes)
    return shared


def _joined(*pieces: Answer) -> Answer:
    codes = np.concatenate([piece.codes for piece in pieces])
    return Answer(None, codes, (len(codes) - len(pieces[-1].codes)) * FRAME + pieces[-1].length)


def _best_takes(
    asked: list[Question],
    pieces: Container[str],
    before: Mapping[str, str],
    workers: int,
    voices: Sequence[str],
) -> dict[str, Answer]:
    """The first take that Whisper hears word for word, or else the nearest.

    A piece is heard with the opening that it shares, which may blur it, and also after one that
    comes `before` it, where it may run into other words.
    A recording has one take. So has any language but English: Whisper's spelling is too loose.
    """
    exact, fast = Mimi.load(exact=True), Mimi.load()
    unsettled = {question.answer: question for question in asked}
    best: dict[str, Answer] = {}
    fewest: dict[str, tuple[int, int]] = {}

    def shared(takes: dict[str, Answer]) -> dict[str, Answer]:
        """The settled pieces come first, so that they stay as they were heard."""
        settled = {text: best[text] for text in best if text not in unsettled}
        found = share_openings({t: take for t, take in (settled | takes).items() if t in pieces})
        return {text: found.get(text, take) for text, take in takes.items()}

    for speed, exclaimed in DELIVERIES:
        clips = {text: _clip(q, voices, speed, exclaimed) for text, q in unsettled.items()}
        synthesise_all([*clips.values()], workers)
        encoding = track(clips, "Encoding answers", len(clips))
        takes = shared({text: _encode(exact, clips[text]) for text in encoding})
        best = takes | best
        unsettled = {t: q for t, q in unsettled.items() if q.language == "en" and not q.recording}
        trials = [(text, takes[text]) for text in unsettled]
        trials += [
            (t, _joined(best[before[t]], take)) for t, take in trials if before.get(t) in best
        ]
        sounds = [play_back(fast, take.codes) for _, take in trials]
        transcripts = Recogniser(brief=True).transcribe(sounds)
        heard = defaultdict(list)
        for (text, _), transcript in zip(trials, transcripts, strict=True):
            heard[text].append(set(words_of(transcript)))
        for text, hearings in heard.items():
            faults = _faults(unsettled[text], hearings)
            if text not in fewest or faults < fewest[text]:
                best[text], fewest[text] = takes[text], faults
            if faults == (0, 0):
                del unsettled[text]
    if unclear := [text for text, (missed, _) in fewest.items() if missed]:
        say(f"Whisper misses the key word in every take of: {' | '.join(unclear)}")
    return shared(best)


def _clip(question: Question, voices: Sequence[str], speed: float, exclaimed: bool) -> Clip:
    if exclaimed and question.answer.endswith((".", ",")):
        question = replace(question, answer=question.answer[:-1] + "!")
    return answer_clip(question, agent_voice(question.language, voices), speed)


def _faults(question: Question, hearings: list[set[str]]) -> tuple[int, int]:
    """How many hearings miss a key word, and how many words differ in the first."""
    keywords = set(words_of(" ".join(question.keywords)))
    missed = sum(not keywords <= heard for heard in hearings)
    return missed, len(hearings[0] ^ set(words_of(question.answer)))


def _encode(mimi: Mimi, clip: Clip) -> Answer:
    samples = at_level(clip.samples(), SPEECH_LEVEL)
    path = cache_folder("answers") / f"{digest(clip, SPEECH_LEVEL, mimi.fingerprint)}.npy"
    if not path.exists():
        codes = mimi.encode(np.pad(samples, (LEAD_FRAMES * FRAME, FRAME)))
        with atomic(path) as draft, draft.open("wb") as file:
            np.save(file, codes[LEAD_FRAMES : LEAD_FRAMES + frames_in(len(samples)) + 1])
    return Answer(clip, np.load(path), len(samples))


def play_back(mimi: Mimi, take: Codes) -> Samples:
    """What a model that had learned this take perfectly would sound like."""
    silence = np.tile(SILENCE, (LEAD_FRAMES, 1))
    return mimi.decode(np.concatenate([silence, take, silence]))[RATE // 4 :]
