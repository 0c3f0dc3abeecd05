# For a GPU: all of `best`, and beside it a long-context encoder that is pretrained on masked spans, then fine-tuned.
base: best
models: [pooled_lightgbm, pooled_network, transformer]
blend:
  stack: true
transformer:
  encoder: answerdotai/ModernBERT-base
  window: 2048
  pretraining_epochs: 4
  pretraining_learning_rate: 5.0e-5
  epochs: 2
  learning_rate: 5.0e-5
  head_learning_rate: 5.0e-4
  batch_tokens: 4096
  accumulation: 1
  gradient_checkpointing: true
