"""A trained run, ready to predict."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from argscore.core.console import log, track
from argscore.core.errors import InputError
from argscore.core.tables import Source
from argscore.runs.folder import RunFolder
from argscore.runs.model import Model
from argscore.runs.names import FULL, SHARED, Fold, outside_title
from argscore.runs.summary import Summary, context_source, read_summary
from argscore.runs.task import Task
from argscore.training.hardware import AUTOMATIC, Hardware, using_hardware
from argscore.training.processes import gathered, process_count, process_number, working_together


class FoldModels:
    """One run's models on some of its folds, loaded once."""

    def __init__(self, task: Task, folder: RunFolder, folds: Sequence[Fold]) -> None:
        self.task, self.folder, self.folds = task, folder, folds

    @cached_property
    def shared(self) -> Any:
        self.folder.refuse_if_replaced()
        return self.task.load_shared(self.folder.path / SHARED)

    @cached_property
    def models(self) -> dict[str, list[Model]]:
        self.folder.refuse_if_replaced()
        return {
            name: [self.task.stored_model(name, self.folder.model_folder(fold, name)) for fold in self.folds]
            for name in self.task.config.models
        }

    def predict(self, features: Any) -> dict[str, np.ndarray]:
        """Return each model's mean over the folds."""
        rows, means = np.arange(len(features)), {}
        for name, models in self.models.items():
            means[name] = np.mean([model.predict_proba(features, rows) for model in models], axis=0)
            if not np.isfinite(means[name]).all():
                raise InputError(
                    f"{self.folder.path}: {name} gave probabilities that are not numbers, even in fp32. "
                    "Train it again with a lower learning rate."
                )
        return means


class Predictor:
    """The fold models, or the full fit if there is one, and the second level. `folds` picks finished folds instead."""

    def __init__(
        self,
        folder: RunFolder,
        task_of: Callable[[RunFolder], Task],
        folds: list[int] | None = None,
        hardware: Hardware = AUTOMATIC,
    ) -> None:
        self.folder, self.task, self.hardware = folder, task_of(folder), hardware
        self.folds = folder.finished_folds() if folds is None else folds
        self.members = {
            prefix: FoldModels(task_of(member), member, [FULL] if not folds and member.has_full_fit() else self.folds)
            for prefix, member in folder.members.items()
        }

    @cached_property
    def summary(self) -> Summary | None:
        self.folder.refuse_if_replaced()
        return read_summary(self.task, self.folder) if self.folder.is_finished() else None

    def refuse_untrained(self) -> None:
        if not self.folds:
            raise InputError(f"{self.folder.path}: no fold is finished yet. Run the same training command to go on.")

    def announce(self) -> None:
        """Say what the predictions rest on, or that there can be none."""
        path, count = self.folder.path, self.folder.fold_count
        self.refuse_untrained()
        if self.folder.header["sample"]:
            log.warning("%s was trained on the small model-written sample; its scores mean little.", path)
        full = [member.folder.path.name for member in self.members.values() if member.folds == [FULL]]
        if len(full) == len(self.members):
            log.info("Using the full fit of %s.", path)
        elif full:
            log.info("Using the full fit of %s, and the folds of the rest of %s.", ", ".join(full), path)
        elif self.summary:
            log.info("Using %d of %d folds of %s.", len(self.folds), count, path)
        else:
            log.warning("Using %d of %d folds of %s, with equal weights for its models.", len(self.folds), count, path)

    def probabilities(self, content: Any) -> np.ndarray:
        level = self.summary.second_level if self.summary else None
        # These come first, so that an id which they lack is refused before any work.
        outside = {
            outside_title(name): model.predict(self.task.row_ids(content), f"{name}, in {self.folder.path},")
            for name, model in self.folder.outside.items()
        }
        predictions: dict[str, np.ndarray] = {}
        context = None
        with using_hardware(self.hardware):
            for prefix, member in self.members.items():
                features = member.task.features(content, member.shared)
                predictions |= {prefix + name: mean for name, mean in member.predict(features).items()}
                if level and level.stack and member.folder is context_source(self.folder):
                    context = member.task.context(features)
        predictions |= outside
        return level.predict(predictions, context) if level else np.mean(list(predictions.values()), axis=0)

    def submission(self, source: Source) -> pd.DataFrame:
        """Score the input a chunk at a time. Several processes take turns at the chunks."""
        self.announce()
        with using_hardware(self.hardware), working_together():
            frames = [frame for share in gathered(list(self._own_frames(source))) for frame in share]
        return pd.concat(frames).sort_index()

    def graphs(self, source: Source) -> dict[str, Any]:
        """Return the graphs of the run or, if it blends several, of the first of them."""
        member = next(iter(self.members.values()))
        graphs: dict[str, Any] = {}
        with using_hardware(self.hardware):
            for chunk in self.task.read_chunks(source):
                graphs |= member.task.graphs(member.task.features(chunk.content, member.shared))
        return graphs

    def _own_frames(self, source: Source) -> Iterator[pd.DataFrame]:
        for number, (ids, content) in enumerate(track(self.task.read_chunks(source, process_count()), "Scoring")):
            if number % process_count() == process_number():
                frame = pd.DataFrame(self.probabilities(content), ids.index, self.task.labels)
                frame.insert(0, self.task.id_column, ids)
                yield frame
