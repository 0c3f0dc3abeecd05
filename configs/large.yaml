# For a GPU: every stage, with an encoder that reads a whole essay at once.
base: best
models: [pooled_lightgbm, pooled_network, transformer]
pooled:
  encoders: [answerdotai/ModernBERT-base, FacebookAI/roberta-large:16]
adaptation:
  frozen_layers: 0
  masked_epochs: 2
  gradient_checkpointing: true
transformer:
  encoder: answerdotai/ModernBERT-base
  layers: null
  window: 2048
  fine_tune: true
  epochs: 2
  gradient_checkpointing: true
