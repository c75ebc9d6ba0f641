# siba's Stage 1: monologues, with the user's channel silent. Its card gives the hours of each
# language and the 15,000 steps. The batch, optimiser and loss weights are our choice.
model: extended  # from `antiphon vocab extend`
description: >
  Moshi with new languages, trained on monologues by the recipe siba-stage1. It is not yet
  conversational. Weights that derive from Kyutai's Moshiko are under CC BY 4.0.
parallel: fsdp
checkpoint_activations: true
store: bfloat16
save_every: 500
sample_frames: 0  # a sample would run the whole model on one CPU

data:
  hindi: {corpus: corpora/monologues, language: hi, hold_out: {by: speaker, share: 0.01}}
  telugu: {corpus: corpora/monologues, language: te, hold_out: {by: speaker, share: 0.01}}
  english: {corpus: corpora/monologues, language: en, hold_out: {by: speaker, share: 0.01}}

stages:
  - name: stage1
    steps: 15000
    rows: 126  # 2.1 h a step: about one pass over 33,000 h
    frames: 750  # 60 s
    accumulate: 2
    mix: {hindi: 12.8, telugu: 12.1, english: 8.4}
    learning_rate: 3e-5
    schedule: cosine
    warmup: 0.02
    weight_decay: 0.1
    losses: {first_codebook_weight: 100, padding_weight: 0.5}
    validate_every: 1000
    validation_rows: 48
    keep: last
