"""Each element's mean state from the frozen encoders, and ridge regressions that boil it down for trees."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from safetensors.numpy import load_file

from argscore.core.arrays import write_arrays
from argscore.encoders.config import EncoderConfig
from argscore.essays.features.element_tokens import tokenize_essays
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.surface import Columns
from argscore.essays.features.text_scores import centred_targets, inner_folds, score_targets
from argscore.evaluation.splits import TrainSplit

if TYPE_CHECKING:
    from argscore.encoders.frozen import FrozenEncoder

FILE = "state_ridges.safetensors"
# The ridges read an element's state, its departure from its essay's mean, that mean, and the state by type.
PENALTIES = {"own": 1e4, "departure": 1e4, "essay": 500.0, "type": 2e4}


def pooled_states(features: EssayFeatures, encoders: list[EncoderConfig], *, training: bool) -> np.ndarray:
    """Return a row for each element. In training, every process calls this together."""

    def of(encoder: "FrozenEncoder") -> np.ndarray:
        every = np.arange(len(features.batch.rows))
        return features.cached(encoder, partial(element_states, features, encoder, every, training=training))

    return np.hstack([of(features.shared.encoders.frozen(settings)) for settings in encoders])


def element_states(
    features: EssayFeatures, encoder: "FrozenEncoder", essays: np.ndarray, *, training: bool
) -> np.ndarray:
    """The elements of other essays get zeros."""
    batch, texts = features.batch, tokenize_essays(encoder.tokenize, features.batch)
    pooled = encoder.pooled([texts[essay] for essay in essays], batch.sizes[essays].tolist(), training=training)
    means = np.hsplit(np.concatenate([each.numpy() for each in pooled]), 2)[0]
    states = np.zeros((len(batch), means.shape[1]), np.float32)
    states[np.concatenate([batch.rows[essay] for essay in essays])] = means
    return states


def cross_fitted(
    matrix: np.ndarray, targets: np.ndarray, folds: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a ridge without each inner fold. Return their mean, and each row's score by the one that did not see it."""
    # A type that no training row has gets one ridge of zeros.
    parts = [folds == fold for fold in np.unique(folds)] or [folds == 0]
    grams = [(matrix[part].T @ matrix[part]).astype(float) for part in parts]
    rights = [matrix[part].T @ targets[part] for part in parts]
    gram, right = sum(grams) + penalty * np.eye(matrix.shape[1]), sum(rights)
    ridges = [np.linalg.solve(gram - own_gram, right - own) for own_gram, own in zip(grams, rights, strict=True)]
    scores = np.empty(targets.shape)
    for part, ridge in zip(parts, ridges, strict=True):
        scores[part] = matrix[part] @ ridge
    return np.mean(ridges, axis=0), scores


@dataclass(frozen=True)
class StateRidges:
    """`weights` has the states' `mean` and `spread`, and a ridge under each name in `PENALTIES`."""

    weights: dict[str, np.ndarray]

    @classmethod
    def fit(cls, features: EssayFeatures, states: np.ndarray, train: TrainSplit) -> tuple[Self, Columns]:
        """Return the ridges and every row's scores; a training row is scored without its essay's labels."""
        batch, seen = features.batch, states[train.rows]
        weights = {"mean": seen.mean(axis=0), "spread": seen.std(axis=0).clip(min=0.01)}
        views = {name: view[train.rows] for name, view in _views(features, states, weights).items()}
        _, first_row, essay = np.unique(batch.essay[train.rows], return_index=True, return_inverse=True)
        targets, folds, kinds = centred_targets(batch, train), inner_folds(batch, train)[essay], batch.kind[train.rows]
        essay_targets = targets.groupby(essay).transform("mean").to_numpy()
        fitted = {}
        for name, wanted, rows in (
            ("own", targets.to_numpy(), slice(None)),
            ("departure", targets.to_numpy() - essay_targets, slice(None)),
            ("essay", essay_targets, first_row),
        ):
            weights[name], fitted[name] = cross_fitted(views[name][rows], wanted[rows], folds[rows], PENALTIES[name])
        fitted["essay"], left = fitted["essay"][essay], targets.to_numpy() - fitted["own"]
        weights["type"], fitted["type"] = (
            np.empty((len(batch.schema.types), *weights["own"].shape)),
            np.empty(left.shape),
        )
        for kind, at in enumerate(kinds == np.arange(len(batch.schema.types))[:, None]):
            weights["type"][kind], fitted["type"][at] = cross_fitted(
                views["own"][at], left[at], folds[at], PENALTIES["type"]
            )
        ridges = cls({name: values.astype(np.float32) for name, values in weights.items()})
        scores = ridges._raw_scores(features, states)
        for name, values in scores.items():
            values[train.rows] = fitted[name]
        return ridges, _columns(features, scores)

    def scores(self, features: EssayFeatures, states: np.ndarray) -> Columns:
        return _columns(features, self._raw_scores(features, states))

    def save(self, folder: Path) -> None:
        write_arrays(folder / FILE, self.weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / FILE))

    def _raw_scores(self, features: EssayFeatures, states: np.ndarray) -> dict[str, np.ndarray]:
        views = _views(features, states, self.weights)
        # In double precision, so that the order of a row's terms cannot change its leaf.
        scores = {name: view @ self.weights[name].astype(float) for name, view in views.items()}
        by_type = np.tensordot(views["own"], self.weights["type"].astype(float), axes=(1, 1))
        return scores | {"type": by_type[np.arange(len(states)), features.batch.kind]}


def _views(features: EssayFeatures, states: np.ndarray, scales: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    batch, own = features.batch, (states - scales["mean"]) / scales["spread"]
    essay = (batch.essay_sum(own) / batch.sizes[batch.essay, None]).astype(np.float32)
    return {"own": own, "departure": own - essay, "essay": essay}


def _columns(features: EssayFeatures, scores: dict[str, np.ndarray]) -> Columns:
    columns: Columns = {}
    for place, target in enumerate(score_targets(features.batch.schema)):
        own, departure, essay, by_type = (scores[name][:, place] for name in PENALTIES)
        mean = features.batch.essay_mean(own)
        related = {
            "own": own,
            "departure": departure,
            "essay": essay,
            "mean": mean,
            "typed": own + by_type,
            "from_essay": essay + departure + by_type,
            "from_mean": mean + departure + by_type,
        }
        columns |= {f"state_{name}_{target}": values for name, values in related.items()}
    return columns
