"""Working together under `accelerate launch`. A lone process never imports torch for this."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from argscore.training.hardware import has_gpu, requested_hardware

T = TypeVar("T")

# The others wait while the main process trains a tree model or embeds.
PATIENCE = timedelta(days=1)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def process_number() -> int:
    return int(os.environ.get("RANK", "0"))


def process_state() -> Any:
    """Join the other processes. The first call fixes the time-out, so nothing else may create Accelerate's state."""
    # Its default arguments hold the group of the moment. Imported later, as by any optimiser, it would keep the group's
    # threads alive after `_leave`.
    import torch.distributed.nn.functional  # noqa: F401
    from accelerate import PartialState

    return PartialState(cpu=needs_cpu(), timeout=PATIENCE)


@contextmanager
def working_together() -> Iterator[None]:
    """Leave the group at exit, but only if the work succeeded.

    Leaving waits for the others. After a failure they are waiting for this process, and would never be stopped.
    """
    atexit.unregister(_leave)
    yield
    if process_count() > 1:
        atexit.register(_leave)


def _leave() -> None:
    """If the group's threads are still there when Python shuts down, they now and then abort a finished process."""
    from torch import distributed

    if distributed.is_initialized():
        distributed.destroy_process_group()


def needs_cpu() -> bool:
    """Accelerate joins processes without a GPU only when it is told to."""
    return process_count() > 1 and (requested_hardware().device == "cpu" or not has_gpu("cuda"))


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
