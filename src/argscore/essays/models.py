"""The essay models, a file each."""

from argscore.runs.model import ModelRegistry

MODELS = ModelRegistry(
    {
        "adaboost": "argscore.essays.baselines.adaboost:AdaBoost",
        "bilstm": "argscore.essays.baselines.bilstm:BiLstm",
        "essay_network": "argscore.essays.network.ratings.essay_network:EssayNetwork",
        "lightgbm": "argscore.essays.baselines.lightgbm:LightGbm",
        "pooled_lightgbm": "argscore.essays.network.ratings.pooled_lightgbm:PooledLightGbm",
        "pooled_network": "argscore.essays.network.ratings.essay_network:PooledNetwork",
        "transformer": "argscore.essays.network.ratings.transformer:Transformer",
    },
    adapter="argscore.essays.user_model:UserModel",
)
