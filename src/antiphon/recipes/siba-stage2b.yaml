# siba's Stage 2b, as its card gives it: full fine-tuning on two-channel dialogues, on 7 H100s.
model: stage1  # from the recipe siba-stage1
description: >
  Moshi with new languages, trained on dialogues by the recipe siba-stage2b. Weights that derive
  from Kyutai's Moshiko are under CC BY 4.0.
parallel: fsdp
checkpoint_activations: true
store: bfloat16
save_every: 500
sample_frames: 0  # a sample would run the whole model on one CPU

data:
  hindi: {corpus: corpora/dialogues, language: hi, hold_out: {share: 0.01}}
  telugu: {corpus: corpora/dialogues, language: te, hold_out: {share: 0.01}}
  english: {corpus: corpora/dialogues, language: en, hold_out: {share: 0.01}}

stages:
  - name: stage2b
    steps: 1500
    rows: 49
    frames: 750  # 60 s
    mix: {hindi: 0.35, telugu: 0.35, english: 0.30}
    learning_rate: 2e-5
    schedule: one-cycle
    warmup: 0.05
    weight_decay: 0.1
    losses: {first_codebook_weight: 100, padding_weight: 0.5}
    validate_every: 500
    validation_rows: 48
    keep: last
