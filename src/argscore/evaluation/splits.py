"""Labelled rows, and the part of them that one model may learn from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np

# A task's input as read. It holds no label.
Content = TypeVar("Content")


@dataclass(frozen=True)
class TrainSplit:
    """The labelled rows that a model may learn from. Labels reach a model in no other way."""

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    # A number to regress on, where the task knows more than the class; else zeros.
    targets: np.ndarray
    seed: int
    fold: int = 0
    # A folder that outlives a killed run, for a slow model's checkpoints.
    scratch: Path | None = None
    # The last rows may have no rating. Their `labels` are drawn from these probabilities.
    pseudo_labels: np.ndarray | None = None

    @property
    def is_rated(self) -> np.ndarray:
        return np.arange(len(self.rows))[::-1] >= (0 if self.pseudo_labels is None else len(self.pseudo_labels))

    def probabilities(self, classes: int) -> np.ndarray:
        """Return each row's target, for a model that can learn from probabilities."""
        rated = np.eye(classes)[self.labels[self.is_rated]]
        return rated if self.pseudo_labels is None else np.concatenate([rated, self.pseudo_labels])

    def only(self, kept: np.ndarray) -> Self:
        arrays = {name: getattr(self, name)[kept] for name in ("rows", "labels", "groups", "targets")}
        pseudo_labels = None if self.pseudo_labels is None else self.pseudo_labels[kept[~self.is_rated]]
        return replace(self, **arrays, pseudo_labels=pseudo_labels)

    def checkpoint(self, stage: str) -> Path | None:
        return self.scratch / f"{stage}.pt" if self.scratch else None


@dataclass(frozen=True)
class TrainingSet(Generic[Content]):
    """Labelled rows. A fold never splits a group."""

    content: Content
    ids: np.ndarray
    groups: np.ndarray
    labels: np.ndarray
    targets: np.ndarray
    fingerprint: str
    # Each row's group again, but with one name for those in one fold: copies, and those alike in `fold_by`.
    merged_groups: np.ndarray | None = None

    @property
    def fold_groups(self) -> np.ndarray:
        return self.groups if self.merged_groups is None else self.merged_groups

    def train_split(self, rows: np.ndarray, seed: int, fold: int = 0, scratch: Path | None = None) -> TrainSplit:
        return TrainSplit(rows, self.labels[rows], self.fold_groups[rows], self.targets[rows], seed, fold, scratch)


def merged_groups(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Give one name, the first, to all the groups that equal keys link. An empty key links nothing.

    >>> merged_groups(np.array(["a", "b", "b", "c", "d"]), np.array(["x", "x", "y", "y", ""])).tolist()
    ['a', 'a', 'a', 'a', 'd']
    """
    from scipy.cluster.hierarchy import DisjointSet

    linked, first_with = DisjointSet(groups), dict[str, str]()
    for group, *own in zip(groups, *keys, strict=True):
        for key in filter(None, own):
            linked.merge(group, first_with.setdefault(key, group))
    first_of: dict[str, str] = {}
    return np.array([first_of.setdefault(linked[group], group) for group in groups], groups.dtype)
