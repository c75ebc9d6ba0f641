"""From a script to a model and its exam: check, plan, synthesise, train, mark."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from antiphon.audio import write_wav
from antiphon.bench.display import write_report
from antiphon.bench.report import Report
from antiphon.bench.subject import Subject
from antiphon.errors import OutputError, ScriptError
from antiphon.files import digest, fingerprint, require_vacant, write_text
from antiphon.models.folder import CONFIG
from antiphon.progress import say
from antiphon.speech.aligner import NO_ALIGNER
from antiphon.synth.cast import Cast, agent_voice
from antiphon.synth.completion import Completion, complete
from antiphon.synth.deck import Card
from antiphon.synth.plan import SibaTiming, Timing
from antiphon.synth.readers import read_script
from antiphon.synth.script import Dialogue, Script
from antiphon.synth.synthesis import Synthesis, perform
from antiphon.teach.budget import machine_speed, make_plan
from antiphon.teach.marking import mark
from antiphon.training.run import RUN, train

MAX_QUESTIONS = 5_000
SAMPLE, REPORT = "sample.wav", "report"


@dataclass(frozen=True)
class Lesson:
    source: str
    folder: Path
    completion: Completion
    language: str = ""
    agent_voices: Sequence[str] = ()
    minutes: float | None = None
    seed: int = 0

    def read(self) -> Script:
        """A row that cannot be used stops the work: the model would not know it."""
        script = read_script(self.source, self.language)
        if script.skipped:
            more = f" (and {len(script.skipped) - 3} more)" * (len(script.skipped) > 3)
            raise ScriptError("; ".join(script.skipped[:3]) + more)
        if not script.known:
            raise ScriptError(f"{self.source}: has no questions that can be asked on their own")
        if len(script.exchanges) > MAX_QUESTIONS:
            raise ScriptError(f"{self.source}: has over {MAX_QUESTIONS:,} questions; use `train`")
        for question in script.exchanges:
            agent_voice(question.language, self.agent_voices)
            if not question.has("train"):
                raise ScriptError(f"{self.source}: '{question.example}' has no wording to train on")
        for kind, count in script.cleaned.items():
            say(f"{count} texts lost their {kind}.")
        return complete(script, self.completion)

    def plan(self, script: Script) -> Path:
        """The run's recipe. It depends on this machine's speed, so it is made once and kept."""
        source = str(Path(self.source).resolve()) if Path(self.source).is_file() else self.source
        data = {"script": source, "language": self.language, "agent_voices": [*self.agent_voices]}
        recordings = [fingerprint(q.recording) for q in script.questions if q.recording]
        name = digest(script, recordings, data, self.completion, self.minutes, self.seed)
        path = self.folder / RUN / f"lesson-{name}.yaml"
        if path.exists():
            return path
        if (self.folder / RUN / "recipe.json").exists():
            raise OutputError(
                f"{self.folder}: was taught from another script, or with other options; choose "
                "another folder. Speech that is already made will be used again"
            )
        if any(entry.name != RUN for entry in self.folder.glob("*")) or self.folder.is_file():
            require_vacant(self.folder)
        options = data | {"complete": self.completion.model_dump()}
        plan = make_plan(script, options, self.minutes, self.seed, machine_speed())
        values = plan.recipe.model_dump(mode="json", exclude_none=True)
        write_text(path, json.dumps(values, indent=2, ensure_ascii=False))  # JSON is YAML too
        minutes = math.ceil(plan.seconds / 60)
        say(f"{len(script.known)} questions: about {minutes} minutes, and then the exam.")
        return path

    def preview(self) -> Path:
        """A dialogue such as the model will learn from."""
        script = self.read()
        self.plan(script)
        language = script.known[0].language
        own = [question for question in script.questions if question.language == language]
        asked = [q for q in own if not q.declined][:3] + [q for q in own if q.declined][:1]
        timing = SibaTiming(**Timing().model_dump())
        settings = Synthesis(timing=timing, clean=True, aligner=NO_ALIGNER)
        cast = Cast.choose(language, "train", self.agent_voices, ())
        card = Card("sample", Dialogue("sample", tuple(asked)), 0, self.seed)
        agent, user, _ = perform(card, replace(cast, users=cast.users[:1]), settings)
        write_wav(self.folder / RUN / SAMPLE, np.stack([agent.samples, user.samples], axis=1))
        return self.folder / RUN / SAMPLE

    def teach(self, exam_items: int) -> Report | None:
        """Run it again to resume, or to sit a longer exam."""
        script, start = self.read(), time.monotonic()
        recipe = self.plan(script)
        if not (self.folder / CONFIG).exists():
            train(str(recipe), self.folder)
            say(f"From script to model: {(time.monotonic() - start) / 60:.1f} minutes.")
        if not exam_items:
            return None
        start = time.monotonic()
        report = mark(Subject(str(self.folder)), script, self.agent_voices, exam_items, self.seed)
        write_report(report, self.folder / REPORT)
        say(f"The exam: {(time.monotonic() - start) / 60:.1f} minutes.")
        return report
