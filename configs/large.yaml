# For a GPU: masked-span pretraining, then fine-tuning of a long-context encoder, stacked with LightGBM.
task: essays
models: [lightgbm, transformer]
blend:
  stack: true
graph:
  evidence: both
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
