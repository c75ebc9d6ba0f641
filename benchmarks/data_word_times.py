"""The aligner's error in word starts, on clips joined from separately spoken words."""

import argparse

import numpy as np

from antiphon.audio import RATE
from antiphon.speech.aligner import DEFAULT_ALIGNER, Aligner
from antiphon.synth.clips import Clip

# Model-written.
SENTENCES = {
    "en": "my brother bought a small red boat last summer|the teacher opened every window before "
    "lunch|we could hear rain falling on the old roof|nobody knows where that yellow bird lives",
    "hi": "मेरे भाई ने पिछले साल छोटी नाव खरीदी|शिक्षक ने खाने से पहले सारी खिड़कियाँ खोलीं|"
    "हम पुरानी छत पर बारिश सुन रहे थे|कोई नहीं जानता वह पीली चिड़िया कहाँ रहती है",
    "te": "మా అన్నయ్య గత సంవత్సరం చిన్న పడవ కొన్నాడు|ఉపాధ్యాయుడు భోజనానికి ముందు అన్ని కిటికీలు తెరిచాడు|"
    "మేము పాత ఇంటి మీద వర్షం శబ్దం విన్నాము|ఆ పసుపు పిట్ట ఎక్కడ ఉంటుందో ఎవరికీ తెలియదు",
}
VOICES = {
    "en": ["kokoro:af_heart", "piper:en_US-kristin-medium", "espeak:m5"],
    "hi": ["kokoro:hf_alpha", "festival:hindi_NSK_diphone", "espeak:m5"],
    "te": ["kokoro:hf_alpha", "festival:telugu_NSK_diphone", "espeak:m5"],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--aligner", default=DEFAULT_ALIGNER)
aligner = Aligner(parser.parse_args().aligner)

print("No gap is left between words, and a sentence's first word is not counted.")
for language, sentences in SENTENCES.items():
    for voice in VOICES[language]:
        errors = []
        for sentence in sentences.split("|"):
            clips = [Clip(word, voice, language).samples() for word in sentence.split()]
            starts = np.cumsum([len(clip) for clip in clips[:-1]]) / RATE
            words = aligner.align(np.concatenate(clips), sentence)[1:]
            errors += [1000 * abs(w.start - start) for w, start in zip(words, starts, strict=True)]
        median, worse = np.percentile(errors, [50, 90])
        print(
            f"{language} {voice}: median {median:.0f} ms, 90% {worse:.0f} ms, {len(errors)} words"
        )
