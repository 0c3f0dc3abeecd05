# For two CPU cores: RoBERTa's lower layers read each essay once, and each fold trains only the layers on top.
task: essays
models: [lightgbm, transformer]
blend:
  stack: true
graph:
  evidence: both
transformer:
  encoder: FacebookAI/roberta-base
  layers: 8
  fine_tune: false
  epochs: 2
  batch_tokens: 4096
  accumulation: 1
# The same encoder, so that reading serves both.
segmenter:
  kind: encoder
  encoder: FacebookAI/roberta-base
  layers: 8
  fine_tune: false
  dropout: 0.3
  epochs: 6
  head_learning_rate: 2.0e-3
  batch_tokens: 4096
  accumulation: 1
