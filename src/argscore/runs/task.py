"""What the fold runner asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol

import numpy as np
import pandas as pd

from argscore.core.console import silenced
from argscore.core.files import Location
from argscore.core.tables import Source, name_of
from argscore.evaluation.folds import grouped_by
from argscore.evaluation.splits import Content, TrainingSet, TrainSplit
from argscore.runs.model import Config, Features, Model, ModelRegistry
from argscore.training.curve import TrainingCurve

if TYPE_CHECKING:
    import networkx as nx


class Component(Protocol):
    """What a fold holds besides its classifiers, such as a segmenter."""

    def fit(self, features: Any, train: TrainSplit) -> TrainingCurve: ...

    def evaluate(self, features: Any, held_out: np.ndarray) -> Any:
        """Return its own scores on these rows, as anything that JSON can hold."""

    def save(self, folder: Path) -> None: ...


# Makes an untrained component, given the training features.
ComponentFactory = Callable[[Any], Component]


class Chunk(NamedTuple, Generic[Content]):
    """Some whole groups to score. `ids` is indexed by each row's place in the input."""

    ids: pd.Series
    content: Content


class RowDetails(NamedTuple):
    """What the training data tells a report."""

    # By id: the `label`, the task's traits, and the `text` if a row has one.
    rows: pd.DataFrame
    # Where a user's further columns would be.
    table: Source


# The names of the groups of graph features start with this.
GRAPH_GROUP = "Graph"


class Importance(NamedTuple):
    # What the amounts are of, as the end of a sentence.
    measure: str
    # Each feature's name, group and amount.
    features: list[tuple[str, str, float]]


class Task(ABC, Generic[Config, Content, Features]):
    labels: tuple[str, ...]
    id_column: ClassVar[str]
    group_column: ClassVar[str]
    label_column: ClassVar[str]
    # Other headers that the id or the group may have in a user's table.
    id_aliases: ClassVar[dict[str, list[str]]]
    # The data set's folder under `input/`, and the sample that stands in for it.
    slug: ClassVar[str]
    sample: ClassVar[Path]
    config_class: ClassVar[Any]
    models: ClassVar[ModelRegistry]
    # By format, the models that a run of that format trained in another way. It still predicts, but is not resumed.
    changed_models: ClassVar[dict[int, tuple[str, ...]]] = {}

    def __init__(self, config: Config) -> None:
        self.config = config

    def stored_model(self, name: str, folder: Path) -> Model[Config, Features]:
        model = self.model(name)
        model.load(folder)
        return model

    def model(self, name: str) -> Model[Config, Features]:
        return self.models.create(name, self.config)

    @abstractmethod
    def read_training(self, location: Source) -> TrainingSet[Content]: ...

    @abstractmethod
    def group_values(self, location: Source, content: Content, column: str) -> tuple[Source, pd.Series]:
        """Return the table that has this column, and its cells by group."""

    def training_set(self, location: Source) -> TrainingSet[Content]:
        """Read the training data, with the groups merged that `fold_by` keeps together."""
        data = self.read_training(location)
        if self.config.fold_by is None:
            return data
        table, cells = self.group_values(location, data.content, self.config.fold_by)
        return grouped_by(data, self.config.fold_by, name_of(table), cells)

    @abstractmethod
    def read_chunks(self, source: Source, at_least: int = 1) -> Iterator[Chunk[Content]]:
        """Check all the input, then yield it in pieces of bounded size, `at_least` so many if it can."""

    @abstractmethod
    def read_solution(self, location: Location) -> pd.Series:
        """Return the class of each labelled id."""

    def adapt(self, content: Content) -> Path | None:
        """Learn from data beyond the training rows, in every process. Return a folder of files for all folds."""
        return None

    def header(self, data: TrainingSet[Content]) -> dict[str, Any]:
        """Return what the run's header should say of its training data. It stays when the rows are left out."""
        return {}

    def lessons(
        self, name: str, features: Features, train: TrainSplit, trained: Callable[[str], Model]
    ) -> tuple[Features, TrainSplit]:
        """Return what one model of a fold learns from. `trained` opens the models that come before it."""
        return features, train

    @abstractmethod
    def fit_shared(self, content: Content, folder: Path) -> None:
        """Write what is fitted without labels, and so serves every fold."""

    @abstractmethod
    def load_shared(self, folder: Path) -> Any: ...

    @abstractmethod
    def features(self, content: Content, shared: Any) -> Features: ...

    @abstractmethod
    def row_ids(self, content: Content) -> list[str] | None:
        """Return the id of each row, or None for rows that were found in plain text."""

    @abstractmethod
    def graphs(self, features: Features) -> dict[str, "nx.DiGraph"]:
        """Return the graphs that the models read, by group, with signed weights."""

    @abstractmethod
    def traits(self, content: Content) -> pd.DataFrame:
        """Return what a report groups the rows by. The run stores it, so it holds no text of theirs."""

    @abstractmethod
    def read_details(self, location: Source) -> RowDetails: ...

    @abstractmethod
    def importance(self, name: str, parts: list[Path], shared: Path) -> Importance | None:
        """Return what the model stored in these folders leans on, if it has a measure of that."""

    def id_key(self, id_: str) -> str:
        """Return what is the same in each spelling of an id."""
        return id_.strip()

    def context(self, features: Features) -> pd.DataFrame:
        """Describe each row for a stack. Here every row is a group of its own."""
        return pd.DataFrame({"group": range(len(features)), "position": 0})

    def components(self, content: Content) -> dict[str, ComponentFactory]:
        """Return how to make each part that a fold holds besides its classifiers."""
        return {}

    def component_metrics(self, scores: Callable[[str], list[Any]]) -> dict[str, Any]:
        """Sum up their held-out scores, given a way to list one component's scores in every fold."""
        return {}

    def other_inputs(self, content: Content) -> str | None:
        """Return a fingerprint of what training reads besides its rows, labels and texts, if there is any."""
        found = [fingerprint for name in self.config.models if (fingerprint := self.model(name).other_inputs())]
        return " ".join(found) or None

    def other_input_names(self) -> list[str]:
        """Say what went into that fingerprint, for the message when it has changed."""
        return [f"code in {name}" for name in self.config.own_code()]

    @classmethod
    def reading_settings(cls, configs: list[Any]) -> dict[str, Any]:
        """Return the settings under which a blend of these runs reads all that each of them needs."""
        return {}

    def sample_fingerprint(self) -> str:
        with silenced():
            return type(self)(self.config_class.model_validate({})).read_training(self.sample).fingerprint
