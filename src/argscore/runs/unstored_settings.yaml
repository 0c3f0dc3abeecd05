# For a run whose config.yaml lacks a setting, the value that it was in effect trained with. No value here ever changes,
# so that a default may. A new setting gets the value that describes how argscore worked without it.
essays:
  task: essays
  fold_by: null
  folds: 5
  repeats: 1
  folds_file: null
  seed: 42
  blend: {shrinkage: 1.0, class_bias: true, stack: false}
  models: [adaboost, bilstm, lightgbm]
  loss: null
  arguments: {}
  extra_columns: []
  further_essays: null
  corpus: {types: [Lead, Position, Claim, Counterclaim, Rebuttal, Evidence, Concluding Statement], labels: [
        Ineffective, Adequate, Effective]}
  max_elements: null
  word_vectors: {source: null, size: 100, epochs: 10}
  graph: {encoder: null, evidence: similarity, supports: {}, attacks: {}, relations: null}
  adaboost: {stumps: 100, learning_rate: 1.0, calibrate: true, sp_ranking: true}
  bilstm: {hidden_size: 64, dense_size: 64, dropout: 0.3, max_tokens: 400, epochs: 5, patience: 1, batch_size: [
        64], learning_rate: [0.005], sp_ranking: [true]}
  essay_network: {hidden_size: 128, dropout: 0.2, epochs: 10, learning_rate: 0.002, seeds: 3}
  lightgbm: {rounds: 350, learning_rate: 0.07, leaves: 24, min_leaf_rows: 50, feature_fraction: 0.35, l2: 20.0,
      graph_features: [sp_ranking, local, propagated], parameters: {}}
  pooled: {encoders: ['FacebookAI/roberta-base:8'], window: 512, int8: false}
  pooled_network: {hidden_size: 128, dropout: 0.3, epochs: 8, learning_rate: 0.003, seeds: 3, state_dropout: 0.55}
  adaptation: {rank: 16, frozen_layers: 0, dropout: 0.0, epochs: 1, learning_rate: 0.0004, head_learning_rate: 0.001,
      batch_tokens: 1024, accumulation: 4, gradient_checkpointing: false, masked_epochs: 0, without_prompts: [],
      set_aside: 0, adapters: null}
  transformer: {encoder: sentence-transformers/all-MiniLM-L6-v2, layers: null, window: 512, int8: false, fine_tune: true,
      rank: 16, frozen_layers: 0, dropout: 0.0, epochs: 2, learning_rate: 0.00015, head_learning_rate: 0.001,
      batch_tokens: 2048, accumulation: 2, gradient_checkpointing: false}
  pseudo_labels: {students: [], essays: null}
  segmenter: {kind: light, light_epochs: 3, pooled_epochs: 8, pooled_seeds: 3}
debates:
  task: debates
  fold_by: null
  folds: 5
  repeats: 1
  folds_file: null
  seed: 42
  blend: {shrinkage: 4.0, class_bias: true, stack: false}
  models: [margin, naive_gn]
  language: ca
  encoder: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
  half_precision_encoder: false
  extensions: {largest_only: false, limit: 500}
  graph_network: {hidden_size: 128, steps: 1000, learning_rate: 0.0001, equal: debate}
  symmetric_gn: {hidden_size: 8, text_components: 16, seeds: 3, steps: 150, learning_rate: 0.01}
  margin: {penalty: 20.0}
  transformer: {encoder: allenai/longformer-base-4096, max_tokens: 4096, epochs: 3, learning_rate: 5.0e-05}
