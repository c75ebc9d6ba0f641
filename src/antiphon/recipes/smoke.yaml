# The whole path in about a minute: it voices a few dialogues, and trains a tiny Dauys on them.
model: dauys-tiny
description: A tiny model from the recipe smoke. It checks an installation, and only babbles.
save_every: 30
sample_frames: 50

data:
  dialogues:
    synth: scripts/assistant.jsonl
    settings:
      conversations: 4
      agent_voices: [piper:en_US-ljspeech-medium]
      user_voices: [piper:en_US-john-medium]
      aligner: none
      ear_features: false
    hold_out: {share: 0.6}  # one of the four

stages:
  - name: ear
    steps: 30
    rows: 4
    frames: 32
    learning_rate: 5e-3
    validate_every: 15
    losses: {cb0: 0, depth: 0, activity: 0, listening: 0, next_frame: 1}

  - name: dialogue
    steps: 30
    rows: 4
    frames: 32
    learning_rate: 5e-3
    stateful_until: 15
    validate_every: 15
    losses: {intent: 0.1}
