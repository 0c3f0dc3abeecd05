# The recipe of the shipped model: one small encoder, so that a class is graded in seconds. model/build.py trains it.
base: transformer
models: [pooled_lightgbm, pooled_network]
