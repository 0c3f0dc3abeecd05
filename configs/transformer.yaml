# One encoder reads each essay once, and every fold trains small heads on its states.
# With further_essays, adapters first learn those. With transformer.fine_tune=true, they also learn in each fold.
task: essays
models: [lightgbm, transformer]
graph:
  evidence: both
pooled:
  encoders: [FacebookAI/roberta-base:8]
  int8: true
adaptation:
  frozen_layers: 4
  learning_rate: 7.0e-4
transformer:
  encoder: FacebookAI/roberta-base
  layers: 8
  int8: true
  fine_tune: false
segmenter:
  kind: pooled
