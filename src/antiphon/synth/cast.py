"""Who speaks: the built-in voices, kept apart for training, development and tests."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from antiphon.conversation import Turn
from antiphon.errors import VoiceError
from antiphon.files import fingerprint, seed_of
from antiphon.synth.clips import Clip, RecordedClip
from antiphon.synth.script import Phrasing, Question, Split
from antiphon.text.languages import language_code

AGENT_VOICES = {"en": "kokoro:af_heart", "hi": "kokoro:hf_alpha", "te": "kokoro:hf_alpha"}
BACKCHANNELS = {
    "en": ("Yeah.", "Okay.", "Right.", "Uh-huh.", "I see.", "Sure."),
    "hi": ("हाँ।", "जी।", "अच्छा।", "ठीक है।", "जी हाँ।"),
    "te": ("అవును.", "సరే.", "అలాగా.", "ఓహో.", "ఊ."),
}
# Voices read the usual spelling letter by letter, so some are spelled as they sound.
HUMS = "Mm-hm.", "Mm-hmm.", "Um-hum.", "Um-hmm.", "Hmm."

# For each split and engine. No training voice is blended from a development or test voice.
USER_VOICES: dict[Split, dict[str, str]] = {
    "train": {
        "kokoro": "af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nova af_river "
        "am_adam am_echo am_eric am_fenrir am_onyx am_santa bf_alice bf_lily bm_daniel bm_fable "
        "ef_dora em_alex ff_siwis hf_alpha hm_omega if_sara im_nicola jf_alpha jm_kumo "
        "pf_dora pm_alex zf_xiaoxiao zm_yunjian zm_yunxi",
        "piper": "en_US-ljspeech-medium en_US-john-medium en_US-bryce-medium en_US-norman-medium",
        "flite": "slt rms awb kal16",
        "espeak": "m1 m3 m7 f2 f4 klatt2 en-gb-scotland+m2 en-gb-x-rp+f3 en-029+m4 en-gb+f5",
    },
    "dev": {
        "kokoro": "af_sarah am_michael bf_isabella bm_lewis",
        "piper": "en_US-kristin-medium",
        "espeak": "m5 f1",
    },
    "test": {
        "kokoro": "af_nicole af_sky am_liam am_puck bf_emma bm_george",
        "piper": "en_GB-cori-high",
        "festival": "telugu_NSK_diphone",
    },
}
HINDI_TEST_VOICES = ["hf_beta", "hm_psi"]  # Kokoro's; they test every language but English


def user_voices(split: Split, engine: str, language: str) -> list[str]:
    """The names within one engine. Flite and Piper know only English sounds."""
    names = USER_VOICES[split].get(engine, "").split()
    if engine == "festival":
        return names if language == "te" else []
    if language == "en":
        return names
    if (split, engine) == ("test", "kokoro"):
        return names + HINDI_TEST_VOICES
    if engine in ("flite", "piper"):
        return []
    return [name for name in names if "+" not in name]  # no accents


def agent_voice(language: str, chosen: Sequence[str] = ()) -> str:
    voices = _for_language(chosen, language)
    if len(voices) > 1:
        raise VoiceError(f"the agent has one voice in '{language}', not {' and '.join(voices)}")
    if not voices and language not in AGENT_VOICES:
        cause = "of this writing" if language == "und" else f"'{language}'"
        raise VoiceError(
            f"no voice for the language {cause}: the built-in ones speak "
            f"{', '.join(AGENT_VOICES)}; for others, give --language and --agent-voice"
        )
    return voices[0] if voices else AGENT_VOICES[language]


def _for_language(voices: Sequence[str], language: str) -> list[str]:
    """Those marked with the language, as in `hi=espeak:m1`, or else those not marked at all."""
    own, unmarked = [], []
    for voice in voices:
        if not (marked := re.fullmatch(r"([\w-]+)=(.*)", voice)):
            unmarked.append(voice)
        elif language_code(marked[1]) == language:
            own.append(marked[2])
    return own or unmarked


@dataclass(frozen=True)
class Cast:
    """The voices of a corpus in one language."""

    language: str
    agent: str
    users: tuple[str, ...]

    @classmethod
    def choose(
        cls, language: str, split: Split, agents: Sequence[str], users: Sequence[str]
    ) -> Cast:
        agent = agent_voice(language, agents)
        engines = "kokoro", "piper"  # these need no program outside Python
        built_in = [f"{e}:{name}" for e in engines for name in user_voices(split, e, language)]
        others = [voice for voice in built_in if voice != agent]
        return cls(language, agent, tuple(_for_language(users, language) or others))

    def audition(self, text: str, with_users: bool) -> None:
        """Fail now if a voice is unknown or cannot speak the language."""
        built_in = {
            f"{e}:{n}": e
            for s in USER_VOICES
            for e in USER_VOICES[s]
            for n in user_voices(s, e, self.language)
        }
        # One built-in voice stands for its engine.
        users = {built_in.get(voice, voice): voice for voice in reversed(self.users)}
        for voice in (self.agent, *(users.values() if with_users else ())):
            Clip(text, voice, self.language).synthesise()


def answer_clip(question: Question, voice: str, speed: float = 1.0) -> Clip:
    if path := question.recording:
        return RecordedClip(question.answer, fingerprint(path), question.language, file=path)
    return Clip(question.answer, voice, question.language, speed)


@dataclass(frozen=True)
class Asking:
    """One question in one wording and voice."""

    question: Question
    phrasing: Phrasing
    clip: Clip

    @property
    def turn(self) -> Turn:
        return self.question.turn(self.phrasing, self.clip.text)


def ask(question: Question, split: Split, engine: str, seed: int, index: int) -> Asking:
    """The `index`-th asking of a question. It does not depend on the script's other questions."""
    own_seed = seed_of(seed, question.id, split, engine, index)
    phrasing, text = question.wording(split, own_seed)
    chance = random.Random(own_seed + 1)
    names = user_voices(split, engine, question.language)
    name, speed = chance.choice(names), 1.0
    british = name.startswith(("bf_", "bm_", "en_GB"))
    if split == "train":
        speed = round(chance.uniform(0.8, 1.25), 3)
        british = british or chance.random() < 0.25
        if engine == "kokoro" and chance.random() < 0.4:
            name += "+" + chance.choice(names)
    language = "en-gb" if british and question.language == "en" else question.language
    return Asking(question, phrasing, Clip(text, f"{engine}:{name}", language, speed))
