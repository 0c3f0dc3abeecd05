# The paper's two models, blended with LightGBM.
task: essays
models: [adaboost, bilstm, lightgbm]
