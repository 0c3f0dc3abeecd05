# The strongest recipe measured on all five folds. It needs no further essays.
# The pooled models do nearly all the work. The two that come from `transformer` add 0.0006, for another encoder.
task: essays
models: [pooled_lightgbm, pooled_network, lightgbm, transformer]
graph:
  evidence: both
pooled:
  encoders: [FacebookAI/roberta-large:16]
pooled_network:
  seeds: 5
transformer:
  encoder: FacebookAI/roberta-base
  layers: 8
  fine_tune: false
  batch_tokens: 4096
  accumulation: 1
segmenter:
  kind: pooled
  pooled_seeds: 5
