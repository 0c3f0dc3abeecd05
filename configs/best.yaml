# The strongest recipe measured on all five folds. It needs no further essays.
task: essays
models: [pooled_lightgbm, pooled_network]
graph:
  evidence: both
pooled:
  encoders: [FacebookAI/roberta-large:16]
pooled_network:
  seeds: 5
segmenter:
  kind: pooled
  pooled_seeds: 5
