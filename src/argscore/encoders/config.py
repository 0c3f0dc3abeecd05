"""Which encoder to read with, and how its adapters learn. docs/configuration.md explains each setting."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from argscore.core.config import Settings
from argscore.core.fields import Dropout, OneOrMore


class EncoderConfig(Settings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: PositiveInt | None = None
    window: int = Field(default=512, ge=16)
    int8: bool = False


def _split_depth(name: str) -> tuple[str, int | None]:
    encoder, _, layers = name.rpartition(":")
    return (encoder, int(layers)) if encoder and layers.isdecimal() else (name, None)


class PooledConfig(Settings):
    """Frozen encoders that are read side by side, each as `name` or `name:layers`."""

    encoders: OneOrMore[str] = ("FacebookAI/roberta-base:8",)
    window: int = Field(default=512, ge=16)
    int8: bool = False

    @model_validator(mode="after")
    def _each_keeps_a_layer(self) -> Self:
        if any(_split_depth(name)[1] == 0 for name in self.encoders):
            raise ValueError("an encoder needs at least one layer")
        return self

    def each(self) -> list[EncoderConfig]:
        return [
            EncoderConfig(encoder=encoder, layers=layers, window=self.window, int8=self.int8)
            for encoder, layers in map(_split_depth, self.encoders)
        ]


class AdapterConfig(Settings):
    rank: PositiveInt = 16
    frozen_layers: int = 0
    dropout: Dropout = 0.0
    epochs: PositiveInt = 1
    learning_rate: PositiveFloat = 4e-4
    head_learning_rate: PositiveFloat = 1e-3
    batch_tokens: PositiveInt = 1024
    accumulation: PositiveInt = 4
    gradient_checkpointing: bool = False
