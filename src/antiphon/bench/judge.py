"""What a spoken reply says, and whether that is the right answer."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from antiphon.audio import FRAME, RATE, Samples, levels
from antiphon.bench.matching import ClosedSet
from antiphon.engine.reply import SPEECH_LEVEL
from antiphon.files import digest
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.cast import agent_voice, answer_clip
from antiphon.synth.clips import synthesise_all
from antiphon.synth.script import Question, Script
from antiphon.text.keywords import is_right
from antiphon.text.words import words_of
from antiphon.workers import cores

WINDOW = RATE // 100
PROMPT_WORDS = 160  # Whisper takes 223 tokens of preceding text
SAME_SOUND = 0.0025  # of a reply's energy, by which another may differ: -26 dB
TAKE_SPEED = 1.1  # no model is taught at this speed, so the reference answers test the matching


class Judge:
    """Whisper, prompted with every English answer's key words in alphabetical order.

    It is weak beyond English, so a reply in another language is first matched against those
    languages' answers, spoken in the agent's `voices`.
    """

    def __init__(self, script: Script, voices: Sequence[str] = (), detects: bool = False) -> None:
        self.script, self.recogniser, self._voices = script, Recogniser(brief=True), voices
        self._matchable = {q.answer: q for q in script.exchanges if q.language != "en"}
        self._sounds: dict[int, deque[Samples]] = defaultdict(lambda: deque(maxlen=16))  # by length
        self._matched: dict[str, str | None] = {}  # by a digest of the sound
        self.detects = detects  # each reply's language, which takes as long again
        self.keywords = sorted({word for q in script.known for word in q.keywords})
        self.refusals = {words_of(q.answer) for q in script.questions if q.declined}
        # A partial list would favour the answers on it.
        english = sorted({word for q in script.known if q.language == "en" for word in q.keywords})
        self.prompt = " ".join(english) + "." if 0 < len(english) <= PROMPT_WORDS else ""

    @cached_property
    def _closed_set(self) -> ClosedSet:
        clips = {
            text: answer_clip(question, agent_voice(question.language, self._voices), TAKE_SPEED)
            for text, question in self._matchable.items()
        }
        synthesise_all([*clips.values()], cores())
        return ClosedSet({text: clip.samples() for text, clip in clips.items()})

    def _matches(self, clips: dict[int, Samples]) -> dict[int, str]:
        found = {}
        for at, clip in clips.items() if self._matchable else ():
            first = self._first_of_its_sound(clip)
            if (key := digest(first.tobytes())) not in self._matched:
                self._matched[key] = self._closed_set.match(first)
            if text := self._matched[key]:
                found[at] = text
        return found

    def declines(self, transcript: str) -> bool:
        heard = set(words_of(transcript))
        return any(len(heard & set(words)) > 0.6 * len(words) for words in self.refusals)

    def accepts(self, transcript: str, question: Question) -> bool:
        if question.declined:
            return not transcript or self.declines(transcript)
        right = is_right(transcript, question.answer, question.keywords, self.keywords)
        return right and not self.declines(transcript)

    def hear(self, replies: Sequence[Samples], languages: Sequence[str] = ()) -> list[str]:
        """Each reply as text in its question's language, by default English."""
        clips, languages = _sounding(replies), languages or ["en"] * len(replies)
        found = self._matches({at: clip for at, clip in clips.items() if languages[at] != "en"})
        for language in dict.fromkeys(languages):
            own = [index for index in clips if languages[index] == language and index not in found]
            self.recogniser.language = language
            distinct = [self._first_of_its_sound(clips[index]) for index in own]
            texts = self.recogniser.transcribe(distinct, self.prompt * (language == "en"))
            found |= zip(own, texts, strict=True)
        return [found.get(index, "") for index in range(len(replies))]

    def _first_of_its_sound(self, clip: Samples) -> Samples:
        """A small model often says the very same frames again, and they need judging once."""
        for earlier in self._sounds[len(clip)]:
            if np.square(clip - earlier).sum() < SAME_SOUND * np.square(clip).sum():
                return earlier
        self._sounds[len(clip)].append(clip)
        return clip

    def detect(self, replies: Sequence[Samples]) -> list[str | None]:
        clips = _sounding(replies) if self.detects else {}
        found = {at: self._matchable[text].language for at, text in self._matches(clips).items()}
        rest = {at: self._first_of_its_sound(clip) for at, clip in clips.items() if at not in found}
        found |= zip(rest, self.recogniser.languages([*rest.values()]), strict=True)
        return [found.get(index) for index in range(len(replies))]


def _sounding(replies: Sequence[Samples]) -> dict[int, Samples]:
    """By index, the stretch of each that has sound: Whisper invents words for silence."""
    return {
        index: np.pad(reply[max(span[0] - FRAME, 0) : span[1] + FRAME], RATE // 4)
        for index, reply in enumerate(replies)
        if (span := speech_span(reply))
    }


def speech_span(agent: Samples) -> tuple[int, int] | None:
    """The first and last sample, to 10 ms, at which the agent can be heard."""
    loud = np.flatnonzero(levels(agent, WINDOW) > SPEECH_LEVEL)
    return (int(loud[0]) * WINDOW, int(loud[-1] + 1) * WINDOW) if len(loud) else None
