"""Deciding whether a training command starts a run, resumes one or replaces one."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from argscore.core.config import flattened
from argscore.core.console import log
from argscore.core.errors import InputError, some_of
from argscore.core.files import digest, file_digest, write_text
from argscore.core.tables import write_table
from argscore.encoders.digests import content_digest
from argscore.evaluation.folds import Folds
from argscore.evaluation.splits import TrainingSet
from argscore.runs.folder import RunFolder, refuse_sample_over
from argscore.runs.migrate import FORMAT
from argscore.runs.names import (
    CONFIG,
    ENTRIES,
    FOLDS,
    FOLDS_TABLE,
    FRESH,
    FULL,
    HEADER,
    MEMBERS,
    STAGED,
    SUMMARIES,
    WORK,
    Fold,
)
from argscore.runs.ownership import is_run, is_run_file, refuse_foreign, refuse_run_file
from argscore.runs.parts import write_sealed
from argscore.runs.replacing import busy_folder, discard_staged, finish_swap, refuse_unswappable, swap_in
from argscore.runs.task import Task


def write_start(path: Path, settings: dict[str, Any], table: pd.DataFrame, **header: Any) -> None:
    """Write a run's first files. The header comes first, so that the others are known as a run's after a kill."""
    described = {"format": FORMAT, "task": settings["task"], **header, "config": digest(settings)}
    write_sealed(path / HEADER, described | {"folds": None})
    write_text(path / CONFIG, yaml.safe_dump(settings, sort_keys=False))
    write_table(path / FOLDS_TABLE, table)
    write_sealed(path / HEADER, described | {"folds": file_digest(path / FOLDS_TABLE)})


def holds_a_run(path: Path) -> bool:
    """Whether there is a run at `path`, even a damaged one. Other files with a run's names are refused."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; name a folder for the run.")
    refuse_run_file(path)
    finish_swap(path)
    if is_run(path):
        return True
    if taken := [entry for entry in ENTRIES if entry != WORK and (path / entry).exists()]:
        raise InputError(f"{path} is no run, yet holds {some_of(taken)}, which a run writes. Name another --output.")
    return False


def refuse_replacing_input(path: Path, inputs: list[Path]) -> None:
    for source in inputs:
        if source.exists() and (is_run_file(source, path) or (is_run(path) and source.samefile(path))):
            raise InputError(f"{source} is an input, and the new run would replace it. Name another --output.")


class RunPlan:
    """The run that a command asks for."""

    def __init__(self, task: Task, data: TrainingSet, folds: Folds, *, is_sample: bool) -> None:
        self._task, self._data, self._is_sample = task, data, is_sample
        self._other_inputs = task.other_inputs(data.content)
        self._sources = {name: content_digest(name) for name in dict.fromkeys(task.config.sources())}
        labels = [task.labels[label] for label in data.labels]
        columns = {task.id_column: data.ids, task.group_column: data.groups, task.label_column: labels}
        self._table = pd.DataFrame(columns | folds.columns())

    def folder_to_train_in(self, path: Path, fold: Fold | None, *, overwrite: bool) -> Path:
        """Return `path`, or its staging folder if the run there is to be replaced. The caller holds the lock."""
        if self._is_sample:
            refuse_sample_over(path)
        target = self._folder_to_resume(path, fold, overwrite=overwrite)
        busy = busy_folder(path)
        if busy and busy != target:
            raise InputError(
                f"Another command is training in {path}, and this one would replace its work. "
                "Wait for it, or name another --output."
            )
        if fold == FULL and (target != path or not RunFolder(path).is_finished()):
            raise InputError(
                f"--fold full refits what the folds chose, so {path} must hold a finished run with these settings. "
                "Run the same command with --fold all first, and this one without --overwrite."
            )
        if target == path:
            refuse_foreign(path, SUMMARIES)
            return path
        refuse_unswappable(path)
        return target or self._start(path, overwrite=overwrite)

    def _folder_to_resume(self, path: Path, fold: Fold | None, *, overwrite: bool) -> Path | None:
        if not holds_a_run(path):
            return None
        if not overwrite and self._resumes(path):
            return path
        if self._is_held_by(path / STAGED):
            return path / STAGED
        # A loop over the folds with --overwrite goes on with the run that it began. The same fold again is a new try.
        is_in_a_loop = fold is not None and (path / WORK / FRESH).exists() and self._is_held_by(path)
        return path if is_in_a_loop and RunFolder(path).finished_folds() != [fold] else None

    def _start(self, path: Path, *, overwrite: bool) -> Path:
        staged = path / STAGED
        discard_staged(path)
        header = {"data": self._data.fingerprint, "other_inputs": self._other_inputs, "sample": self._is_sample}
        header |= self._task.header(self._data)
        write_start(staged, self._task.config.model_dump(mode="json"), self._table, **header, sources=self._sources)
        if overwrite:
            write_text(staged / WORK / FRESH, "")
        if _has_models(path):
            return staged
        swap_in(path)
        return path

    def _resumes(self, path: Path) -> bool:
        old = RunFolder(path)
        difference = self._difference(old)
        if not difference:
            return True
        if old.header["sample"] and not self._is_sample:
            log.info("%s was trained on the sample; this run replaces it.", path)
        elif _has_models(path):
            raise InputError(
                f"{path} holds a run with {difference}. Name another --output, or add --overwrite to replace it."
            )
        return False

    def _is_held_by(self, folder: Path) -> bool:
        try:
            return not self._difference(RunFolder(folder))
        except InputError:
            return False  # there is no run, or a damaged one

    def _difference(self, old: RunFolder) -> str | None:
        config = self._task.config
        if old.header["task"] != config.task:
            return f"another task ({old.header['task']})"
        if "members" in old.header:
            return "other runs blended into it"
        if changed := set(old.settings["models"]).intersection(self._task.changed_models.get(old.header["format"], ())):
            return f"an earlier release's {some_of(sorted(changed))}, which this one trains in another way"
        before, after = flattened(old.settings), flattened(config.model_dump(mode="json"))
        # A default that nothing in this run reads may have changed since.
        idle = tuple(f"{key}." for key in config.unread())
        if keys := [
            key for key in after | before if before.get(key) != after.get(key) and not f"{key}.".startswith(idle)
        ]:
            shown = (f"{key} was {before.get(key)}, is now {after.get(key)}" for key in keys[:3])
            return f"other settings ({'; '.join(shown)})"
        if old.header["data"] != self._data.fingerprint:
            return "other training data"
        if old.header["other_inputs"] != self._other_inputs:
            return "other " + " or ".join(self._task.other_input_names())
        # What is no longer on disk cannot be mixed in, and the run may hold all that it needs of it.
        stored = old.header.get("sources", {})
        if replaced := [name for name, now in self._sources.items() if now and stored.get(name, now) != now]:
            return f"another encoder or other word vectors than are now in {some_of(replaced)}"
        return None if old.table.to_numpy().tolist() == self._table.astype(str).to_numpy().tolist() else "other folds"


def _has_models(path: Path) -> bool:
    """A run that failed before its first model, say on a mistyped setting, is replaced freely."""
    return any((path / entry).exists() for entry in (FOLDS, MEMBERS))
