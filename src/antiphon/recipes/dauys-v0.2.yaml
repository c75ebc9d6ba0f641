# Dauys v0.2 at full size, with its report's step counts and batches. docs/training.md says how to
# make the corpora, and which values the report leaves open.
model: dauys-v0.2
options: {tower_from: state-spaces/mamba2-130m}  # leave it out to start from scratch
description: Dauys v0.2, trained by the recipe dauys-v0.2.
save_every: 1000

data:
  heard: {corpus: corpora/books, view: heard, hold_out: {by: speaker, share: 0.02}}
  books: {corpus: corpora/books, view: book, hold_out: {by: speaker, share: 0.02}}
  children: {corpus: corpora/children, hold_out: {share: 0.01}}
  pairs: {corpus: corpora/pairs, hold_out: {by: concept, share: 0.1}}
  assistant: {corpus: corpora/assistant, hold_out: {share: 0.05}}

stages:
  - name: ear
    steps: 36000
    rows: 64
    frames: 256
    mix: {heard: 1}
    learning_rate: 1e-3
    validate_every: 2000
    validation_rows: 256
    losses: {cb0: 0, depth: 0, activity: 0, listening: 0, next_frame: 1, units: 1}

  - name: listening
    steps: 60000
    groups: {books: 10, children: 5, pairs: 1}
    frames: 256
    accumulate: 2
    learning_rate: 6e-4
    warmup: 0.02
    stateful_until: 20000
    validate_every: 2000
    validation_rows: 256
    losses: {intent: 0.1}

  - name: dialogue
    steps: 19000
    groups: {children: 12, pairs: 1, assistant: 2, books: 1}
    frames: 256
    accumulate: 2
    learning_rate: 3e-4
    validate_every: 1000
    validation_rows: 256
    losses: {intent: 0.1}
