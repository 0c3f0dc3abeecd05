# For a GPU: `best`, but its transformer is a long-context encoder, pretrained on masked spans and then fine-tuned.
base: best
blend:
  stack: true
transformer:
  encoder: answerdotai/ModernBERT-base
  layers: null
  fine_tune: true
  window: 2048
  pretraining_epochs: 4
  pretraining_learning_rate: 5.0e-5
  learning_rate: 5.0e-5
  head_learning_rate: 5.0e-4
  gradient_checkpointing: true
