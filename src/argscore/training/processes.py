"""Working together under `accelerate launch`. A lone process never imports torch for this."""

import atexit
import os
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from argscore.training.hardware import requested_hardware

T = TypeVar("T")

# The others wait while the main process trains a tree model or embeds.
PATIENCE = timedelta(days=1)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def process_number() -> int:
    return int(os.environ.get("RANK", "0"))


def process_state() -> Any:
    """Join the other processes. The first call fixes the time-out, so nothing else may create Accelerate's state."""
    from accelerate import PartialState

    _leave_at_exit()
    return PartialState(cpu=needs_cpu(), timeout=PATIENCE)


@cache
def _leave_at_exit() -> None:
    """If the group's threads are still there when Python shuts down, they now and then abort a finished process."""
    from torch import distributed

    atexit.register(lambda: distributed.is_initialized() and distributed.destroy_process_group())


def needs_cpu() -> bool:
    """Accelerate joins processes without a GPU only when it is told to."""
    import torch

    return process_count() > 1 and (requested_hardware().device == "cpu" or not torch.cuda.is_available())


def gathered(value: T) -> list[T]:
    """Wait for every process, and return what each gave, in their order."""
    if process_count() == 1:
        return [value]
    from accelerate.utils import gather_object

    process_state()
    return gather_object([value])


def broadcast(value: T) -> T:
    """Wait for every process, and return what the main one gave."""
    return gathered(value)[0]
