# The recipe of the shipped model: one small encoder, so that a class is graded in seconds. model/build.py trains it.
task: essays
models: [pooled_lightgbm, pooled_network]
graph:
  evidence: both
pooled:
  encoders: [FacebookAI/roberta-base:8]
  int8: true
segmenter:
  kind: pooled
# This happens only where further_essays names a table with scores.
adaptation:
  frozen_layers: 4
  learning_rate: 7.0e-4
  # Never learnt from, so that the figures for an ordinary class and a new prompt are of this very encoder.
  set_aside: 600
  without_prompts: [A Cowboy Who Rode the Waves]
