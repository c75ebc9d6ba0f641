# The first half of the bundled model's training. The recipe starter-finish goes on from it.
model: dauys-listener
description: >
  The starter: a textless full-duplex model that answers the questions of its script, in English,
  Hindi and Telugu, and declines others. It is not an open-domain assistant. Its script is
  model-written and all its training speech is synthetic. Made by `antiphon train starter`.
store: float16
save_every: 250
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
      piper: {clips: 0.2}
      espeak: {clips: 0.15}
    echo_takes: 2
    murmur_takes: 2
    echo_share: 0.2
    slow_share: 0.25
    assembled_share: 0.65
    emphasis: {hi: 1.7, te: 1.7, word order: 2.5, negation: 2, bigger number: 1.7,
      a number alone: 1.5}
    near_miss_share: 0.1
    fact_share: 0.05
    timing: &timing
      answer_gap: [0.16, 0.2, 0.24]
      decline_gap: [0.72, 0.8]
      question_gap: [0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 2.0]
      interruptions: 0.12
      yield_time: [0.32]
      backchannels: 8
      pauses: 0.25
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.7]
  # More near misses and facts, and a few answers later than any pause.
  doubtful: &doubtful
    <<: *questions
    near_miss_share: 0.18
    fact_share: 0.08
    timing:
      <<: *timing
      answer_gap: [0.25, 0.28]
      question_gap: [0.1, 0.1, 0.2, 0.3, 0.4, 0.6, 1.5]
      interruptions: 0.25
      backchannels: 12
      late_share: 0.04
      pauses: 0.18
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.45]
  # After so many near misses, it would decline too many new wordings.
  trusting: {<<: *doubtful, near_miss_share: 0.05, fact_share: 0.14}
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
  - &ear
    name: ear
    steps: 2400
    rows: 4
    frames: 320
    mix: {drill: 1}
    optimiser: muon
    learning_rate: 8e-3
    stateful_until: 2400
    validate_every: 600
    validation_rows: 40
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, slots: 0.5, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - {<<: *ear, name: finer-ear, steps: 1400, rows: 8, learning_rate: 4e-3, validate_every: 700}

  - &dialogue
    name: dialogue
    steps: 1400
    rows: 6
    frames: 448
    mix: {questions: 1}
    optimiser: muon
    learning_rate: 3e-3
    stateful_until: 1400
    validate_every: 350
    validation_rows: 24
    keep: last
    losses:
      {listening: 0, question: 0.5, slots: 0.2, words: 0.1, opening_weight: 4, depth_share: 0.2,
       silent_depth_share: 0.005, dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - &doubt
    <<: *dialogue
    name: doubt
    steps: 1500
    rows: 5
    mix: {doubtful: 1}
    learning_rate: 2e-3
    stateful_until: 1500
    losses:
      {cb0: 3, listening: 0, question: 0.6, slots: 0.3, words: 0.1, opening_weight: 4,
       waiting_weight: 2.5, depth_share: 0.1, silent_depth_share: 0.003, dropout: 0.07,
       feature_noise: 0.15, feature_blur: 0.15, feature_gaps: 0.03}

  - {<<: *doubt, name: trust, steps: 220, mix: {trusting: 1}, learning_rate: 6e-4}
