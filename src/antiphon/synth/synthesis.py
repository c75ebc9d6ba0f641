"""From a script to a corpus."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import Field

from antiphon.audio import FRAME, Samples, rechunk
from antiphon.conversation import Channel, Conversation, Role, Turn
from antiphon.corpus.encoding import ChannelEncoder, Encoding
from antiphon.corpus.sources import BLOCK
from antiphon.corpus.store import Corpus, claim, divide, fill
from antiphon.files import digest, fingerprint, seed_of
from antiphon.schema import Schema
from antiphon.speech.aligner import DEFAULT_ALIGNER, NO_ALIGNER
from antiphon.synth.acoustics import Setting, draw_pitch
from antiphon.synth.cast import BACKCHANNELS, Cast, answer_clip
from antiphon.synth.clips import Clip, SilentClipError
from antiphon.synth.deck import Card, deal
from antiphon.synth.mix import Echo, Track, mix, utter
from antiphon.synth.plan import SibaTiming, Utterance, add_backchannels, draw, plan
from antiphon.synth.script import Chapter, Dialogue, Script, Split

USER_SPEEDS = 0.87, 1.0, 1.15  # few, so that clips are used again; pitch changes the pace too
ECHO_LEVELS = -30, -10  # dB, against the user's speech
SHARD_WORDS = 10_000  # about an hour


class Synthesis(Schema):
    conversations: int | None = Field(None, ge=1, le=5_000_000)  # by default, each entry once
    exchanges: int = Field(3, ge=1, le=100)  # at most so many lone questions make a conversation
    split: Split = "train"  # whose phrasings, and whose built-in voices
    balance: bool = False  # make the answers of each topic equally frequent
    agent_voices: list[str] = []  # `engine:name`, or `hi=engine:name` for one language
    user_voices: list[str] = []
    timing: SibaTiming = SibaTiming()
    clean: bool = False  # no change of pitch or speed, no room, no echo
    echo_share: float = Field(0.2, ge=0, le=1)
    aligner: str = DEFAULT_ALIGNER  # "none": no word times, and so no pauses between words
    ear_features: bool = True
    units: Path | None = None  # a file from `data units`
    exact: bool = False  # for the user's channel; the agent's always is
    seed: int = 0

    def encoding(self, role: Role) -> Encoding:
        return Encoding(self.exact or role == "agent", self.ear_features, self.units)


def synthesise_corpus(
    script: Script,
    folder: Path,
    settings: Synthesis,
    workers: int | None = None,
    among_ranks: bool = False,
) -> Corpus:
    """Make the corpus, or what is missing of it. It depends on the script and settings alone."""
    cards = deal(
        script,
        settings.split,
        settings.conversations,
        settings.exchanges,
        settings.balance,
        settings.seed,
    )
    casts = _cast(script, settings)
    jobs = divide(cards, [len(card.content.text.split()) + 10 for card in cards], SHARD_WORDS)
    recordings = [fingerprint(q.recording) for q in script.questions if q.recording]
    manifest = settings.encoding("agent").manifest(
        made_from=digest(
            replace(script, skipped=(), cleaned={}),
            recordings,
            casts,
            settings.model_dump(exclude={"units"}),
        ),
        shards=len(jobs),
        user_mode=settings.encoding("user").mode,
        skipped=list(script.skipped),
        cleaned=script.cleaned,
    )
    corpus = claim(folder, manifest)
    fill(corpus, jobs, partial(_perform_all, settings, casts), workers, among_ranks)
    return corpus


def _cast(script: Script, settings: Synthesis) -> dict[str, Cast]:
    """By language. The voices try a few words, so that a missing one stops the work at once."""
    talks = [Dialogue(q.id, (q,)) for q in script.questions] + list(script.dialogues)
    contents: list[Dialogue | Chapter] = [*script.chapters, *talks]
    samples = {content.language: content for content in contents}
    casts = {
        language: Cast.choose(language, settings.split, settings.agent_voices, settings.user_voices)
        for language in samples
    }
    for language, sample in samples.items():
        casts[language].audition(" ".join(sample.text.split()[:4]), isinstance(sample, Dialogue))
    return casts


def _perform_all(
    settings: Synthesis, casts: dict[str, Cast], cards: list[Card]
) -> Iterator[Conversation | str]:
    for card in cards:
        language = card.content.language
        try:
            agent, user, voice = perform(card, casts[language], settings)
        except SilentClipError as error:
            yield f"{card.id}: {error}"
            continue
        heard = settings.encoding("user")
        yield Conversation(
            card.id,
            language,
            heard.codec.fingerprint,
            _encode(
                agent,
                "recordings" if card.recorded else casts[language].agent,
                settings.encoding("agent"),
            ),
            _encode(user, voice, heard) if voice else heard.silence(len(user.samples) // FRAME),
        )


def _encode(track: Track, speaker: str, encoding: Encoding) -> Channel:
    encoder = ChannelEncoder(1, encoding)
    for block in rechunk([track.samples[:, None]], BLOCK):
        encoder.feed(block)
    return encoder.channel(0, speaker, track.turns)


def perform(card: Card, cast: Cast, settings: Synthesis) -> tuple[Track, Track, str]:
    """The agent's sound, the user's, and the user's voice, which a monologue lacks."""
    # Apart, so that the two sides of a pair differ in nothing that their words do not decide.
    casting, timing, room = map(np.random.default_rng, np.random.SeedSequence(card.seed).spawn(3))
    voice = cast.users[casting.integers(len(cast.users))] if cast.users else ""
    speed = 1.0 if settings.clean else USER_SPEEDS[casting.integers(len(USER_SPEEDS))]
    pitch = 1.0 if settings.clean else draw_pitch(casting)

    def say(role: Role, turn: Turn, clip: Clip | None = None) -> Utterance[Samples]:
        if role == "user":
            clip = Clip(turn.text, voice, cast.language, speed)
        clip = clip or Clip(turn.text, cast.agent, cast.language)
        words = () if settings.aligner == NO_ALIGNER else clip.words(settings.aligner)
        return utter(
            clip.samples(), role, replace(turn, words=words), pitch if role == "user" else 1
        )

    if isinstance(card.content, Chapter):
        lines = [say("agent", Turn("speech", 0, 0, text)) for text in card.content.sentences]
        return *mix(list(plan(lines, settings.timing, timing)), room), ""

    opening = card.content.opening
    lines = [say("agent", Turn("speech", 0, 0, opening))] if opening else []
    for index, question in enumerate(card.content.exchanges):
        options = question.phrasings_for(settings.split) or question.phrasings_for("train")
        seed = seed_of(card.seed, index)
        phrasing = options[(seed if index else card.turn) % len(options)]
        asked = question.turn(phrasing, question.worded(phrasing, seed))
        answer = replace(asked, kind="answer", text=question.answer, phrasing="")
        spoken = say("agent", answer, answer_clip(question, cast.agent))
        lines += [say("user", asked), replace(spoken, declines=question.declined)]

    def murmur(role: Role) -> Utterance[Samples] | None:
        if role == "agent" and card.recorded:  # there is none in that voice
            return None
        texts = BACKCHANNELS.get(cast.language, ("Mm-hm.",))
        return say(role, Turn("backchannel", 0, 0, texts[casting.integers(len(texts))]))

    placements = list(plan(lines, settings.timing, timing))
    placements = add_backchannels(placements, murmur, settings.timing, timing)
    if settings.clean:
        return *mix(placements, room), voice
    setting, echo = Setting.draw(room), None
    if room.random() < settings.echo_share:
        echo = Echo(draw(settings.timing.echo_delay, room), room.uniform(*ECHO_LEVELS))
    return *mix(placements, room, setting, echo), voice
