"""What `bench answers` asks, and how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from antiphon.bench.exam import digit_items, recorded_items, synthetic_items
from antiphon.bench.staging import Condition, Item
from antiphon.errors import ScriptError
from antiphon.synth.answers import Answer, voice_answers
from antiphon.synth.cast import USER_VOICES, user_voices
from antiphon.synth.script import Question, Script, Split
from antiphon.workers import cores


@dataclass(frozen=True)
class Paper:
    script: Script
    split: Split = "test"
    engines: Sequence[str] = ("kokoro", "piper")
    items: int = 300  # for each engine and language
    digits: Path | None = None
    conditions: Sequence[Condition] = ("clean",)
    new: Script | None = None  # concepts that the model was not taught
    probes: Script | None = None  # minimal pairs and facts, if not the script's own
    probe_items: int = 120
    agent_voices: Sequence[str] = ()
    languages: Sequence[str] = ()  # to ask in, if not all
    topics: Sequence[str] = ()  # likewise
    outside: Path | None = None  # recordings of speech that should be declined
    taught: Mapping[str, Answer] = field(default_factory=dict)  # the model's own takes

    def __post_init__(self) -> None:
        topics = list(dict.fromkeys(question.topic for question in self.script.known))
        for chosen, valid in ((self.languages, self.script.languages), (self.topics, topics)):
            for name in set(chosen) - set(valid):
                raise ScriptError(f"the script has no '{name}'; choose from: {', '.join(valid)}")

    def sets(self, script: Script, seed: int) -> dict[str, list[Item]]:
        own = script is self.script
        asked = script.only(lambda q: not (own and self.topics) or q.topic in self.topics)
        sets = self._voiced(asked, True, seed)
        if self.digits and own:
            sets["digits"] = digit_items(script, self.digits)
        return sets

    def outside_sets(self, seed: int) -> dict[str, list[Item]]:
        """The script's `outside` lines, if it holds some out: `unknown` rows share their words."""
        declined = self.script.only(lambda question: question.declined)
        held_out = declined.only(lambda question: question.has(self.split))
        fresh = held_out.only(lambda question: question.topic == "outside")
        sets = self._voiced(fresh if fresh.questions else held_out, False, seed)
        if self.outside:
            if not declined.questions:
                raise ScriptError("the script declines nothing, so has no words to listen for")
            sets["recordings"] = recorded_items(declined.questions[0], self.outside, self.items)
        return sets

    def _voiced(self, script: Script, known: bool, seed: int) -> dict[str, list[Item]]:
        """By engine, and by language too after the script's first."""
        sets = {}
        for language in script.languages:
            own = script.only(lambda question: question.language == language)  # noqa: B023
            for engine in self.engines if language in (self.languages or [language]) else ():
                first = language == (self.script.languages or [language])[0]
                if (
                    user_voices(self.split, engine, language)
                    or engine not in USER_VOICES[self.split]
                ):
                    name = engine if first else f"{engine} {language}"
                    sets[name] = synthetic_items(
                        own, self.split, engine, self.items, seed, known, cores()
                    )
        return sets

    def takes(self, questions: Iterable[Question]) -> dict[str, Answer]:
        return voice_answers(Script(tuple(questions)), cores(), self.agent_voices, self.taught)
