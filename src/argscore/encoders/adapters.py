"""Low-rank adapters: a few megabytes that turn a public encoder into one that knows the task."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import nn

from argscore.core.errors import InputError
from argscore.core.files import read_json, write_json
from argscore.encoders.config import AdapterConfig, EncoderConfig
from argscore.encoders.frozen import LastStates, store_frozen
from argscore.encoders.int8 import has_int8, use_int8
from argscore.encoders.loading import load_encoder, open_tokenizer
from argscore.training.loop import Schedule
from argscore.training.weights import read_weights, write_weights

BASE = "base.json"
# The name under which peft looks for them, and the start of each weight's name there.
WEIGHTS, PREFIX = "adapter_model.safetensors", "base_model.model."
# An adapter adds this many times the product of its two matrices.
SCALE = 2


def with_adapters(encoder: Any, settings: EncoderConfig, learning: AdapterConfig) -> Any:
    """Freeze the encoder, and give an adapter to each linear map above the frozen layers."""
    from peft import LoraConfig, get_peft_model

    above = set(_above(encoder, learning.frozen_layers).modules())
    names = [name for name, part in encoder.named_modules() if isinstance(part, nn.Linear) and part in above]
    if learning.gradient_checkpointing:
        if not encoder.supports_gradient_checkpointing:
            raise InputError(f"This {encoder.config.model_type} cannot do gradient_checkpointing. Set that to false.")
        # Later versions of transformers prefer a new name for this, which Kaggle's may lack.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            encoder.gradient_checkpointing_enable({"use_reentrant": False})
    if settings.int8 and has_int8():
        use_int8(encoder, open_tokenizer(settings.encoder))
    with _without_torchao():
        config = LoraConfig(r=learning.rank, lora_alpha=SCALE * learning.rank, target_modules=names)
        return get_peft_model(encoder, config)


def _above(encoder: Any, frozen_layers: int) -> nn.Module:
    depth = encoder.config.num_hidden_layers
    if not frozen_layers:
        return encoder
    if frozen_layers >= depth:
        raise InputError(f"frozen_layers is {frozen_layers}, but with this encoder it can be at most {depth - 1}.")
    stacks = [part for part in encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if not stacks:
        raise InputError(f"The layers of {encoder.config.model_type} share their weights, so frozen_layers must be 0.")
    return stacks[0][frozen_layers:]


def adapter_schedule(learning: AdapterConfig, seed: int) -> Schedule:
    """The schedule for a network whose `token_layer` has adapters. All else learns at the heads' rate."""
    return Schedule(
        learning.epochs,
        learning.head_learning_rate,
        seed,
        rates={"token_layer.encoder.": learning.learning_rate},
        shape="triangle",
        weight_decay=0.01,
        accumulation=learning.accumulation,
        mixed_precision=True,
    )


@contextmanager
def _without_torchao() -> Iterator[None]:
    """peft 0.19 and 0.20 fail beside the old torchao of Kaggle's and Colab's images, though we quantise nothing."""
    loaded = sys.modules.get("torchao")
    # Python takes this for a module that cannot be imported.
    sys.modules["torchao"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["torchao"]
        sys.modules.update({"torchao": loaded} if loaded else {})


def adapter_weights(adapted: Any) -> dict[str, torch.Tensor]:
    """Return them as they are stored, in fp16."""
    from peft import get_peft_model_state_dict

    weights = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    return {name: each.half().cpu() for name, each in weights.items()}


def save_adapters(adapted: Any, settings: EncoderConfig, folder: Path, weights_before: str) -> None:
    """Store the adapters as peft does, and the very version of the encoder that they fit."""
    from transformers.utils import cached_file

    write_weights(adapter_weights(adapted), folder, half=True, name=WEIGHTS)
    config = adapted.active_peft_config.to_dict()
    # peft keeps these in a set, and would write them in a new order each time.
    write_json(folder / "adapter_config.json", config | {"target_modules": sorted(config["target_modules"])})
    # The hub's cache keeps a model's files in a folder that is named for their commit.
    is_local = Path(settings.encoder).is_dir()
    revision = None if is_local else Path(cached_file(settings.encoder, "config.json")).parent.name
    write_json(folder / BASE, Base(settings.encoder, settings.layers, revision, weights_before)._asdict())


class Base(NamedTuple):
    encoder: str
    layers: int | None
    revision: str | None
    # A digest, by which a copy of the encoder is known under any name.
    weights: str | None = None

    @classmethod
    def of(cls, adapters: Path) -> Self:
        return cls(**read_json(adapters / BASE))


@torch.no_grad()
def merge(adapters: dict[str, torch.Tensor], encoder: Any) -> None:
    """Add the adapters to the encoder's weights. This needs no peft."""
    for layer in {key.partition(".lora_")[0] for key in adapters}:
        down, up = (adapters[f"{layer}.lora_{part}.weight"].float() for part in "AB")
        encoder.get_submodule(layer.removeprefix(PREFIX)).weight += SCALE * up @ down


def store_merged(adapters: Path, source: str, folder: Path) -> None:
    """Store the encoder in `source` with the adapters added to its weights."""
    network = LastStates(load_encoder(EncoderConfig(encoder=source, layers=Base.of(adapters).layers, window=16)))
    merge(read_weights(adapters, WEIGHTS), network.encoder)
    store_frozen(network.encoder, open_tokenizer(source), folder)
