# The bundled model. It is sized for a GPU.
model: dauys-listener
description: >
  The starter: a textless full-duplex model that answers the questions of its script, in English,
  Hindi and Telugu, and declines others. It is not an open-domain assistant. Its script is
  model-written and all its training speech is synthetic. Made by `antiphon train starter`.
store: float16
save_every: 2000
sample_frames: 0
sampling: {temperature: 0.1, top_k: 8}

data:
  questions: &questions
    script: scripts/starter.yaml
    voices:
      kokoro: {clips: 4, takes: 3, words: 600}
      piper: {clips: 6, words: 2400}
      flite: {clips: 8, words: 1600}
      espeak: {clips: 3, words: 600}
    dev_voices:
      kokoro: {clips: 0.4}
      piper: {clips: 0.9}
    echo_takes: 2
    murmur_takes: 2
    echo_share: 0.2
    slow_share: 0.25
    assembled_share: 0.75
    emphasis: {hi: 1.7, te: 1.7, word order: 2.5, negation: 2, bigger number: 1.7,
      a number alone: 1.5}
    near_miss_share: 0.08
    fact_share: 0.08
    timing:
      answer_gap: [0.25, 0.28]
      decline_gap: [0.72, 0.8]
      late_share: 0.04
      question_gap: [0.1, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.5, 12]
      interruptions: 0.25
      yield_time: [0.32]
      backchannels: 12
      pauses: 0.25
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.6]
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
    steps: 1500
    rows: 32
    frames: 320
    mix: {drill: 1}
    optimiser: muon
    learning_rate: 6e-3
    stateful_until: 1500
    validate_every: 500
    validation_rows: 160
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, slots: 0.5, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_blur: 0.15, feature_gaps: 0.05}

  - name: dialogue
    steps: 8000
    rows: 40
    frames: 512
    mix: {questions: 1}
    optimiser: muon
    learning_rate: 3e-3
    stateful_until: 8000
    validate_every: 1000
    validation_rows: 160
    keep: last
    losses:
      {cb0: 3, listening: 0, question: 0.6, slots: 0.3, words: 0.2, opening_weight: 4,
       waiting_weight: 2.5, depth_share: 0.5, silent_depth_share: 0.01, dropout: 0.1,
       feature_noise: 0.3, feature_blur: 0.2, feature_gaps: 0.05}
