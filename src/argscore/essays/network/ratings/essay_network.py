"""The rating head over an essay's features, with or without the states of frozen encoders.

Without them it reads much what LightGBM reads and is no better alone, but it errs elsewhere, so the blend gains.
"""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from argscore.core.files import read_json, write_json
from argscore.encoders.config import EncoderConfig
from argscore.essays.config import EssayConfig, EssayNetworkConfig, PooledNetworkConfig
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.side_columns import fit_scales, log_scale, side_columns, standardised
from argscore.essays.features.state_scores import pooled_states
from argscore.essays.features.surface import Columns
from argscore.essays.features.text_scores import TextRidges, score_context
from argscore.essays.network.ratings.head import STATE, ElementSequence, Ensemble, members_mean_loss
from argscore.essays.user_loss import rating_loss
from argscore.evaluation.splits import TrainSplit
from argscore.runs import migrate
from argscore.runs.model import Model
from argscore.training.batching import batches_by_length
from argscore.training.devices import predict_batches
from argscore.training.loop import Batch, Examples, Schedule, fit_network
from argscore.training.weights import read_weights, round_to_half, write_weights

SCORING_ELEMENTS = 4096
WEIGHT_DECAY = 0.1
SCALES = "scales.json"


class Lesson(NamedTuple):
    """Essays to learn from, and for each element of the features its inputs and its target probabilities."""

    essays: np.ndarray
    elements: np.ndarray
    targets: np.ndarray


class EssayNetwork(Model[EssayConfig, EssayFeatures]):
    is_neural = True
    batch_essays = 8

    @property
    def settings(self) -> EssayNetworkConfig:
        return self.config.essay_network

    def fit(self, features: EssayFeatures, train: TrainSplit) -> None:
        rated = train.only(train.is_rated)
        self._ridges, scores = TextRidges.fit(features, rated)
        columns = self._columns(features, scores, self.states(features, rated.rows, training=True))
        self._scales = fit_scales(columns, rated.rows)
        targets = np.zeros((len(features), len(self.config.corpus.labels)), np.float32)
        targets[train.rows] = train.probabilities(targets.shape[1])
        lesson = Lesson(np.unique(features.batch.essay[train.rows]), standardised(columns, self._scales), targets)
        torch.manual_seed(train.seed)
        self._head = self._new_head()
        self.learn(features, lesson, train)
        round_to_half(self._head)

    def learn(self, features: EssayFeatures, lesson: Lesson, train: TrainSplit) -> None:
        settings = self.settings
        schedule = Schedule(
            settings.epochs, settings.learning_rate, train.seed, shape="triangle", weight_decay=WEIGHT_DECAY
        )
        examples = self._examples([features.batch.rows[essay] for essay in lesson.essays], lesson)
        self.curve = fit_network(self._head, examples, schedule, checkpoint=train.checkpoint("ratings"))

    def _examples(self, essays: list[np.ndarray], lesson: Lesson) -> Examples:
        def plan(random: np.random.Generator) -> list[np.ndarray]:
            # Not sorted by length, which goes with the ratings.
            return np.split(random.permutation(len(essays)), range(self.batch_essays, len(essays), self.batch_essays))

        def collate(numbers: np.ndarray) -> Batch:
            chosen = [essays[number] for number in numbers]
            return Batch(head_inputs(lesson.elements, chosen), torch.from_numpy(lesson.targets[np.concatenate(chosen)]))

        return Examples(plan, collate, partial(members_mean_loss, rating_loss(self.config)))

    def predict_proba(self, features: EssayFeatures, rows: np.ndarray) -> np.ndarray:
        columns = self._columns(features, self._ridges.scores(features), self.states(features, rows, training=False))
        elements = standardised(columns, self._scales)
        essays = [features.batch.rows[essay] for essay in np.unique(features.batch.essay[rows])]
        numbers = batches_by_length(np.array([len(essay) for essay in essays]), tokens=SCORING_ELEMENTS)
        batches = [[essays[number] for number in batch] for batch in numbers]
        probabilities = np.empty((len(features), len(self.config.corpus.labels)))
        order = np.concatenate([essay for batch in batches for essay in batch])
        probabilities[order] = predict_batches(self._head, (head_inputs(elements, batch) for batch in batches))
        return probabilities[rows]

    def save(self, folder: Path) -> None:
        self._ridges.save(folder)
        write_json(folder / SCALES, self._scales)
        write_weights(self._head.state_dict(), folder, half=True)

    def load(self, folder: Path) -> None:
        self._ridges, self._scales = TextRidges.load(folder), read_json(folder / SCALES)
        self._head = self._new_head()
        self._head.load_state_dict(migrate.weights(read_weights(folder)))

    def states(self, features: EssayFeatures, rows: np.ndarray, *, training: bool) -> np.ndarray:
        """Return a pooled state for each element. Only those in the essays of `rows` need be right."""
        return np.empty((len(features), 0))

    def _columns(self, features: EssayFeatures, scores: Columns, states: np.ndarray) -> Columns:
        page = {name: log_scale(values) for name, values in features.surface.items() if name.startswith("page_")}
        side = features.cached("side columns", partial(side_columns, features))
        named = {f"{STATE}{number}": values for number, values in enumerate(states.T.copy())}
        return {**side, **page, **features.topics, **scores, **score_context(features, scores), **named}

    def _new_head(self) -> Ensemble:
        settings, classes = self.settings, len(self.config.corpus.labels)
        shape = list(self._scales), settings.width, settings.dropout, self.config.pooled_network.state_dropout, classes
        return Ensemble(ElementSequence(*shape) for _ in range(settings.seeds))


class PooledNetwork(EssayNetwork):
    wants_gpu = True
    batch_essays = 16

    @property
    def settings(self) -> PooledNetworkConfig:
        return self.config.pooled_network

    @property
    def encoders(self) -> list[EncoderConfig]:
        return self.config.pooled.each()

    def states(self, features: EssayFeatures, rows: np.ndarray, *, training: bool) -> np.ndarray:
        return pooled_states(features, self.encoders, training=training)


def head_inputs(elements: np.ndarray, essays: list[np.ndarray]) -> dict[str, Any]:
    """`essays` has the rows of each, in reading order."""
    return {"elements": torch.from_numpy(elements[np.concatenate(essays)]), "sizes": [len(rows) for rows in essays]}
