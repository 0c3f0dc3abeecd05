"""A training command from start to end: planning the run, training its folds, and putting it in its place."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from argscore.core.config import flattened
from argscore.core.console import is_main_process, log
from argscore.core.errors import InputError
from argscore.core.files import digest, write_json
from argscore.core.locks import Presence, locked
from argscore.core.tables import Source, write_table
from argscore.evaluation.folds import make_folds
from argscore.evaluation.splits import TrainingSet
from argscore.evaluation.stack import save_context
from argscore.runs.fold_trainer import FoldTrainer
from argscore.runs.folder import RunFolder
from argscore.runs.names import FULL, LOCK, SHARED, STAGED, TRAINING_LOG, TRAITS, WORK, Fold
from argscore.runs.parts import writing_part
from argscore.runs.plan import RunPlan, holds_a_run, refuse_replacing_input
from argscore.runs.replacing import busy_folder, remove_work, swap_in
from argscore.runs.summary import write_summary
from argscore.runs.task import Task
from argscore.training.hardware import using_hardware
from argscore.training.processes import broadcast, working_together
from argscore.training.trackers import refuse_missing, tracking


def train_run(task: Task, location: Source, path: Path, fold: Fold | None, *, overwrite: bool) -> Path:
    """Train one fold, or all, into the run at `path`, passing over what is already finished.

    Return the folder that holds the result: `path`, or a staging folder while a replacement is not yet whole.
    """
    count = task.config.folds * task.config.repeats
    if fold not in (None, FULL, *range(count)):
        raise InputError(f"fold is {fold}; expected all, full, or a number from 0 to {count - 1}.")
    holds_a_run(path)
    refuse_missing(task.config.trackers)
    refuse_replacing_input(path, _inputs(task, location))
    data = task.training_set(location)
    is_sample = (
        isinstance(location, Path) and location == task.sample
    ) or data.fingerprint == task.sample_fingerprint()
    plan = RunPlan(task, data, make_folds(data, task.config, task.id_column), is_sample=is_sample)
    folds: Sequence[Fold] = range(count) if fold is None else [fold]
    with using_hardware(task.config), working_together():
        if not is_main_process():
            _adapt(task, data, None)
            FoldTrainer(task, data, RunFolder(broadcast(path)), path).train(folds)
            return broadcast(path)
        with _joining(plan, path, fold, overwrite=overwrite) as run:
            started = time.monotonic()
            with tracking(task.config.trackers, path, "adaptation"):
                adapted = _adapt(task, data, run)
            with locked(path / LOCK):
                _fit_shared(task, data, run, adapted, started)
            broadcast(run.path)
            FoldTrainer(task, data, run, path).train(folds)
        with locked(path / LOCK):
            result = _finish(task, data, run.path, path)
        return broadcast(result)


def _inputs(task: Task, location: Source) -> list[Path]:
    """Return the data, and whatever else a setting may name. The new run keeps the folds of a `folds_file`."""
    settings = flattened(task.config.model_dump(exclude={"folds_file", "task"}))
    named = [Path(value).expanduser() for value in settings.values() if isinstance(value, str) and "/" in value]
    data = [location] if isinstance(location, Path) and location.is_file() else []
    return [*data, *named]


@contextmanager
def _joining(plan: RunPlan, path: Path, fold: Fold | None, *, overwrite: bool) -> Iterator[RunFolder]:
    """Yield the run to train in, which no other command will move or delete meanwhile."""
    with locked(path / LOCK):
        target = plan.folder_to_train_in(path, fold, overwrite=overwrite)
        presence = Presence(path, STAGED * (target != path))
    try:
        yield RunFolder(target)
    finally:
        with locked(path / LOCK):
            presence.leave()


def _adapt(task: Task, data: TrainingSet, run: RunFolder | None) -> Path | None:
    """Only the main process has a `run`. Once that has its shared files, nothing is left to adapt."""
    return None if broadcast(run and (run.path / SHARED).exists()) else task.adapt(data.content)


def _fit_shared(task: Task, data: TrainingSet, run: RunFolder, adapted: Path | None, started: float) -> None:
    if (run.path / SHARED).exists():
        return
    log.info("Preparing %d %s for all folds", len(set(data.groups)), task.config.task)
    with writing_part(run.path / SHARED, run.path / WORK / SHARED, {"run": digest(run.header)}) as folder:
        if adapted:
            shutil.copytree(adapted, folder, dirs_exist_ok=True)
        for name in task.config.models:
            task.model(name).prepare(folder)
        task.fit_shared(data.content, folder)
        if task.config.blend.stack:
            save_context(task.context(task.features(data.content, task.load_shared(folder))), folder)
        write_table(folder / TRAITS, task.traits(data.content))
        write_json(folder / TRAINING_LOG, {"seconds": round(time.monotonic() - started, 2)}, indent=None)


def _finish(task: Task, data: TrainingSet, trained: Path, path: Path) -> Path:
    """Sum up a finished run. Of several commands on one run, the last to end tidies up and swaps."""
    if not trained.exists():
        return path  # another command has swapped it in
    run = RunFolder(trained)
    if run.is_finished():
        write_summary(task, run)
    if busy_folder(path):
        return trained
    components = task.components(data.content)
    whole_folds = {fold for fold in run.finished_folds() if all(run.has_model(fold, name) for name in components)}
    is_whole = len(whole_folds) == run.fold_count
    if is_whole:
        remove_work(trained)
    if trained != path and (is_whole or _is_partial_and_within(path, whole_folds)):
        swap_in(path)
        return path
    return trained


def _is_partial_and_within(path: Path, folds: set[int]) -> bool:
    """An unfinished run gives way as soon as its replacement has the same folds."""
    try:
        old = RunFolder(path)
        return not old.is_finished() and folds.issuperset(old.finished_folds())
    except InputError:
        return False  # it is damaged, but may be mended
