# What `teach` runs. Its budget sets the script, the voices, and each stage's steps and batch.
model: starter
description: >
  A full-duplex model that answers the questions of one script, and declines others. Made by
  `antiphon teach`, from the starter and synthetic speech.
store: float16
save_every: 100
sample_frames: 0
sampling: {temperature: 0.1, top_k: 8}

data:
  # For the ear alone: questions close together.
  drill: &drill
    script: ""
    voices: {piper: {clips: 1}}
    echo_takes: 1
    murmur_takes: 1
    echo_share: 0.05
    slow_share: 0.15
    assembled_share: 0.65
    near_miss_share: 0.1
    fact_share: 0.05
    timing:
      first_wait: [0, 0.5]
      answer_gap: [0.1]
      decline_gap: [0.1]
      question_gap: [0.1, 0.6]
      interruptions: 1
      yield_time: [0.1]
      pauses: 0.1
  questions:
    <<: *drill
    echo_share: 0.2
    slow_share: 0.25
    near_miss_share: 0.05
    fact_share: 0.14
    empty_emphasis: 3
    timing:
      answer_gap: [0.25, 0.28]
      decline_gap: [0.72, 0.8]
      late_share: 0.04
      question_gap: [0.1, 0.1, 0.2, 0.3, 0.4, 0.6, 1.5]
      interruptions: 0.25
      yield_time: [0.32]
      backchannels: 12
      pauses: 0.18
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.45]

stages:
  - &ear
    name: ear
    steps: 1
    rows: 1
    frames: 1
    mix: {drill: 1}
    optimiser: muon
    learning_rate: 4e-3
    validation_rows: 16
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, slots: 0.5, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - <<: *ear
    name: dialogue
    mix: {questions: 1}
    learning_rate: 3e-3
    losses:
      {cb0: 3, listening: 0, question: 0.6, slots: 0.3, words: 0.1, opening_weight: 4,
       waiting_weight: 2.5, depth_share: 0.25, silent_depth_share: 0.003, dropout: 0.07,
       feature_noise: 0.15, feature_blur: 0.15, feature_gaps: 0.03}
