# The strongest recipe measured on all five folds. Add --set further_essays=TABLE to adapt the first encoder.
base: pretrained
pooled:
  encoders: [FacebookAI/roberta-base:8, FacebookAI/roberta-large:16]
