"""The one training loop, on Accelerate: any device, any number of processes, any loss, resumable."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from accelerate.utils import operations, release_memory, send_to_device
from torch import nn
from torch.nn.utils import parameters_to_vector
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from argscore.core.console import is_main_process, log, track
from argscore.core.errors import InputError
from argscore.training.checkpoints import Checkpoint, Learnt, Progress
from argscore.training.curve import TrainingCurve
from argscore.training.devices import (
    device,
    device_type,
    explaining_memory,
    is_out_of_memory,
    precision,
    without_overflow,
)
from argscore.training.processes import broadcast, process_count, process_number
from argscore.training.trackers import tracked_fit

WARMUP_SHARE = 0.08
CURVE_POINTS = 50

# From a network's output and a batch's targets to the sum of the rows' losses.
Loss = Callable[[Any, torch.Tensor], torch.Tensor]


def cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A target is a class, or a row of probabilities. One that sums to more than 1 weighs that much more."""
    return nn.functional.cross_entropy(logits, targets, reduction="sum")


class Batch(NamedTuple):
    """A network's keyword arguments, and a target for each row that the loss is averaged over."""

    inputs: dict[str, Any]
    targets: torch.Tensor


@dataclass(frozen=True)
class Examples:
    """`plan` sorts one epoch's example numbers into batches, and `collate` builds one of them."""

    plan: Callable[[np.random.Generator], Sequence[np.ndarray]]
    collate: Callable[[np.ndarray], Batch]
    loss: Loss = cross_entropy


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
    # Half precision pays only for large matrices, so a small network stays in fp32 on every device.
    mixed_precision: bool = False


class _Step(NamedTuple):
    batches: Sequence[np.ndarray]
    ends_epoch: bool


def fit_network(
    network: nn.Module,
    examples: Examples,
    schedule: Schedule,
    validate: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
) -> TrainingCurve:
    """Train in place. With `validate`, which returns a loss, keep the weights of the best epoch."""
    with explaining_memory():
        trainer = _Trainer(network, examples, schedule)
    parts = {"network": Learnt(network), "optimizer": trainer.optimizer, "scaler": trainer.scaler}
    stored = Checkpoint(checkpoint, parts)
    progress = stored.restore() or Progress(schedule.accumulation * process_count())
    steps = _plan_steps(examples, schedule, progress.batches_per_step)
    trainer.start(len(steps), progress.steps)
    if progress.steps:
        log.info("Resuming: %d of %d steps are already taken.", progress.steps, len(steps))

    def status() -> str:
        return f"loss {progress.curve.training[-1][1]:.4f}" if progress.curve.training else ""

    with explaining_memory(), tracked_fit(progress.steps) as report:
        for step in islice(track(steps, "Steps", status=status), progress.steps, None):
            loss = trainer.take_step(progress.steps, step.batches)
            if not math.isfinite(loss):
                raise InputError(
                    f"Training diverged at step {progress.steps + 1}. Lower the learning rate, or check your own loss."
                )
            progress.recent_losses.append(loss)
            progress.steps += 1
            report("training", loss, progress.steps)
            if len(progress.recent_losses) * CURVE_POINTS >= len(steps) or progress.steps == len(steps):
                progress.curve.training.append((progress.steps, float(np.mean(progress.recent_losses))))
                progress.recent_losses.clear()
            if step.ends_epoch and validate:
                _record_epoch(progress, network, loss := broadcast(validate()))
                report("validation", loss, progress.steps)
                if progress.stale_epochs >= schedule.patience:
                    break
            if is_main_process():
                stored.save_if_due(progress)
    if progress.best_weights:
        network.load_state_dict(progress.best_weights)
    return progress.curve


class _Trainer:
    """Each process takes its share of a step's batches, and they exchange gradients only when all have finished.

    So one that runs out of memory can try again by itself, which it could not in the middle of an exchange.
    """

    def __init__(self, network: nn.Module, examples: Examples, schedule: Schedule) -> None:
        self._examples, self._schedule, self._device = examples, schedule, device()
        self._network, self._pieces = network.to(self._device), 1
        self._learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.AdamW(_parameter_groups(network, schedule), fused=True)
        self.scaler = torch.amp.GradScaler(device_type(), enabled=schedule.mixed_precision and precision() == "fp16")

    def start(self, steps: int, taken: int) -> None:
        self._rates = _scheduler(self.optimizer, self._schedule, steps, taken)
        for parameter in self._learning if process_count() > 1 else ():
            operations.broadcast(parameter.data)

    def take_step(self, number: int, batches: Sequence[np.ndarray]) -> float:
        """Learn from these batches, and return their mean loss."""
        self._network.train()
        share = batches[process_number() :: process_count()]
        while (result := self._try(number, share)) is None:
            self.optimizer.zero_grad()
            release_memory()
            self._pieces *= 2
            log.warning("Out of memory, so each batch is now read in %d pieces. A step stays as large.", self._pieces)
        loss = self._exchange(*result) if process_count() > 1 else result[0]
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self._learning, 1.0)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self._rates.step()
        return loss.item()

    def _try(self, number: int, batches: Sequence[np.ndarray]) -> tuple[torch.Tensor, int] | None:
        """Add the gradient of the mean loss, and return that loss and its rows, or None if smaller pieces may fit."""
        # Seeding each step makes a resumed run draw the same dropout as an unbroken one.
        entropy = np.random.SeedSequence([self._schedule.seed, number, process_number()])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        pieces = [piece for batch in batches for piece in np.array_split(batch, min(self._pieces, len(batch)))]
        collated = list(map(self._examples.collate, pieces))
        rows, total = sum(len(batch.targets) for batch in collated), torch.zeros((), device=self._device)
        try:
            for batch in collated:
                compute = partial(self._loss, send_to_device(batch, self._device))
                loss = without_overflow(compute, mixed_precision=self._schedule.mixed_precision) * (1 / max(rows, 1))
                self.scaler.scale(loss).backward()
                total += loss.detach()
        except RuntimeError as error:
            if is_out_of_memory(error) and max(map(len, pieces)) > 1:
                return None
            raise
        return total, rows

    def _loss(self, batch: Batch) -> torch.Tensor:
        return self._examples.loss(self._network(**batch.inputs), batch.targets)

    def _exchange(self, loss: torch.Tensor, rows: int) -> torch.Tensor:
        """Make every process's gradients and loss the mean over all their rows."""
        # A process with no share has not scaled a loss, which is what sets the scaler up.
        self.scaler.scale(loss)
        weight = rows / operations.reduce(loss.new_tensor(rows), "sum").clamp(min=1)
        own = [torch.zeros_like(each) if each.grad is None else each.grad for each in self._learning]
        is_used = loss.new_tensor([each.grad is not None for each in self._learning])
        summed = operations.reduce(parameters_to_vector([loss, is_used, *own]) * weight, "sum")
        _, uses, *parts = summed.split([1, len(own), *(each.numel() for each in own)])
        for parameter, used, part in zip(self._learning, uses.tolist(), parts, strict=True):
            # As in a lone process, the optimiser passes over a head that had no labels in this step.
            parameter.grad = part.view_as(parameter) if used else None
        return summed[0]


def _parameter_groups(network: nn.Module, schedule: Schedule) -> list[dict[str, Any]]:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            prefix = max(filter(name.startswith, schedule.rates), key=len, default="")
            rate = schedule.rates.get(prefix, schedule.learning_rate)
            groups.setdefault((rate, schedule.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    return [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]


def _plan_steps(examples: Examples, schedule: Schedule, batches_per_step: int) -> list[_Step]:
    steps = []
    for epoch in range(schedule.epochs):
        batches = examples.plan(np.random.default_rng([schedule.seed, epoch]))
        starts = range(0, len(batches), batches_per_step)
        steps += [_Step(batches[start : start + batches_per_step], start == starts[-1]) for start in starts]
    return steps[: schedule.max_steps]


def _scheduler(optimizer: torch.optim.Optimizer, schedule: Schedule, steps: int, taken: int) -> LRScheduler:
    if schedule.shape == "triangle":
        warmup = max(WARMUP_SHARE * steps, 1)
        # The first step and the last are each one increment above zero.
        return OneCycleLR(
            optimizer,
            [group.get("max_lr", group["lr"]) for group in optimizer.param_groups],
            total_steps=steps,
            pct_start=WARMUP_SHARE,
            anneal_strategy="linear",
            cycle_momentum=False,
            div_factor=warmup,
            final_div_factor=max(steps - warmup, 1) / warmup,
            last_epoch=taken - 1,
        )
    teeth = schedule.epochs if schedule.shape == "sawtooth" else 0
    return LambdaLR(optimizer, lambda step: 1 - step * teeth % steps / steps, last_epoch=taken - 1)


def _record_epoch(progress: Progress, network: nn.Module, loss: float) -> None:
    progress.stale_epochs += 1
    if loss < progress.curve.best_loss:
        progress.stale_epochs = 0
        progress.best_weights = {name: value.cpu().clone() for name, value in network.state_dict().items()}
    if math.isfinite(loss):
        progress.curve.validation.append((progress.steps, loss))
