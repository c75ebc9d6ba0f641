# Both of siba's stages on a Moshi that trains on a laptop, from random weights. It learns to give
# one of six answers, in the language that it was asked in.
model: extended  # from `antiphon init moshi-small` and `antiphon vocab extend`
description: >
  A small Moshi that replies in Hindi, Telugu or English, made by the recipe siba-small. Its
  dialogues are model-written and synthetic. It is a demonstration, not an assistant.
save_every: 1000
sampling: {temperature: 0.1, top_k: 8, text_temperature: 0.3}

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
    steps: 1200
    rows: 12
    frames: 80
    mix: {hindi: 0.35, telugu: 0.35, english: 0.30}
    learning_rate: 3e-3
    schedule: one-cycle
    losses: {user: 0.5, opening_weight: 4}
    validate_every: 400
    keep: last
