# Dauys's three stages on a laptop. It voices its own dialogues. Make the books first:
#   antiphon data units RECORDINGS -o units.safetensors
#   antiphon data import RECORDINGS -o corpora/books --language en --units units.safetensors
model: dauys-small
description: >
  A small, faithful Dauys from the recipe dauys-small. Its dialogues are model-written and
  synthetic. It shows the three stages at work, and is not an assistant.
save_every: 500

data:
  heard: {corpus: corpora/books, view: heard, language: en, hold_out: {by: speaker, share: 0.15}}
  books: {corpus: corpora/books, view: book, language: en, hold_out: {by: speaker, share: 0.15}}
  children:
    script: scripts/starter-en.yaml
    voices: {piper: {clips: 6}}
    dev_voices: {piper: {clips: 1}}
  pairs:
    script: scripts/pairs.yaml
    voices: {piper: {clips: 4}}
    dev_voices: {piper: {clips: 1}}
  assistant:
    synth: scripts/assistant.jsonl
    settings:
      conversations: 16
      user_voices: [piper:en_US-ljspeech-medium, piper:en_US-john-medium, piper:en_US-bryce-medium]
      aligner: none
      ear_features: false
    hold_out: {share: 0.2}

stages:
  - name: ear
    steps: 1000
    rows: 12
    frames: 64
    mix: {heard: 1}
    learning_rate: 3e-3
    validate_every: 250
    validation_rows: 160
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, next_frame: 0.3, next_frame_share: 0.1, units: 1}

  - name: listening
    steps: 150
    groups: {books: 10, children: 5, pairs: 1}
    group_size: 1
    frames: 96
    learning_rate: 2e-3
    stateful_until: 50
    validate_every: 75
    validation_rows: 16
    losses: {intent: 0.1, depth_share: 0.2, silent_depth_share: 0.02}

  - name: dialogue
    steps: 150
    groups: {children: 12, pairs: 1, assistant: 2, books: 1}
    group_size: 1
    frames: 96
    learning_rate: 1e-3
    validate_every: 75
    validation_rows: 16
    losses: {intent: 0.1, depth_share: 0.2, silent_depth_share: 0.02}
