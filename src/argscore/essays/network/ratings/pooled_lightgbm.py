"""LightGBM that also reads ridge scores of each element's mean state from frozen encoders."""

from pathlib import Path

import numpy as np

from argscore.essays.baselines.lightgbm import LightGbm
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.state_scores import StateRidges, pooled_states
from argscore.essays.features.text_scores import TextRidges
from argscore.evaluation.splits import TrainSplit


class PooledLightGbm(LightGbm):
    # Every process shares in the encoders' reading.
    is_neural = wants_gpu = True

    def fit(self, features: EssayFeatures, train: TrainSplit) -> None:
        states = pooled_states(features, self.config.pooled.each(), training=True)
        self._state_ridges, state_scores = StateRidges.fit(features, states, train)
        self._ridges, scores = TextRidges.fit(features, train)
        self.fit_scores(features, train, scores | state_scores)

    def predict_proba(self, features: EssayFeatures, rows: np.ndarray) -> np.ndarray:
        states = pooled_states(features, self.config.pooled.each(), training=False)
        state_scores = self._state_ridges.scores(features, states)
        return self.predict_scores(features, rows, self._ridges.scores(features) | state_scores)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self._state_ridges.save(folder)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._state_ridges = StateRidges.load(folder)
