# The bundled model.
model: dauys-listener
description: >
  The starter: a textless full-duplex model that answers the questions of its script, in English,
  in Kokoro's af_heart voice, and declines others. It is not an open-domain assistant. Its script
  is model-written and all its training speech is synthetic. Made by `antiphon train starter`.
  Licence: Apache-2.0. NOTICE credits the codec and the voices.
store: float16
save_every: 500
sample_frames: 60
sampling: {temperature: 0.1, top_k: 8}

data:
  questions:
    script: scripts/starter.yaml
    voices: &voices
      kokoro: {clips: 4, takes: 3}
      piper: {clips: 14}
      flite: {clips: 8}
      espeak: {clips: 3}
    dev_voices: &dev_voices
      piper: {clips: 1}
    echo_takes: 3
    echo_share: 0.25
    timing:
      answer_gap: [0.16, 0.2, 0.24]
      question_gap: [0.1, 0.5, 0.9, 1.4, 3.0]
      interruptions: 0.08
      yield_time: [0.36]
  # For the ear alone: the same questions, close together.
  drill:
    script: scripts/starter.yaml
    voices: *voices
    dev_voices: *dev_voices
    timing: {first_wait: [0, 0.5], question_gap: [0.1, 0.6], interruptions: 1, yield_time: [0.1]}
  # People speak slowly, and stop in mid-sentence.
  hesitant:
    script: scripts/starter.yaml
    voices: *voices
    dev_voices: *dev_voices
    echo_takes: 3
    echo_share: 0.25
    slow_share: 0.4
    timing:
      answer_gap: [0.2, 0.24, 0.28]
      question_gap: [0.1, 0.3, 0.6, 1.0, 3.0]
      interruptions: 0.08
      yield_time: [0.36]
      pauses: 0.3
      pause_length: [0.15, 0.3, 0.45, 0.7, 1.2]

stages:
  - name: ear
    steps: 4000
    rows: 6
    frames: 192
    mix: {drill: 1}
    learning_rate: 3e-3
    stateful_until: 4000
    validate_every: 500
    validation_rows: 80
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, question: 1, words: 0.5,
       dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - name: dialogue
    steps: 2000
    rows: 6
    frames: 192
    mix: {questions: 1}
    learning_rate: 2e-3
    stateful_until: 2000
    validate_every: 500
    validation_rows: 80
    keep: last
    losses:
      {listening: 0, question: 1, words: 0.3, opening_weight: 4, depth_share: 0.3,
       silent_depth_share: 0.01, dropout: 0.1, feature_noise: 0.3, feature_gaps: 0.05}

  - name: patience
    steps: 900
    rows: 6
    frames: 192
    mix: {hesitant: 1}
    learning_rate: 1e-3
    stateful_until: 900
    blend: 0.5
    validate_every: 300
    validation_rows: 80
    keep: last
    losses:
      {listening: 0, question: 1, words: 0.3, opening_weight: 4, depth_share: 0.1,
       silent_depth_share: 0.005, dropout: 0.1, feature_noise: 0.4, feature_gaps: 0.08}
