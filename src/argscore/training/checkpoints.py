"""What a killed training needs in order to go on, and when to write it."""

import io
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from argscore.core import cache
from argscore.core.console import is_main_process, log
from argscore.core.files import remove, replacing
from argscore.core.locks import locked
from argscore.training.curve import TrainingCurve
from argscore.training.processes import broadcast

SHORTEST_INTERVAL_SECONDS = 60.0
# A large model takes long to write, so it is written less often: this much training for each second of writing.
TRAINING_PER_WRITING = 30


@dataclass
class Progress:
    # It depends on the number of processes that began the training. However many go on, the steps stay the same.
    batches_per_step: int
    steps: int = 0
    best_weights: dict[str, torch.Tensor] | None = None
    stale_epochs: int = 0
    curve: TrainingCurve = field(default_factory=TrainingCurve)
    # The training losses since the curve's last point.
    recent_losses: list[float] = field(default_factory=list)


class Learnt:
    """A network without its frozen weights, which would be most of a checkpoint."""

    def __init__(self, network: torch.nn.Module) -> None:
        self._network = network

    def state_dict(self) -> dict[str, torch.Tensor]:
        frozen = {name for name, each in self._network.named_parameters() if not each.requires_grad}
        return {name: each for name, each in self._network.state_dict().items() if name not in frozen}

    def load_state_dict(self, stored: dict[str, torch.Tensor]) -> None:
        self._network.load_state_dict(self._network.state_dict() | stored)


class Checkpoint:
    """`parts` are the network, the optimiser and whatever else has a `state_dict`. With no file, nothing is kept."""

    def __init__(self, file: Path | None, parts: dict[str, Any]) -> None:
        self._file, self._parts = file, parts
        self._due = time.monotonic() + SHORTEST_INTERVAL_SECONDS

    def restore(self) -> Progress | None:
        if self._file is None or not self._file.exists():
            return None
        saved = torch.load(self._file, map_location="cpu", weights_only=True)
        progress = saved["progress"]
        if progress.keys() != vars(Progress(0)).keys():
            log.warning("%s is from another version of argscore, so this model starts again.", self._file)
            return None
        for name, part in self._parts.items():
            # Only an fp16 training has a loss scale to restore.
            if saved[name]:
                part.load_state_dict(saved[name])
        return Progress(**progress | {"curve": TrainingCurve(**progress["curve"])})

    def save_if_due(self, progress: Progress) -> None:
        started = time.monotonic()
        if self._file is None or started < self._due:
            return
        states = {name: part.state_dict() for name, part in self._parts.items()}
        # torch reports a full disk as a RuntimeError that names no file, so Python does the writing.
        content = io.BytesIO()
        torch.save({"progress": vars(progress) | {"curve": vars(progress.curve)}, **states}, content)
        with replacing(self._file) as scratch:
            scratch.write_bytes(content.getbuffer())
        finished = time.monotonic()
        self._due = finished + max(SHORTEST_INTERVAL_SECONDS, TRAINING_PER_WRITING * (finished - started))


def trained_once(kind: cache.Kind, inputs: Any, train: Callable[[Path, Path], None]) -> Path:
    """Return the result of a stage that folds and runs share, training it unless the cache has it for these inputs.

    Every process calls `train` with the folder to write and one for checkpoints, and the main one writes.
    """
    home = cache.entry(kind, inputs)
    result, checkpoints, is_main = home / "result", home / "checkpoints", is_main_process()
    with locked(home / "lock") if is_main else nullcontext():
        if not broadcast(result.exists()):
            with replacing(result, home / "partial") if is_main else nullcontext(result) as folder:
                train(folder, checkpoints)
            if is_main:
                remove(checkpoints)
    return broadcast(result)
