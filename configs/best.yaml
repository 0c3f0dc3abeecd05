# The same recipe on a larger encoder, whose top four layers adapt. RoBERTa-base beside it gains only 0.001.
base: pretrained
pooled:
  encoders: [FacebookAI/roberta-large:16]
adaptation:
  frozen_layers: -4
  learning_rate: 5.0e-4
pooled_network:
  seeds: 5
