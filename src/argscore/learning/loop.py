"""The one training loop, on Accelerate: any device, any number of processes, resumable."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs, DistributedDataParallelKwargs, send_to_device
from torch import nn

from argscore.core.console import track
from argscore.core.files import replacing
from argscore.learning.devices import mixed_precision
from argscore.learning.processes import agreed, needs_cpu

CHECKPOINT_SECONDS = 60.0
WARMUP_SHARE = 0.08


class Batch(NamedTuple):
    """A network's keyword arguments, and for each row of its logits a class or a soft target.

    A soft target that sums to more than 1 makes its row weigh that much more.
    """

    inputs: dict[str, Any]
    targets: torch.Tensor


@dataclass(frozen=True)
class Examples:
    """`plan` deals one epoch's example numbers into batches, and `collate` builds one of them."""

    plan: Callable[[np.random.Generator], Sequence[np.ndarray]]
    collate: Callable[[np.ndarray], Batch]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    seed: int
    # Rates of their own for the parameters whose names start with these keys; the longest key counts.
    rates: dict[str, float] = field(default_factory=dict)
    # A triangle spans all the steps. A sawtooth falls to zero in each epoch, so validation meets settled weights.
    shape: Literal["constant", "triangle", "sawtooth"] = "constant"
    weight_decay: float = 0.0
    accumulation: int = 1
    max_steps: int | None = None
    # Epochs without a better validation loss before stopping.
    patience: int = 1
    # bf16 pays on a CPU only for large matrices.
    reduced_on_cpu: bool = False


@dataclass
class _Progress:
    steps: int = 0
    best_loss: float = np.inf
    best_weights: dict[str, torch.Tensor] | None = None
    stale_epochs: int = 0


def fit_network(
    network: nn.Module,
    examples: Examples,
    schedule: Schedule,
    validate: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
) -> float:
    """Train in place, by cross-entropy. With `validate`, keep the best epoch and return its loss."""
    with _accelerated(network, schedule) as (accelerator, wrapped, optimizer):
        stateful = {"network": network, "optimizer": optimizer, "scaler": accelerator.scaler}
        progress = _restore(checkpoint, stateful)
        steps = _plan_steps(examples, schedule, schedule.accumulation * accelerator.num_processes)
        saved = time.monotonic()
        for number in track(range(progress.steps, len(steps)), "Steps"):
            batches, ends_epoch = steps[number]
            # Seeding each step makes a resumed run draw the same dropout as an unbroken one.
            entropy = np.random.SeedSequence([schedule.seed, number, accelerator.process_index])
            torch.manual_seed(int(entropy.generate_state(1)[0]))
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * _rate_factor(schedule, number, len(steps))
            wrapped.train()
            _add_gradients(accelerator, wrapped, examples, batches)
            accelerator.clip_grad_norm_(wrapped.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            progress.steps += 1
            if ends_epoch and validate:
                _record_epoch(progress, network, agreed(validate()))
                if progress.stale_epochs >= schedule.patience:
                    break
            if checkpoint and accelerator.is_main_process and time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(checkpoint, stateful, progress)
                saved = time.monotonic()
    if progress.best_weights:
        network.load_state_dict(progress.best_weights)
    return progress.best_loss


@contextmanager
def _accelerated(network: nn.Module, schedule: Schedule) -> Iterator[tuple[Any, nn.Module, Any]]:
    # Accelerate fixes the precision once per process, so a small network opts out of autocast.
    autocast = AutocastKwargs(enabled=schedule.reduced_on_cpu or torch.cuda.is_available())
    accelerator = Accelerator(
        cpu=needs_cpu(),
        mixed_precision=mixed_precision(),
        kwargs_handlers=[autocast, DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    network.to(accelerator.device)
    optimizer = torch.optim.AdamW(_parameter_groups(network, schedule), fused=True)
    wrapped, optimizer = accelerator.prepare(network, optimizer)
    try:
        yield accelerator, wrapped, optimizer
    finally:
        accelerator.unwrap_model(wrapped, keep_fp32_wrapper=False)
        accelerator.free_memory()


def _parameter_groups(network: nn.Module, schedule: Schedule) -> list[dict[str, Any]]:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            prefix = max(filter(name.startswith, schedule.rates), key=len, default="")
            rate = schedule.rates.get(prefix, schedule.learning_rate)
            groups.setdefault((rate, schedule.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    return [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]


def _plan_steps(examples: Examples, schedule: Schedule, width: int) -> list[tuple[Sequence[np.ndarray], bool]]:
    """Return each optimiser step's batches, and whether it is the last of its epoch."""
    steps = []
    for epoch in range(schedule.epochs):
        batches = examples.plan(np.random.default_rng([schedule.seed, epoch]))
        starts = range(0, len(batches), width)
        steps += [(batches[start : start + width], start == starts[-1]) for start in starts]
    return steps[: schedule.max_steps]


def _rate_factor(schedule: Schedule, step: int, steps: int) -> float:
    if schedule.shape == "constant":
        return 1.0
    if schedule.shape == "sawtooth":
        return 1 - step * schedule.epochs % steps / steps
    warmup = WARMUP_SHARE * steps
    return min(1, (step + 1) / warmup, (steps - step) / (steps - warmup))


def _add_gradients(accelerator: Any, network: nn.Module, examples: Examples, batches: Sequence[np.ndarray]) -> None:
    """Add the gradient of the mean loss over all the batches, of which this process takes its share."""
    share = batches[accelerator.process_index :: accelerator.num_processes]
    # A process with no share must still join the exchange of gradients; it repeats a batch at weight 0.
    collated = [send_to_device(examples.collate(batch), accelerator.device) for batch in share or batches[:1]]
    rows = torch.tensor(sum(len(batch.targets) for batch in collated) * bool(share), device=accelerator.device)
    weight = bool(share) * accelerator.num_processes / accelerator.reduce(rows, "sum").clamp(min=1)
    for batch in collated:
        with nullcontext() if batch is collated[-1] else accelerator.no_sync(network):
            loss = nn.functional.cross_entropy(network(**batch.inputs), batch.targets, reduction="sum")
            accelerator.backward(loss * weight)


def _record_epoch(progress: _Progress, network: nn.Module, loss: float) -> None:
    progress.stale_epochs += 1
    if loss < progress.best_loss:
        progress.best_loss, progress.stale_epochs = loss, 0
        progress.best_weights = {name: value.cpu().clone() for name, value in network.state_dict().items()}


def _save(checkpoint: Path, stateful: dict[str, Any], progress: _Progress) -> None:
    states = {name: part.state_dict() for name, part in stateful.items() if part is not None}
    with replacing(checkpoint) as scratch:
        torch.save({"progress": vars(progress), **states}, scratch)


def _restore(checkpoint: Path | None, stateful: dict[str, Any]) -> _Progress:
    if checkpoint is None or not checkpoint.exists():
        return _Progress()
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    for name, part in stateful.items():
        if part is not None and name in saved:
            part.load_state_dict(saved[name])
    return _Progress(**saved["progress"])
