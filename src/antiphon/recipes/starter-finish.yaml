# The second half of the bundled model's training: new voices, real speech, and long silences.
model: first # what `antiphon train starter -o first` made
keep_takes: true
description: >
  The starter: a textless full-duplex model that answers the questions of its script, in English,
  Hindi and Telugu, and declines others. It is not an open-domain assistant. Its script is
  model-written and its questions were synthetic speech. The real talk that it learned to decline
  is from speechocean762 (Zhang et al., 2021). Made by the recipes `starter` and `starter-finish`.
seed: 1
store: float16
save_every: 100
sample_frames: 0
sampling: {temperature: 0.1, top_k: 8}

data:
  questions: &questions
    script: scripts/starter.yaml
    voices:
      kokoro: {clips: 2.5, takes: 2}
      piper: {clips: 5, words: 2400}
      flite: {clips: 2, words: 1200}
      espeak: {clips: 1.5, words: 400}
    dev_voices:
      piper: {clips: 1.2}
      kokoro: {clips: 0.5}
    recordings: talk
    echo_takes: 1
    murmur_takes: 2
    echo_share: 0.2
    slow_share: 0.25
    assembled_share: 0.7
    emphasis: {hi: 1.3, te: 1.3, word order: 2.5, negation: 2, bigger number: 1.5,
      a number alone: 1.5}
    near_miss_share: 0.05
    recorded_share: 0.05
    fact_share: 0.03
    timing: &timing
      answer_gap: [0.25, 0.28]
      decline_gap: [0.72, 0.8]
      late_share: 0.04
      question_gap: [0.1, 0.1, 0.2, 0.3, 0.4, 0.6, 1.5]
      interruptions: 0.25
      yield_time: [0.32]
      backchannels: 12
      pauses: 0.18
      pause_length: [0.15, 0.4, 0.7, 1.1, 1.45]
  # A latch leaks in any silence that it was not trained on.
  memory:
    <<: *questions
    fact_share: 0.7
    timing: {<<: *timing, question_gap: [0.2, 0.5, 1, 3, 14]}
  trusting: {<<: *questions, near_miss_share: 0.02, recorded_share: 0.02}
  # For the ear alone: questions close together.
  drill:
    <<: *questions
    echo_share: 0.05
    slow_share: 0.15
    near_miss_share: 0.07
    recorded_share: 0.06
    timing:
      first_wait: [0, 0.5]
      answer_gap: [0.1]
      decline_gap: [0.1]
      question_gap: [0.1, 0.6]
      interruptions: 1
      yield_time: [0.1]
      pauses: 0.1

stages:
  - &heads
    name: heads # they are new, and would disturb the ear
    steps: 60
    rows: 6
    frames: 448
    mix: {drill: 5, memory: 1}
    optimiser: muon
    learning_rate: 2e-2
    freeze: [ear.]
    validate_every: 400
    validation_rows: 12
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, slots: 0.5, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_blur: 0.1, feature_gaps: 0.05}

  - <<: *heads
    name: ear
    steps: 1600
    learning_rate: 3e-3
    stateful_until: 1600
    freeze: []
    blend: 0.3

  - &dialogue
    <<: *heads
    name: dialogue
    steps: 1200
    mix: {questions: 5, memory: 1}
    learning_rate: 1.5e-3
    stateful_until: 1200
    freeze: []
    blend: 0.5
    losses:
      {cb0: 3, listening: 0, question: 0.8, slots: 0.4, words: 0.2, opening_weight: 4,
       waiting_weight: 2.5, depth_share: 0.2, silent_depth_share: 0.003, dropout: 0.07,
       feature_noise: 0.15, feature_blur: 0.15, feature_gaps: 0.03}

  # A blend hears new voices better than either end. The rest of the network then settles on it.
  - <<: *dialogue
    name: settle
    steps: 220
    mix: {trusting: 5, memory: 1}
    learning_rate: 6e-4
    freeze: [ear.role, ear.project., ear.spotter., ear.latches., ear.blocks.]
    blend: 0
