# Both of siba's stages on a Moshi that trains on a laptop, from random weights. It learns to reply
# in the language that it was asked in. It has too little data to choose well among its six answers.
model: extended  # from `antiphon init moshi-small` and `antiphon vocab extend`
description: >
  A small Moshi that replies in Hindi, Telugu or English, made by the recipe siba-small. Its
  dialogues are model-written and synthetic. It is a demonstration, not an assistant.
options: {hear_codebook: true}
save_every: 1000
sampling: {temperature: 0.1, top_k: 8, text_temperature: 0.1}

data:
  monologues: {corpus: corpora/monologues, hold_out: {share: 0.1}}
  hindi:
    script: scripts/siba-hi.yaml
    voices: {espeak: {clips: 100}}
    dev_voices: {espeak: {clips: 6}}
    timing: {first_wait: [0, 0.3, 0.8], answer_gap: [0.24, 0.32], question_gap: [60]}
  telugu:
    script: scripts/siba-te.yaml
    voices: {espeak: {clips: 100}}
    dev_voices: {espeak: {clips: 6}}
    timing: {first_wait: [0, 0.3, 0.8], answer_gap: [0.24, 0.32], question_gap: [60]}
  english:
    script: scripts/siba-en.yaml
    voices: {espeak: {clips: 100}}
    dev_voices: {espeak: {clips: 6}}
    timing: {first_wait: [0, 0.3, 0.8], answer_gap: [0.24, 0.32], question_gap: [60]}
  # Eighteen templates are too few words to tell a language by. These get an apology.
  other:
    script: scripts/siba-other.csv
    voices: {espeak: {clips: 4}}
    dev_voices: {espeak: {clips: 1}}
    timing: {first_wait: [0, 0.3, 0.8], answer_gap: [0.24, 0.32], question_gap: [60]}

stages:
  - name: stage1
    steps: 150
    rows: 12
    frames: 64
    mix: {monologues: 1}
    learning_rate: 2e-3
    validate_every: 150
    keep: last

  - name: stage2b
    steps: 900
    rows: 12
    frames: 80
    mix: {hindi: 0.21, telugu: 0.21, english: 0.18, other: 0.4}
    learning_rate: 3e-3
    schedule: one-cycle
    losses: {opening_weight: 4, user_noise: 0.25, language: 1, languages: [hi, te, en]}
    validate_every: 300
    keep: last
