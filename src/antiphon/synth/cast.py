"""Who speaks: the built-in voices, kept apart for training, development and tests."""

import random
from dataclasses import dataclass

from antiphon.conversation import Turn
from antiphon.files import seed_of
from antiphon.synth.clips import Clip
from antiphon.synth.script import Phrasing, Question, Split

AGENT_VOICES = {"en": "kokoro:af_heart"}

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
    "dev": {"kokoro": "af_sarah am_michael bf_isabella bm_lewis", "piper": "en_US-kristin-medium"},
    "test": {
        "kokoro": "af_nicole af_sky am_liam am_puck bf_emma bm_george",
        "piper": "en_GB-cori-high",
    },
}


@dataclass(frozen=True)
class Asking:
    """One question in one wording and voice."""

    question: Question
    phrasing: Phrasing
    clip: Clip

    @property
    def turn(self) -> Turn:
        """Its labels, not yet placed in time."""
        asked = self.question
        labels = asked.id, self.phrasing.id, asked.concept, asked.slots
        return Turn("question", 0, 0, self.clip.text, (), *labels)


def ask(question: Question, split: Split, engine: str, seed: int, index: int) -> Asking:
    """The `index`-th asking of a question. It does not depend on the script's other questions."""
    own_seed = seed_of(seed, question.id, split, engine, index)
    phrasing, text = question.wording(split, own_seed)
    chance = random.Random(own_seed + 1)
    names = USER_VOICES[split][engine].split()
    name, speed = chance.choice(names), 1.0
    british = name.startswith(("bf_", "bm_", "en_GB"))
    if split == "train":
        speed = round(chance.uniform(0.8, 1.25), 3)
        british = british or chance.random() < 0.25
        if engine == "kokoro" and chance.random() < 0.4:
            name += "+" + chance.choice(names)
    language = "en-gb" if british and question.language == "en" else question.language
    return Asking(question, phrasing, Clip(text, f"{engine}:{name}", language, speed))
