"""Training the parts of a run. Each model of each fold is trained once, and stored as soon as it is done."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from argscore.core.arrays import write_arrays
from argscore.core.console import is_main_process, log, track
from argscore.core.errors import InputError
from argscore.core.files import remove, write_json
from argscore.core.locks import locked
from argscore.evaluation.metrics import log_loss
from argscore.evaluation.splits import TrainingSet, TrainSplit
from argscore.runs.folder import RunFolder
from argscore.runs.names import COMPONENT_SCORES, FULL, HELD_OUT, LOCK, SHARED, TRAINING_LOG, WORK, Fold, part_name
from argscore.runs.parts import writing_part
from argscore.runs.task import Component, Task
from argscore.training.curve import TrainingCurve
from argscore.training.processes import broadcast
from argscore.training.trackers import tracking


class FoldTrainer:
    """Every process trains the neural models. The main process also trains the others, and writes the run."""

    def __init__(self, task: Task, data: TrainingSet, run: RunFolder, home: Path) -> None:
        """`home` is where the run will be, if it is a replacement that is trained elsewhere."""
        self._task, self._data, self._run, self._home = task, data, run, home

    @cached_property
    def _features(self) -> Any:
        return self._task.features(self._data.content, self._task.load_shared(self._run.path / SHARED))

    def train(self, folds: Sequence[Fold]) -> None:
        run, components = self._run, self._task.components(self._data.content)
        _ = run.identity  # refuses a damaged shared folder before any work
        if finished := [fold for fold in run.finished_folds() if all(run.has_model(fold, name) for name in components)]:
            log.info("Resuming: %d of %d folds are already finished.", len(finished), run.fold_count)
        for fold in track(folds, "Folds"):
            for name in (*self._task.config.models, *components):
                # Commands take turns at each part, so that several can train one run at once.
                with locked(Path(f"{self._scratch(fold, name)}{LOCK}")) if is_main_process() else nullcontext():
                    if broadcast(is_main_process() and run.has_model(fold, name)):
                        continue
                    with tracking(self._task.config.trackers, self._home, f"fold-{fold}-{part_name(name)}"):
                        if name in components:
                            self._train_component(fold, name, components[name](self._features))
                        else:
                            self._train_model(fold, name)
                gc.collect()

    def _train_model(self, fold: Fold, name: str) -> None:
        started, model = time.monotonic(), self._task.model(name)
        train, held_out = self._split(fold, name)
        features, lessons = self._task.lessons(
            name,
            self._features,
            train,
            lambda other: self._task.stored_model(other, self._run.model_folder(fold, other)),
        )
        if model.is_neural or is_main_process():
            if fold == FULL:
                model.refit(features, lessons, self._run.parts(name))
            else:
                model.fit(features, lessons)
        if not is_main_process():
            return
        # A full fit holds nothing out, so it predicts one group only to show that it has not diverged.
        checked = train.rows[train.groups == train.groups[0]] if fold == FULL else held_out
        probabilities = model.predict_proba(self._features, checked)
        if not np.isfinite(probabilities).all():
            raise InputError(f"Training {name} diverged on fold {fold}. Lower its learning rate.")
        with self._storing(fold, name, model.curve, started) as folder:
            model.save(folder)
            if fold != FULL:
                write_arrays(folder / HELD_OUT, {"probabilities": probabilities})
        result = "trained" if fold == FULL else f"log loss {log_loss(self._data.labels[held_out], probabilities):.4f}"
        log.info("Fold %s, %s: %s in %.0f s%s", fold, name, result, time.monotonic() - started, _shown(model.curve))

    def _train_component(self, fold: Fold, name: str, component: Component) -> None:
        started = time.monotonic()
        train, held_out = self._split(fold, name)
        curve = component.fit(self._features, train)
        if not is_main_process():
            return
        with self._storing(fold, name, curve, started) as folder:
            component.save(folder)
            if fold != FULL:
                write_json(folder / COMPONENT_SCORES, component.evaluate(self._features, held_out), indent=None)
        log.info("Fold %s, %s: trained in %.0f s%s", fold, name, time.monotonic() - started, _shown(curve))

    def _split(self, fold: Fold, name: str) -> tuple[TrainSplit, np.ndarray]:
        """Return what to learn from, and the held-out rows."""
        if fold == FULL:
            number, rows, held_out = self._run.fold_count, np.arange(len(self._data.ids)), np.arange(0)
        else:
            number, (rows, held_out) = fold, self._run.folds.split(fold)
        seed = self._task.config.seed + number
        return self._data.train_split(rows, seed, number, self._scratch(fold, name)), held_out

    def _scratch(self, fold: Fold, name: str) -> Path:
        return self._run.path / WORK / f"{fold}-{part_name(name)}"

    @contextmanager
    def _storing(self, fold: Fold, name: str, curve: TrainingCurve | None, started: float) -> Iterator[Path]:
        scratch, built_on = self._scratch(fold, name), {**self._run.identity, "fold": str(fold)}
        with writing_part(self._run.model_folder(fold, name), scratch / "part", built_on) as folder:
            yield folder
            record = {"seconds": round(time.monotonic() - started, 2), "curve": asdict(curve) if curve else None}
            write_json(folder / TRAINING_LOG, record, indent=None)
        remove(scratch)


def _shown(curve: TrainingCurve | None) -> str:
    if not (curve and curve.training):
        return ""
    return f" (training loss {curve.training[0][1]:.3f} to {curve.training[-1][1]:.3f})"
