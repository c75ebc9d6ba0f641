"""From recordings to a corpus."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from antiphon.audio import FRAME, RATE, Samples, read_blocks, read_mono, rechunk
from antiphon.conversation import Conversation, Role, Turn, Word
from antiphon.corpus.checks import SoundCheck
from antiphon.corpus.encoding import ChannelEncoder, Encoding
from antiphon.corpus.sources import BLOCK, Recording, find_recordings, timed_words
from antiphon.corpus.store import Corpus, claim, divide, fill
from antiphon.corpus.turns import name_kinds, turns_from_spans
from antiphon.errors import AudioError, CorpusError, SettingError
from antiphon.files import digest
from antiphon.progress import progress
from antiphon.speech.activity import VoiceDetector
from antiphon.speech.aligner import DEFAULT_ALIGNER, MAX_SECONDS, NO_ALIGNER, load_aligner
from antiphon.speech.recogniser import WHISPER
from antiphon.speech.transcription import Span, transcribe
from antiphon.text.languages import language_code, language_of

SHARD_BYTES = 64_000_000  # of input
RECORDING_BYTES = 125_000  # what any recording counts for at least
PART_BLOCKS = 88  # 15 minutes. A longer recording is stored in parts, so that memory stays flat.

Words = dict[Role, list[Word]]


@dataclass(frozen=True)
class ImportOptions:
    language: str = ""  # for recordings that do not state theirs
    monologues: bool = False  # mix any channels down, even two
    transcribe: bool = False  # get words from Whisper where there are none
    whisper: str = WHISPER
    aligner: str = DEFAULT_ALIGNER  # "none" keeps text without word times
    encoding: Encoding = Encoding()  # noqa: RUF009 (it is frozen)


def import_corpus(
    source: Path,
    folder: Path,
    options: ImportOptions,
    workers: int | None = None,
    among_ranks: bool = False,
) -> Corpus:
    """Make the corpus, or what is missing of it."""
    if options.transcribe and options.aligner == NO_ALIGNER:
        raise SettingError("--transcribe needs an aligner to time Whisper's words")
    recordings, skipped = find_recordings(source)
    costs = [max(recording.path.stat().st_size, RECORDING_BYTES) for recording in recordings]
    jobs = divide(recordings, costs, SHARD_BYTES)
    inputs = [recording.identity for recording in recordings]
    made_from = digest(inputs, replace(options, encoding=Encoding()), PART_BLOCKS)
    manifest = options.encoding.manifest(made_from=made_from, shards=len(jobs), skipped=skipped)
    corpus = claim(folder, manifest)
    fill(corpus, jobs, partial(_convert_all, options), workers, among_ranks)
    return corpus


def _convert_all(
    options: ImportOptions, recordings: list[Recording]
) -> Iterator[Conversation | str]:
    for recording in recordings:
        try:
            yield from _convert(recording, options)
        except (AudioError, CorpusError) as error:
            yield f"{recording.place}: {error}" if recording.place else str(error)


def _convert(recording: Recording, options: ImportOptions) -> Iterator[Conversation]:
    words = timed_words(recording.path)
    blocks = rechunk(read_blocks(recording.path), BLOCK)
    first = next(blocks, None)
    if first is None:
        raise AudioError(f"{recording.path}: holds no samples")
    channels = first.shape[1]
    monologue = options.monologues or recording.monologue
    if monologue is None:
        monologue = not words["user"] and (channels == 1 or bool(recording.text))
    if not monologue and channels != 2:
        raise AudioError(
            f"{recording.path}: {'a mono mix' if channels == 1 else f'{channels} channels'}, but a "
            "dialogue has the agent left and the user right; for one speaker, use --monologues"
        )
    if monologue:
        words = {"agent": words["agent"] + words["user"]}
    language = recording.language or language_code(options.language)
    recording, start = replace(recording, language=language), 0.0
    while first is not None:
        part = _Part(recording, options, words, start)
        part.hear(itertools.chain([first], itertools.islice(blocks, PART_BLOCKS - 1)))
        first = next(blocks, None)
        yield part.conversation(last=first is None)
        start += part.seconds


class _Part:
    """Up to 15 minutes of a recording. `words` has a key for each side that speaks."""

    def __init__(
        self, recording: Recording, options: ImportOptions, words: Words, start: float
    ) -> None:
        self.recording, self.options, self.words, self.start = recording, options, words, start
        self.encoder = ChannelEncoder(len(words), options.encoding)
        self.check = SoundCheck(len(words))
        self.detectors = {role: VoiceDetector() for role in words if not words[role]}
        self.frames = 0

    @property
    def seconds(self) -> float:
        return self.frames * FRAME / RATE

    def _sides(self, block: Samples) -> Samples:
        return block if "user" in self.words else block.mean(axis=1, keepdims=True)

    def hear(self, blocks: Iterable[Samples]) -> None:
        with progress(f"{self.recording.id}, seconds", None) as advance:
            for block in blocks:
                sound = self._sides(block)
                self.encoder.feed(sound)
                self.check.feed(sound)
                for role, channel in zip(self.words, sound.T, strict=True):
                    if role in self.detectors:
                        self.detectors[role].feed(channel)
                self.frames += len(sound) // FRAME
                advance(len(sound) / RATE)

    def conversation(self, last: bool) -> Conversation:
        recording, encoding, whole = self.recording, self.options.encoding, last and not self.start
        turns = {role: self._turns(role, last) for role in self.words}
        said, heard = turns["agent"], turns.get("user", [])
        agent = self.encoder.channel(0, recording.speaker, name_kinds(said, heard))
        if "user" in turns:
            user = self.encoder.channel(1, "", name_kinds(heard, said))
        else:
            user = encoding.silence(self.frames)
        text = " ".join(turn.text for turn in said + heard).strip() or recording.text
        conversation = Conversation(
            recording.id if whole else f"{recording.id}@{self.start:.0f}s",
            language_of(text, recording.language) if text or recording.language else "und",
            encoding.codec.fingerprint,
            agent,
            user,
        )
        notes = self.check.notes(conversation, has_word_times=bool(self.words["agent"]))
        if recording.text and self.options.aligner != NO_ALIGNER and not any(t.words for t in said):
            notes += (f"no word times: too much text for the sound, or over {MAX_SECONDS} s",)
        return replace(conversation, notes=notes)

    def _turns(self, role: Role, last: bool) -> list[Turn]:
        """From word times that came with the sound, from its transcript, or from the sound."""
        if self.words[role]:
            # The first and last parts keep words that lie outside the recording: they are reported.
            begins, ends = self.start or -math.inf, math.inf if last else self.start + self.seconds
            own = [word for word in self.words[role] if begins <= word.start < ends]
            return self._from_words([], [replace(w, end=min(w.end, ends)) for w in own])
        speech = self.detectors[role].segments()
        recording, aligner = self.recording, self.options.aligner
        text = recording.text if role == "agent" and last and not self.start else ""
        if text and aligner != NO_ALIGNER and self.seconds <= MAX_SECONDS:
            timed = load_aligner(aligner).align(read_mono(recording.path), text)
            if timed:
                return self._from_words([], timed)
        if self.options.transcribe:
            side = list(self.words).index(role)
            words = transcribe(
                (self._sides(block)[:, side] for block in read_blocks(recording.path)),
                [(start + self.start, end + self.start) for start, end in speech],
                recording.language,
                self.options.whisper,
                aligner,
            )
            return self._from_words(speech, words)
        if text:
            start, end = (speech[0][0], speech[-1][1]) if speech else (0, self.seconds)
            return [Turn("speech", start, end, text)]
        return turns_from_spans(speech)

    def _from_words(self, speech: list[Span], words: Iterable[Word]) -> list[Turn]:
        own = [Word(w.text, w.start - self.start, w.end - self.start) for w in words]
        return turns_from_spans(speech, own)
