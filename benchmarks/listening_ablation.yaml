# The faithful design at a size that trains in a minute. listening_ablation.py changes it.
model:
  embedding: 32
  ear: {width: 128, blocks: 2, d_state: 16}
  tower: {width: 128, layout: MCM, d_state: 16, heads: 2, window: 64, hidden: 256}
  depth: {width: 96, blocks: 1, heads: 2, hidden: 256}
sample_frames: 0
save_every: 1000
sampling: {temperature: 0.1, top_k: 8}

data:
  heard: {corpus: BOOKS, view: heard, language: en, hold_out: {by: speaker, share: 0.15}}
  books: {corpus: BOOKS, view: book, language: en, hold_out: {by: speaker, share: 0.15}}
  children:
    script: SCRIPT
    voices: {piper: {clips: 6}, flite: {clips: 8}, espeak: {clips: 3}}
    dev_voices: {piper: {clips: 1}}

stages:
  - &ear
    name: ear
    steps: 100
    rows: 12
    frames: 64
    mix: {heard: 1}
    optimiser: muon
    learning_rate: 8e-3
    validation_rows: 12
    keep: last
    losses:
      {cb0: 0, depth: 0, activity: 0, listening: 0, next_frame: 0.3, next_frame_share: 0.1, units: 1}

  - &listening
    name: listening
    steps: 70
    groups: {books: 5, children: 3}
    group_size: 1
    frames: 96
    optimiser: muon
    learning_rate: 8e-3
    stateful_until: 24
    validation_rows: 8
    keep: last
    losses: {intent: 0.1, depth_share: 0.3, silent_depth_share: 0.02}

  - {<<: *listening, name: dialogue, steps: 210, groups: {children: 7, books: 1}, stateful_until: 0}
