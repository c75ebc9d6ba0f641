"""From recordings to a corpus."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from antiphon.audio import FRAME, RATE, Samples, read_blocks, read_mono, rechunk
from antiphon.conversation import Channel, Conversation, Role, Turn, Word
from antiphon.corpus.checks import SoundCheck
from antiphon.corpus.encoding import ChannelEncoder, codec, encoded_silence
from antiphon.corpus.sources import BLOCK, Recording, find_recordings, timed_words
from antiphon.corpus.store import Corpus, Manifest, claim, fill
from antiphon.corpus.turns import name_kinds, turns_from_spans
from antiphon.errors import AudioError, CorpusError
from antiphon.files import digest, fingerprint
from antiphon.progress import progress
from antiphon.speech.activity import VoiceDetector
from antiphon.speech.aligner import DEFAULT_ALIGNER, MAX_SECONDS, Aligner
from antiphon.speech.recogniser import Recogniser
from antiphon.speech.units import UnitEncoder, load_units
from antiphon.text.languages import language_code, language_of

SHARD_BYTES, SHARD_RECORDINGS = 24_000_000, 128  # of input; whichever is reached first
WHISPER_SECONDS = 28


@dataclass(frozen=True)
class ImportOptions:
    language: str = ""  # for recordings that do not state theirs
    monologues: bool = False  # mix any channels down, even two
    transcribe: bool = False  # get words from Whisper where there are none
    aligner: str | None = DEFAULT_ALIGNER  # None keeps text without word times
    detect_voice: bool = True
    ear_features: bool = False
    units: Path | None = None
    exact: bool = False


def import_corpus(
    source: Path, folder: Path, options: ImportOptions, workers: int | None = None
) -> Corpus:
    recordings, skipped = find_recordings(source)
    sizes = [recording.path.stat().st_size for recording in recordings]
    jobs: list[list[Recording]] = []
    filled = SHARD_BYTES
    for recording, size in zip(recordings, sizes, strict=True):
        if filled >= SHARD_BYTES or len(jobs[-1]) == SHARD_RECORDINGS:
            jobs.append([])
            filled = 0
        jobs[-1].append(recording)
        filled += size

    inputs = [(r.id, r.monologue, r.language, r.speaker, r.text) for r in recordings]
    settings = replace(options, units=None), options.units and fingerprint(options.units)
    manifest = Manifest(
        codec=codec(options.exact).fingerprint,
        agent_mode="exact" if options.exact else "fast",
        user_mode="exact" if options.exact else "fast",
        ear_features=options.ear_features,
        units=len(load_units(options.units).centres) if options.units else 0,
        made_from=digest(inputs, sizes, settings),
        shards=len(jobs),
        skipped=skipped,
    )
    corpus = claim(folder, manifest)
    fill(corpus, jobs, partial(_convert_all, options), workers)
    return corpus


def _convert_all(
    options: ImportOptions, recordings: list[Recording]
) -> Iterator[Conversation | str]:
    for recording in recordings:
        try:
            yield _convert(recording, options)
        except (AudioError, CorpusError) as error:
            yield f"{recording.place}: {error}" if recording.place else str(error)


def _convert(recording: Recording, options: ImportOptions) -> Conversation:
    words = timed_words(recording.path)
    blocks = rechunk(read_blocks(recording.path), BLOCK)
    first = next(blocks, None)
    if first is None:
        raise AudioError(f"{recording.path}: holds no samples")
    monologue = options.monologues or recording.monologue or bool(recording.text)
    if not monologue and first.shape[1] != 2:
        if recording.monologue is False or words["user"] or first.shape[1] > 2:
            raise AudioError(
                f"{recording.path}: a dialogue needs 2 channels, left the agent and right the user, "
                f"but this has {first.shape[1]}; it may be a mono mix"
            )
        monologue = True
    roles: tuple[Role, ...] = ("agent",) if monologue else ("agent", "user")
    language = (
        recording.language
        or language_code(options.language)
        or language_of(recording.text or " ".join(word.text for word in words["agent"]))
    )

    encoder = ChannelEncoder(len(roles), options.exact, options.ear_features)
    check = SoundCheck(len(roles))
    detectors = {
        role: VoiceDetector() for role in roles if options.detect_voice and not words[role]
    }
    units = [UnitEncoder(load_units(options.units)) for _ in roles] if options.units else []
    samples = 0
    with progress(f"{recording.id}, seconds", None) as advance:
        for block in itertools.chain([first], blocks):
            block = block.mean(axis=1, keepdims=True) if monologue else block
            encoder.feed(block)
            check.feed(block)
            for role, detector in detectors.items():
                detector.feed(block[:, roles.index(role)])
            for index, unit_encoder in enumerate(units):
                unit_encoder.feed(block[:, index])
            samples += len(block)
            advance(len(block) / RATE)

    spans = {role: detector.segments() for role, detector in detectors.items()}
    has_word_times, notes = bool(words["agent"]), []
    if recording.text and options.aligner and not has_word_times:
        if samples <= MAX_SECONDS * RATE:
            words["agent"] += _aligner(options.aligner).align(
                read_mono(recording.path), recording.text
            )
        if not words["agent"]:
            notes.append(f"no word times: too much text for the sound, or over {MAX_SECONDS} s")
    elif options.transcribe and not recording.text:
        for role, segments in spans.items():
            channel = None if monologue else roles.index(role)
            words[role] += _transcribe(recording.path, channel, segments, language, options)
    if recording.text and words["agent"]:  # it says all that was said: the rest is noise
        spans.clear()
    turns = {
        role: turns_from_spans(spans.get(role, ()), words[role] if role in roles else ())
        for role in words
    }
    if recording.text and not words["agent"]:  # the text is kept, as one turn
        start, end = (
            (turns["agent"][0].start, turns["agent"][-1].end)
            if turns["agent"]
            else (0, samples / RATE)
        )
        turns["agent"] = [Turn("speech", start, end, recording.text)]

    agent = encoder.channel(0, recording.speaker, name_kinds(turns["agent"], turns["user"]))
    if monologue:
        user = Channel.of("", encoded_silence(samples // FRAME, options.exact).codes)
    else:
        user = encoder.channel(1, "", name_kinds(turns["user"], turns["agent"]))
    if units:
        agent = replace(agent, units=units[0].units())
        user = user if monologue else replace(user, units=units[1].units())
    conversation = Conversation(
        recording.id, language, codec(options.exact).fingerprint, agent, user
    )
    return replace(conversation, notes=(*check.notes(conversation, has_word_times), *notes))


_aligner = cache(Aligner)
_recogniser = cache(Recogniser)


def _transcribe(
    path: Path,
    channel: int | None,
    segments: list[tuple[float, float]],
    language: str,
    options: ImportOptions,
) -> Iterator[Word]:
    """Whisper hears stretches of speech of up to half a minute, and the aligner times its words."""
    stretches: list[list[float]] = []
    for begins, ends in segments:
        for start in np.arange(begins, ends, WHISPER_SECONDS).tolist():
            end = min(start + WHISPER_SECONDS, ends)
            if (
                stretches
                and start - stretches[-1][1] < 1.5
                and end - stretches[-1][0] < WHISPER_SECONDS
            ):
                stretches[-1][1] = end
            else:
                stretches.append([start, end])

    blocks = read_blocks(path)
    held: Samples = np.zeros(0, np.float32)
    offset = 0  # of `held` in the recording
    for start, end in stretches:
        first, last = round(start * RATE), round(end * RATE)
        while offset + len(held) < last and (block := next(blocks, None)) is not None:
            held = np.concatenate(
                [held, block.mean(axis=1) if channel is None else block[:, channel]]
            )
            passed = min(max(first - offset, 0), len(held))
            held, offset = held[passed:], offset + passed
        clip = held[first - offset : last - offset]
        if len(clip):
            (text,) = _recogniser(language=language).transcribe([clip])
            for word in _aligner(options.aligner or DEFAULT_ALIGNER).align(clip, text):
                yield Word(word.text, round(word.start + start, 3), round(word.end + start, 3))
