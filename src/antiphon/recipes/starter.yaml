# The bundled model.
model: dauys-listener
description: >
  The starter: a textless full-duplex model that answers the questions of its script, in English,
  Hindi and Telugu, and declines others. It is not an open-domain assistant. Its script is
  model-written and all its training speech is synthetic. Made by `antiphon train starter`.
  Licence: Apache-2.0. NOTICE credits the codec and the voices.
store: float16
save_every: 250
sample_frames: 0
sampling: {temperature: 0.1, top_k: 8}

data:
  questions: &questions
    script: scripts/starter.yaml
    voices:
      kokoro: {clips: 4, takes: 3}
      piper: {clips: 6}
      flite: {clips: 8}
      espeak: {clips: 3}
    dev_voices:
      piper: {clips: 1}
      kokoro: {clips: 0.4}
    echo_takes: 2
    murmur_takes: 2
    echo_share: 0.2
    slow_share: 0.25
    assembled_share: 0.5
    near_miss_share: 0.1
    fact_share: 0.05
    timing:
      answer_gap: [0.16, 0.2, 0.24]
      decline_gap: [0.72, 0.8]
      question_gap: [0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 2.0]
      interruptions: 0.12
      yield_time: [0.32]
      backchannels: 8
      pauses: 0.25
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.7]
  # For the ear alone: the same questions, close together.
  drill:
    <<: *questions
    echo_share: 0.05
    slow_share: 0.15
    timing:
      first_wait: [0, 0.5]
      answer_gap: [0.1]
      decline_gap: [0.1]
      question_gap: [0.1, 0.6]
      interruptions: 1
      yield_time: [0.1]
      pauses: 0.1

stages:
  - name: ear
    steps: 4000
    rows: 4
    frames: 320
    mix: {drill: 1}
    optimiser: muon
    learning_rate: 8e-3
    stateful_until: 4000
    validate_every: 500
    validation_rows: 40
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, slots: 0.5, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - name: dialogue
    steps: 2000
    rows: 3
    frames: 448
    mix: {questions: 1}
    optimiser: muon
    learning_rate: 4e-3
    stateful_until: 2000
    validate_every: 500
    validation_rows: 40
    keep: last
    losses:
      {listening: 0, question: 1, slots: 0.3, words: 0.3, opening_weight: 4, depth_share: 0.4,
       silent_depth_share: 0.01, dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}
