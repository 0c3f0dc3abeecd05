"""The essay models, a file each."""

from argscore.runs.model import ModelRegistry

MODELS = ModelRegistry(
    {
        "adaboost": "argscore.essays.models.adaboost:AdaBoost",
        "bilstm": "argscore.essays.models.bilstm:BiLstm",
        "essay_network": "argscore.essays.models.essay_network:EssayNetwork",
        "lightgbm": "argscore.essays.models.lightgbm:LightGbm",
        "pooled_lightgbm": "argscore.essays.models.pooled_lightgbm:PooledLightGbm",
        "pooled_network": "argscore.essays.models.pooled_network:PooledNetwork",
        "transformer": "argscore.essays.models.transformer:Transformer",
    },
    adapter="argscore.essays.models.user:UserModel",
)
