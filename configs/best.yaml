# The same heads over two encoders. Only the first is adapted, since the second would take days on a CPU.
base: pretrained
pooled:
  encoders: [FacebookAI/roberta-base:8, FacebookAI/roberta-large:16]
pooled_network:
  seeds: 5
