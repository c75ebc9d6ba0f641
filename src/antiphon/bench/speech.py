"""What the model says when it runs freely against recorded partners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME_RATE, RATE, Samples
from antiphon.bench.generate import generate
from antiphon.bench.partners import TIMED, Mask, Partners
from antiphon.bench.report import Case, Report
from antiphon.bench.round_trip import letter_errors, word_errors
from antiphon.bench.samples import Sample
from antiphon.bench.subject import Subject
from antiphon.bench.turn_scores import Span, joined, speech_in
from antiphon.codec.constants import CODEBOOKS
from antiphon.conversation import Channel, Conversation, Turn
from antiphon.files import seed_of
from antiphon.progress import track
from antiphon.speech.recogniser import WHISPER, Recogniser
from antiphon.speech.speaker import INSTALL, SpeakerEncoder

NGRAM, RECENT_FRAMES = 3, 125  # echo: so many CB0 codes in a row, heard within the last 10 s
VOICE_FRAMES, MIN_VOICE_FRAMES = 125, 12  # of speech, for an embedding
UTTERANCES, UTTERANCE_SECONDS, MARGIN = 2, 15.0, 0.15  # transcribed in each conversation
SECOND_WHISPER = "openai/whisper-base"
MODEL, RECORDED, SILENT = "the model", "the corpus's agent", "the model did not speak"

Tokens = NDArray[np.int64]  # [frames, streams]


@dataclass(frozen=True)
class SpeechOptions:
    whisper: str = WHISPER
    second_whisper: str = SECOND_WHISPER
    answers: Sequence[str] = ()  # what the model was taught to say
    voice: Samples | None = None  # the voice that it was trained with, if not the corpus's agent's


def echoes(own: NDArray[np.integer], speaking: Mask, partner: Channel) -> list[bool]:
    """For each n-gram of CB0 codes in the model's speech: has the partner just said it?"""

    def ngram(codes: NDArray[np.integer], active: Mask, stop: int) -> tuple[int, ...] | None:
        whole = stop >= NGRAM and active[stop - NGRAM : stop].all()
        return tuple(codes[stop - NGRAM : stop].tolist()) if whole else None

    last_heard: dict[tuple[int, ...], int] = {}
    found = []
    for stop in range(1, len(own) + 1):
        if said := ngram(own, speaking, stop):
            found.append(said in last_heard and stop - last_heard[said] <= RECENT_FRAMES)
        if heard := ngram(partner.codes[:, 0], partner.active, stop):
            last_heard[heard] = stop
    return found


def _free_runs(subject: Subject, dialogues: Sequence[Conversation], seed: int) -> Iterator[Tokens]:
    for index, batch in enumerate(subject.batches(dialogues)):
        sampling, own_seed = subject.folder.config.sampling, seed_of(seed, index) % 2**63
        tokens = generate(subject.network, batch, sampling, own_seed).cpu().numpy()
        yield from (row[: c.frames] for row, c in zip(tokens, batch.conversations, strict=True))


def measure_speech(
    subject: Subject, sample: Sample, options: SpeechOptions, report: Report
) -> None:
    sample.require_dialogues()
    recognisers = [options.whisper, options.second_whisper]
    report.data["speech"] = sample.about | {"recognisers": recognisers}
    dialogues, partners = sample.dialogues, Partners(subject, sample.dialogues, report.seed)
    amount = report.table("talk", "Seconds spoken in a minute", "seconds")
    echo = report.table("echo", f"CB0 {NGRAM}-grams that the partner has just said", "rate", SILENT)
    voices, words = _Voices(subject, options, report), _Words(subject, options, report)
    runs = track(_free_runs(subject, dialogues, report.seed), "Speaking", len(dialogues))
    for index, tokens in enumerate(runs):
        real, swapped = dialogues[index], partners.swap(index, TIMED).conversation
        sound = subject.mimi.decode(tokens[:, :CODEBOOKS])
        speech = speech_in(sound)
        own = Channel.of("", tokens[:, :CODEBOOKS], tuple(Turn("speech", *s) for s in speech))
        minutes = real.seconds / 60
        amount.cell(MODEL).add_ratio(real.id, sum(end - start for start, end in speech), minutes)
        amount.cell(RECORDED).add_ratio(real.id, real.agent.active.sum() / FRAME_RATE, minutes)

        heard, unheard = (
            np.array(echoes(tokens[:, 0], own.active, c.user), float) for c in (real, swapped)
        )
        echo.cell("its partner").add(real.id, heard)
        echo.cell("a swapped partner").add(real.id, unheard)
        echo.cell("excess echo").add(real.id, heard - unheard)
        voices.add(real, own, dialogues[partners.donors[index]].user)
        words.add(real, tokens, sound, joined(speech))


class _Voices:
    def __init__(self, subject: Subject, options: SpeechOptions, report: Report) -> None:
        self.mimi, self.encoder = subject.mimi, SpeakerEncoder.installed()
        absent = "one side spoke for under a second" if self.encoder else INSTALL
        self.table = report.table("voice", "Cosine of the model's voice with", "number", absent)
        self.trained = None
        if self.encoder and options.voice is not None:
            self.trained = self.encoder.embed(self.mimi.decode(self.mimi.encode(options.voice)))

    def _embed(self, channel: Channel) -> Samples | None:
        codes = channel.codes[channel.active][:VOICE_FRAMES]
        if not self.encoder or len(codes) < MIN_VOICE_FRAMES:
            return None
        return self.encoder.embed(self.mimi.decode(codes.astype(np.int64)))

    def add(self, real: Conversation, own: Channel, stranger: Channel) -> None:
        names = "its partner's", "a swapped partner's", "voice copy"
        cells = [self.table.cell(name, unit="gap" if name == names[2] else None) for name in names]
        name = f"{RECORDED}'s" if self.trained is None else "its training voice"
        to_trained = self.table.cell(name)
        if (voice := self._embed(own)) is None:
            return
        partner, other = self._embed(real.user), self._embed(stranger)
        if partner is not None and other is not None:
            cosines = voice @ partner, voice @ other, voice @ (partner - other)
            for cell, cosine in zip(cells, cosines, strict=True):
                cell.add(real.id, cosine)
        if (
            trained := self._embed(real.agent) if self.trained is None else self.trained
        ) is not None:
            to_trained.add(real.id, voice @ trained)


class _Words:
    """Free speech has no transcript, so it is also judged by how far two recognisers disagree."""

    def __init__(self, subject: Subject, options: SpeechOptions, report: Report) -> None:
        self.subject, self.answers, self.report = subject, options.answers, report
        names = options.whisper, options.second_whisper
        self.whispers = [Recogniser(name, brief=True) for name in names]
        self.table = report.table("intelligibility", "Intelligibility", "rate", SILENT)

    def add(self, real: Conversation, tokens: Tokens, sound: Samples, runs: list[Span]) -> None:
        cuts = [(start, min(end, start + UTTERANCE_SECONDS)) for start, end in runs[:UTTERANCES]]
        said = [(_cut(sound, span), self._own_text(tokens, span)) for span in cuts]
        wordless = not (self.subject.has_text or self.answers)
        self._hear(MODEL, real, said, "the model has no text, and no script was given" * wordless)

        whole = [
            t for t in real.agent.turns if t.end <= min(t.start + UTTERANCE_SECONDS, real.seconds)
        ]
        turns = [turn for turn in whole if turn.kind != "backchannel"][:UTTERANCES]
        codes = [real.agent.codes[max(t.frames.start - 2, 0) : t.frames.stop + 1] for t in turns]
        sounds = [self.subject.mimi.decode(frames.astype(np.int64)) for frames in codes]
        recorded = list(zip(sounds, (turn.text for turn in turns), strict=True))
        self._hear(RECORDED, real, recorded, "the corpus has no words")

    def _own_text(self, tokens: Tokens, span: Span) -> str:
        if not self.subject.has_text:
            return ""
        stream, turn = self.subject.folder.text, Turn("speech", span[0] - 0.25, span[1])
        pieces = [t for t in tokens[turn.frames, -1] if t not in (stream.pad, stream.end_of_pad)]
        return b"".join(stream.tokenizer.spellings[t] for t in pieces).decode(errors="ignore")

    def _hear(
        self, who: str, real: Conversation, said: list[tuple[Samples, str]], why: str
    ) -> None:
        against_text = self.table.cell("word errors", who, absent=why)
        between = self.table.cell("letters that two recognisers disagree on", who)
        for whisper in self.whispers:
            whisper.language = "" if real.language == "und" else real.language
        transcripts = [w.transcribe([sound for sound, _ in said]) for w in self.whispers]
        for (sound, text), first, second in zip(said, *transcripts, strict=True):
            if who == MODEL and not self.subject.has_text and self.answers:
                text = min(self.answers, key=lambda answer: word_errors(answer, first)[0])
            against_text.add_ratio(real.id, *word_errors(text, first))
            wrong, letters = max(letter_errors(first, second), letter_errors(second, first))
            between.add_ratio(real.id, wrong, letters)
            row = {"conversation": real.id, "speaker": who, "text": text}
            self.report.details.setdefault("speech", []).append(
                row | {"heard": first, "also": second}
            )
            if who == MODEL and wrong:
                case = Case(
                    wrong / letters,
                    f"Heard as: {first} And as: {second}",
                    partial(np.asarray, sound),
                )
                self.report.note_case("intelligibility", case)


def _cut(sound: Samples, span: Span) -> Samples:
    return sound[max(round((span[0] - MARGIN) * RATE), 0) : round((span[1] + MARGIN) * RATE)].copy()
