# Dialogue training on one GPU: adapters, and the rows of the new text pieces. The rank and
# scaling are moshi-finetune's. The batch and learning rate are our choice.
model: extended  # from `antiphon vocab extend`, or from the recipe siba-stage1
description: >
  A LoRA adapter for Moshi, trained on dialogues by the recipe siba-lora. config.json names its base.
options:
  lora: {rank: 128, scaling: 2}
checkpoint_activations: true
store: bfloat16
sample_frames: 0

data:
  dialogues: {corpus: corpora/dialogues, hold_out: {share: 0.01}}

stages:
  - name: adapter
    steps: 1500
    rows: 16
    frames: 750  # 60 s
    accumulate: 4
    learning_rate: 2e-5
    schedule: one-cycle
    validate_every: 500
    validation_rows: 48
    keep: last
