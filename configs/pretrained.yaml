# The recipe of the shipped model: one small encoder, so that a class is graded in seconds. model/build.py trains it.
task: essays
models: [pooled_lightgbm, pooled_network]
graph:
  evidence: both
pooled:
  encoders: [FacebookAI/roberta-base:8]
segmenter:
  kind: pooled
# This happens only where further_essays names a table with scores.
adaptation:
  frozen_layers: 4
  # Every third prompt in the alphabet, so that the figures for new prompts can be measured with this very encoder.
  without_prompts:
    - A Cowboy Who Rode the Waves
    - Community service
    - Driverless cars
    - Grades for extracurricular activities
    - Seeking multiple opinions
