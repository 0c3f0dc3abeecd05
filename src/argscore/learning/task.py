"""What the fold runner asks of a task and of its models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from argscore.core.console import silenced
from argscore.core.files import Location
from argscore.core.tables import Source
from argscore.learning.config import RunConfig

# A task's input as read, and what its models make of it. Neither holds a label.
Content = TypeVar("Content")
Features = TypeVar("Features", bound=Sized)
Config = TypeVar("Config", bound=RunConfig)


@dataclass(frozen=True)
class Lesson:
    """The labelled rows that a model may learn from. Labels reach a model in no other way."""

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    # By how much the first class won, where the task knows more than the winner.
    margins: np.ndarray
    seed: int
    fold: int = 0
    # A folder that outlives a killed run, for a slow model's checkpoints.
    scratch: Path | None = None

    def only(self, kept: np.ndarray) -> Self:
        arrays = {name: getattr(self, name)[kept] for name in ("rows", "labels", "groups", "margins")}
        return replace(self, **arrays)

    def checkpoint(self, stage: str) -> Path | None:
        return self.scratch / f"{stage}.pt" if self.scratch else None


class Model(ABC, Generic[Config, Features]):
    """One fold's classifier. The constructor only stores its settings."""

    # Whether every process of `accelerate launch` takes part in `fit`.
    is_neural: ClassVar[bool] = False

    def __init__(self, config: Config) -> None:
        self.config = config

    @abstractmethod
    def fit(self, features: Features, lesson: Lesson) -> None: ...

    @abstractmethod
    def predict_proba(self, features: Features, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> None: ...

    def tuned_settings(self) -> dict[str, Any]:
        """Return what `fit` chose, if it searches a grid."""
        return {}


class Companion(Protocol):
    def save(self, folder: Path, features: Any, held_out: np.ndarray) -> None:
        """Store it with its own scores on the held-out rows."""


@dataclass(frozen=True)
class TrainingSet(Generic[Content]):
    """Labelled rows. A fold never splits a group."""

    content: Content
    ids: np.ndarray
    groups: np.ndarray
    labels: np.ndarray
    margins: np.ndarray
    fingerprint: str

    def lesson(self, rows: np.ndarray, seed: int, fold: int = 0, scratch: Path | None = None) -> Lesson:
        return Lesson(rows, self.labels[rows], self.groups[rows], self.margins[rows], seed, fold, scratch)


class Chunk(NamedTuple, Generic[Content]):
    """Some whole groups to score. `ids` is indexed by each row's place in the input."""

    ids: pd.Series
    content: Content


class Task(ABC, Generic[Config, Content, Features]):
    labels: ClassVar[tuple[str, ...]]
    id_column: ClassVar[str]
    group_column: ClassVar[str]
    label_column: ClassVar[str]
    # The data set's folder under `input/`, and the sample that stands in for it.
    slug: ClassVar[str]
    sample: ClassVar[Path]
    config_class: ClassVar[Any]
    # `module:class` by name. A model is imported on use, so that one run's needs are not another's.
    model_classes: ClassVar[dict[str, str]]

    def __init__(self, config: Config) -> None:
        self.config = config

    def model(self, name: str) -> Model[Config, Features]:
        module, _, class_name = self.model_classes[name].partition(":")
        return getattr(import_module(module), class_name)(self.config)

    @abstractmethod
    def read_training(self, location: Location) -> TrainingSet[Content]: ...

    @abstractmethod
    def read_chunks(self, source: Source, at_least: int = 1) -> Iterator[Chunk[Content]]:
        """Check all the input, then yield it in pieces of bounded size, `at_least` so many if it can."""

    @abstractmethod
    def read_solution(self, location: Location) -> pd.Series:
        """Return the class of each labelled id."""

    @abstractmethod
    def fit_shared(self, content: Content, folder: Path) -> None:
        """Write what is fitted without labels, and so serves every fold."""

    @abstractmethod
    def load_shared(self, folder: Path) -> Any: ...

    @abstractmethod
    def features(self, content: Content, shared: Any) -> Features: ...

    def context(self, features: Features) -> pd.DataFrame:
        """Describe each row for a stack. Here every row is a group of its own."""
        return pd.DataFrame({"group": range(len(features)), "position": 0})

    def companions(self, content: Content) -> dict[str, Callable[[Features, Lesson], Companion]]:
        """Return how to fit each part that a fold holds besides its classifiers."""
        return {}

    def companion_metrics(self, parts: Callable[[str], list[Path]]) -> dict[str, Any]:
        """Sum up their held-out scores, given a way to list one part's folder in every fold."""
        return {}

    def other_inputs(self) -> str | None:
        """Return a fingerprint of what training reads besides its data, if there is any."""
        return None

    def sample_fingerprint(self) -> str:
        with silenced():
            return type(self)(self.config_class.model_validate({})).read_training(self.sample).fingerprint
