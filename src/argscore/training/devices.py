"""Where a network runs and in what precision, and running one that is trained."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import numpy as np
import torch
from torch import nn

from argscore.core.errors import InputError
from argscore.training.hardware import has_gpu, requested_hardware
from argscore.training.processes import process_count, process_state

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def device_type() -> str:
    if (wanted := requested_hardware().device) != "auto":
        return wanted
    # Apple's GPU cannot be shared between processes.
    return "cuda" if has_gpu("cuda") else "mps" if has_gpu("mps") and process_count() == 1 else "cpu"


def device() -> torch.device:
    return torch.device(device_type()) if process_count() == 1 else process_state().device


def precision() -> str:
    """Unless one was asked for: bf16 where the hardware has it, fp16 on older GPUs such as the T4, else fp32."""
    if (wanted := requested_hardware().precision) != "auto":
        return wanted
    if device_type() == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device_type() == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


def without_overflow(compute: Callable[[], torch.Tensor], *, mixed_precision: bool) -> torch.Tensor:
    """Compute in half precision if that is allowed, and again in fp32 if the result is not finite.

    fp16 ends at 65,504, and the activations of a large encoder come close to that.
    """
    if mixed_precision and (half := HALF_TYPES.get(precision())):
        with torch.autocast(device_type(), half):
            result = compute()
        if result.isfinite().all():
            return result
    return compute()


def is_out_of_memory(error: Exception) -> bool:
    from accelerate.utils.memory import should_reduce_batch_size

    return isinstance(error, torch.OutOfMemoryError) or should_reduce_batch_size(error)


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"The device {device()} ran out of memory. Close what else uses it, or use --device cpu. To train, lower "
            "the encoder's window or layers, or set gradient_checkpointing."
        ) from None


def casting_weights_once() -> torch.autocast:
    """Autocast keeps its half-precision copies of the weights until its outermost context ends."""
    return torch.autocast(device_type(), enabled=False)


@torch.no_grad()
def run_network(network: nn.Module, inputs: dict[str, Any], *, mixed_precision: bool = False) -> torch.Tensor:
    """Return a trained network's output for one batch, in fp32 on the CPU."""
    from accelerate.utils import send_to_device

    place = device()
    with explaining_memory():
        network.to(place).eval()
        inputs = send_to_device(inputs, place)
        return without_overflow(lambda: network(**inputs), mixed_precision=mixed_precision).float().cpu()


def side_by_side(work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[Any]:
    """Map on a CPU. Cores that each take a whole batch wait less than cores that share every small step of one."""
    cores, context = torch.get_num_threads(), copy_context()
    workers = min(cores, len(batches))
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,)) as pool:
            yield from pool.map(lambda batch: context.copy().run(work, batch), batches)
    finally:
        torch.set_num_threads(cores)


def predict_batches(
    network: nn.Module, batches: Iterable[dict[str, Any]], *, mixed_precision: bool = False
) -> np.ndarray:
    """Return the probabilities for each batch of inputs, one after another."""
    logits = [run_network(network, inputs, mixed_precision=mixed_precision) for inputs in batches]
    return probabilities_of(torch.cat(logits), dim=1).numpy()


def probabilities_of(logits: torch.Tensor, dim: int) -> torch.Tensor:
    probabilities = logits.double().softmax(dim=dim)
    if probabilities.isnan().any():
        raise InputError(
            "A network gave probabilities that are not numbers, even in fp32. Train it with a lower learning rate."
        )
    return probabilities
