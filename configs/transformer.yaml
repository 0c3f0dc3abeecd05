# A small whole-essay transformer for two CPU cores, stacked with LightGBM.
task: essays
models: [lightgbm, transformer]
blend:
  stack: true
transformer:
  encoder: sentence-transformers/all-MiniLM-L6-v2
