"""Where a network runs and in what precision, and running one that is trained."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from argscore.learning.metrics import softmax
from argscore.learning.processes import needs_cpu

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def mixed_precision() -> str:
    """Return bf16 where the hardware has it, fp16 on older GPUs such as the T4, and else "no"."""
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"


def device() -> torch.device:
    from accelerate import PartialState

    return PartialState(cpu=needs_cpu()).device


@contextmanager
def evaluating(network: nn.Module, *, reduced: bool) -> Iterator[torch.device]:
    """Make the network ready to run without learning, and yield where its inputs must be."""
    place, half = device(), HALF_TYPES.get(mixed_precision()) if reduced else None
    network.to(place).eval()
    with torch.no_grad(), torch.autocast(place.type, half, enabled=half is not None):
        yield place


def predict_batches(network: nn.Module, batches: Iterable[dict[str, Any]], *, reduced: bool = False) -> np.ndarray:
    """Return the probabilities for each batch of inputs, one after another."""
    from accelerate.utils import send_to_device

    with evaluating(network, reduced=reduced) as place:
        logits = [network(**send_to_device(inputs, place)).float().cpu() for inputs in batches]
    return softmax(torch.cat(logits).numpy())
