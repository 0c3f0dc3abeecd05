# The recipe of the shipped model: one small encoder, so that a class is graded in seconds. model/build.py trains it.
base: transformer
models: [pooled_lightgbm, pooled_network]
lightgbm:
  rounds: 600
  learning_rate: 0.04
  feature_fraction: 0.25
pooled_network:
  state_dropout: 0.7
  dropout: 0.4
  epochs: 12
segmenter:
  pooled_seeds: 4
  pooled_epochs: 6
