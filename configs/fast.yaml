# LightGBM alone, on text scores, essay context and the graph.
task: essays
models: [lightgbm]
graph:
  evidence: both
