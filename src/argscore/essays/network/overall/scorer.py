"""Scoring essays: the adapted encoder's head reads each, and a fold corrects it with its own essays' scores."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file

from argscore.core.arrays import write_arrays
from argscore.core.sentences import cut_sentences
from argscore.encoders.frozen import FrozenLayer
from argscore.encoders.store import ADAPTERS
from argscore.encoders.tokenized import TokenizedText
from argscore.essays.config import EssayConfig
from argscore.essays.data.further_files import HIGHEST_SCORE, LOWEST_SCORE
from argscore.essays.data.preparation import prepare
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.shared import Shared
from argscore.essays.network.overall.network import ScoreHead
from argscore.essays.network.overall.repeats import text_without, without_repeats
from argscore.essays.network.overall.score import SCORE_HEAD, HeldOutError, OverallScore
from argscore.evaluation.splits import TrainSplit
from argscore.runs import migrate
from argscore.training.curve import TrainingCurve
from argscore.training.weights import read_weights

CORRECTION = "correction.safetensors"
PENALTY = 30.0
# A sentence with such log odds is filler whatever stands around it.
SURE_FILLER = 4.0


class EssayReading(NamedTuple):
    """`summary` begins with the head's own score. `filler` has the sentences that did not count, with log odds."""

    summary: np.ndarray
    filler: dict[str, float]


class EssayReader:
    """The part that all folds share."""

    def __init__(self, config: EssayConfig, shared: Shared) -> None:
        self._encoder, self._folder = shared.encoders.frozen(config.pooled.each()[0]), shared.folder

    @cached_property
    def _head(self) -> ScoreHead:
        file = migrate.score_head(self._folder / ADAPTERS / SCORE_HEAD)
        weights = migrate.weights(read_weights(file.parent, file.name))
        head = ScoreHead(FrozenLayer(weights["token_layer.mean"].float(), weights["token_layer.spread"].float()))
        head.load_state_dict(weights)
        return head.eval()

    def read(self, prepared: Sequence[str], *, training: bool = False) -> list[EssayReading]:
        texts = list(map(without_repeats, prepared))
        tokens = list(map(self._tokens, texts))
        self._encoder.read(tokens, training=training)
        readings = list(map(self._reading, texts, tokens))
        # Much filler makes an essay's own sentences look like it, so doubtful ones are judged again without it.
        for number, (summary, filler) in enumerate(() if training else readings):
            sure = {sentence: odds for sentence, odds in filler.items() if odds > SURE_FILLER}
            if 0 < len(sure) < len(filler):
                rest = _without(texts[number], sure)
                # Given alone, it would take the place of the others' states.
                self._encoder.read([*tokens, own := self._tokens(rest)])
                readings[number] = EssayReading(summary, sure | self._reading(rest, own).filler)
        return readings

    def _tokens(self, text: str) -> TokenizedText:
        return self._encoder.tokenize(text, cut_sentences(text))

    @torch.no_grad()
    def _reading(self, text: str, tokens: TokenizedText) -> EssayReading:
        """The head is small, so it runs on the CPU."""
        sentences = [text[start:end] for start, end in cut_sentences(text)]
        score, summary, odds = self._head(self._encoder.collate([tokens], [len(sentences)]), [len(sentences)])
        filler = {sentence: own for sentence, own in zip(sentences, odds[0].tolist(), strict=True) if own > 0}
        return EssayReading(torch.cat([score, summary[0]]).double().numpy(), filler)


def _without(text: str, unwanted: Collection[str]) -> str:
    sentences = cut_sentences(text)
    return text_without(text, sentences, np.array([text[start:end] in unwanted for start, end in sentences]))


class Scorer:
    """A fold's component. `scores` has each training essay's, or NaN, and the fold reads only those of its own."""

    def __init__(self, reader: EssayReader, scores: np.ndarray) -> None:
        self._reader, self._scores = reader, scores

    def fit(self, features: EssayFeatures, train: TrainSplit) -> TrainingCurve:
        from sklearn.linear_model import Ridge

        summaries, scores = self._examples(features, train.rows)
        ridge = Ridge(PENALTY).fit(summaries, scores - summaries[:, 0])
        self._correction = np.append(ridge.coef_, ridge.intercept_)
        return TrainingCurve()

    def evaluate(self, features: EssayFeatures, held_out: np.ndarray) -> dict[str, Any]:
        summaries, scores = self._examples(features, held_out)
        errors = corrected(summaries, self._correction).clip(LOWEST_SCORE, HIGHEST_SCORE) - scores
        return HeldOutError(float(np.sqrt(errors @ errors / max(len(errors), 1))), len(errors))._asdict()

    def save(self, folder: Path) -> None:
        write_arrays(folder / CORRECTION, {"correction": self._correction})

    def _examples(self, features: EssayFeatures, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scored = np.flatnonzero(np.isfinite(self._scores))

        def summaries() -> np.ndarray:
            texts = [prepare(features.batch.essay_texts[essay]).text for essay in scored]
            return np.array([reading.summary for reading in self._reader.read(texts, training=True)])

        is_wanted = np.isin(scored, features.batch.essay[rows])
        return features.cached("score summaries", summaries)[is_wanted], self._scores[scored[is_wanted]]


class StoredScorer:
    """The mean of some folds' scorers. `held_out` is what every fold reported of its error."""

    def __init__(self, config: EssayConfig, shared: Shared, folders: Sequence[Path], held_out: list[Any]) -> None:
        self.reader, self._error = EssayReader(config, shared), HeldOutError.of_folds(held_out)
        self._correction = np.mean([load_file(folder / CORRECTION)["correction"] for folder in folders], axis=0)

    def score(self, reading: EssayReading, weight: float) -> OverallScore:
        """`weight` is the chance that the essay is like the folds' own, and so needs their correction."""
        return OverallScore.around(float(corrected(reading.summary, weight * self._correction)), self._error)


def corrected(summaries: np.ndarray, correction: np.ndarray) -> np.ndarray:
    return summaries[..., 0] + summaries @ correction[:-1] + correction[-1]
