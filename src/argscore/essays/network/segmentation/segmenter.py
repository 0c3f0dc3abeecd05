"""A fold's segmenter: it learns from the raters' elements, and finds its own in a plain essay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from argscore.encoders.frozen import mean_and_spread, scaling_sample
from argscore.encoders.static import WHOLE_TEXTS, tokenize_words
from argscore.encoders.store import ADAPTERS
from argscore.essays.config import EssayConfig
from argscore.essays.data.preparation import prepare
from argscore.essays.data.seen import count_seen
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.shared import Shared
from argscore.essays.network.segmentation.calibration import Tally
from argscore.essays.network.segmentation.chain import absence, best_spans, forward
from argscore.essays.network.segmentation.clauses import FEWEST_WORDS, ClauseSplit, Element, split_clauses, true_tags
from argscore.essays.network.segmentation.confidence import Segmentation
from argscore.essays.network.segmentation.network import (
    SPAN_HEAD,
    ClauseEnsemble,
    LightNetwork,
    chain_loss,
    chain_targets,
    move_logits,
)
from argscore.essays.network.segmentation.scoring import count_matches, moved_into, true_elements
from argscore.essays.schema import Kind
from argscore.evaluation.splits import TrainSplit
from argscore.training.batching import batches_by_length
from argscore.training.curve import TrainingCurve
from argscore.training.devices import probabilities_of, run_network
from argscore.training.loop import Batch, Examples, Schedule, fit_network
from argscore.training.weights import read_weights, round_to_half, write_weights

SCORING_CLAUSES = 4096
POOLED_RATE, LIGHT_RATE, RETAINING_RATE = 3e-3, 6e-3, 3e-4
# A head that has read fewer further essays has too little to retain.
RETAINED_ESSAYS = 3000


class ReadEssay(NamedTuple):
    """`words` are what the segmenter's network reads. Any raters' `elements` have offsets into the prepared text."""

    split: ClauseSplit
    words: Any
    elements: Sequence[Element] = ()


class Segmenter(ABC):
    batch_essays: int

    def __init__(self, config: EssayConfig, shared: Shared) -> None:
        self._config, self._shared = config, shared

    @abstractmethod
    def read(self, splits: Sequence[ClauseSplit], *, training: bool) -> list[Any]:
        """The result holds no label, and so serves every fold."""

    @abstractmethod
    def collate(self, essays: Sequence[ReadEssay]) -> Any: ...

    @abstractmethod
    def start(self, essays: Sequence[ReadEssay], seed: int) -> tuple[nn.Module, Schedule]:
        """Return an untrained network, and how to train it on these essays."""

    @abstractmethod
    def empty_network(self, weights: dict[str, torch.Tensor]) -> nn.Module: ...

    def fit(self, features: EssayFeatures, train: TrainSplit) -> TrainingCurve:
        """Learn from the spans and types of the training essays that have a file."""
        essays = self._examples(features, train.rows)
        targets = [chain_targets(true_tags(essay.split.clauses, list(essay.elements))) for essay in essays]
        torch.manual_seed(train.seed)
        self._network, schedule = self.start(essays, train.seed)

        def collate(numbers: np.ndarray) -> Batch:
            wanted = np.concatenate([targets[number] for number in numbers])
            return Batch(self._inputs([essays[number] for number in numbers]), torch.tensor(wanted))

        examples = Examples(
            partial(batches_by_length, _lengths(essays), examples=self.batch_essays), collate, chain_loss
        )
        curve = fit_network(self._network, examples, schedule, checkpoint=train.checkpoint("training"))
        round_to_half(self._network)
        return curve

    def evaluate(self, features: EssayFeatures, held_out: np.ndarray) -> dict[str, Any]:
        """Count the held-out essays' matched, found and true elements, and how often each statement would hold."""
        essays = self._examples(features, held_out)
        counts, tally = np.zeros((3, len(Kind)), int), Tally()
        for found, essay in zip(_decode([self], essays), essays, strict=True):
            counts += count_matches(found.text, found.elements, list(essay.elements))
            tally.add(found, list(essay.elements))
        return {"matches": counts.tolist(), "statements": tally.as_json()}

    def save(self, folder: Path) -> None:
        write_weights(self._network.state_dict(), folder, half=True)

    def load(self, folder: Path) -> None:
        weights = read_weights(folder)
        self._network = self.empty_network(weights)
        self._network.load_state_dict(weights)

    def probabilities(self, essays: Sequence[ReadEssay]) -> list[np.ndarray]:
        """Return each essay's chain, with a row for each clause."""
        chains: dict[int, torch.Tensor] = {}
        for numbers in batches_by_length(_lengths(essays), tokens=SCORING_CLAUSES):
            inputs = self._inputs([essays[number] for number in numbers])
            moves = probabilities_of(move_logits(run_network(self._network, inputs)), dim=2).mean(dim=3)
            chains |= dict(zip(numbers, moves.split(inputs["lengths"].tolist()), strict=True))
        return [chains[number].numpy() for number in range(len(essays))]

    def decode(self, split: ClauseSplit, opinions: np.ndarray) -> Segmentation:
        """`opinions` stacks the probabilities of one or more folds."""
        edges = split.clauses.tolist()
        words = np.array([len(split.text[start:end].split()) for start, end in edges])
        spans = best_spans(opinions.mean(axis=0), words, FEWEST_WORDS)
        elements = [Element(edges[first][0], edges[last][1], kind) for first, last, kind in spans]
        inside = np.array([forward(moves)[0] for moves in opinions])
        return Segmentation(split.text, split.clauses, inside, elements, np.mean(list(map(absence, opinions)), axis=0))

    def _inputs(self, essays: Sequence[ReadEssay]) -> dict[str, Any]:
        positions = torch.tensor(np.concatenate([essay.split.position_features for essay in essays]))
        return {"states": self.collate(essays), "positions": positions, "lengths": torch.tensor(_lengths(essays))}

    def _examples(self, features: EssayFeatures, rows: np.ndarray) -> list[ReadEssay]:
        batch = features.batch

        def all_examples() -> dict[int, ReadEssay]:
            prepared = {essay: prepare(batch.essay_texts[essay]) for essay in np.flatnonzero(batch.has_file).tolist()}
            splits = [split_clauses(each.text) for each in prepared.values()]
            return {
                essay: ReadEssay(split, words, moved_into(prepared[essay], true_elements(batch, essay)))
                for essay, split, words in zip(prepared, splits, self.read(splits, training=True), strict=True)
            }

        examples = features.cached("clause splits", all_examples)
        return [examples[essay] for essay in np.unique(batch.essay[rows]).tolist() if essay in examples]


class PooledSegmenter(Segmenter):
    batch_essays = 16

    def read(self, splits: Sequence[ClauseSplit], *, training: bool) -> list[Any]:
        counts = [len(split.clauses) for split in splits]
        by_encoder = (
            encoder.pooled([encoder.tokenize(split.text, split.clauses) for split in splits], counts, training=training)
            for encoder in map(self._shared.encoders.frozen, self._config.pooled.each())
        )
        return [torch.cat(states, dim=1) for states in zip(*by_encoder, strict=True)]

    def collate(self, essays: Sequence[ReadEssay]) -> torch.Tensor:
        return torch.cat([essay.words for essay in essays])

    def start(self, essays: Sequence[ReadEssay], seed: int) -> tuple[nn.Module, Schedule]:
        sample, settings = self.collate(scaling_sample(essays)).float(), self._config.segmenter
        network = ClauseEnsemble(sample.shape[1], settings.pooled_seeds)
        network.mean[:], network.spread[:] = mean_and_spread(sample)
        schedule = Schedule(
            settings.pooled_epochs, POOLED_RATE, seed, shape="triangle", weight_decay=0.15, mixed_precision=True
        )
        if (head := self._shared.folder / ADAPTERS / SPAN_HEAD).exists():
            network.start_from(read_weights(head.parent, head.name))
            # At the full rate a member forgets much of the further essays, so every second one learns slowly.
            slow = range(1, settings.pooled_seeds, 2) if count_seen(head.parent) >= RETAINED_ESSAYS else ()
            schedule = replace(schedule, rates={f"members.{number}.": RETAINING_RATE for number in slow})
        return network, schedule

    def empty_network(self, weights: dict[str, torch.Tensor]) -> nn.Module:
        return ClauseEnsemble(len(weights["mean"]), self._config.segmenter.pooled_seeds)


class LightSegmenter(Segmenter):
    batch_essays = 8

    def read(self, splits: Sequence[ClauseSplit], *, training: bool) -> list[Any]:
        number = self._shared.featurizer.vocabulary.number
        return [tokenize_words(lambda word: number(word) + 1, split.text, split.clauses) for split in splits]

    def collate(self, essays: Sequence[ReadEssay]) -> Any:
        return WHOLE_TEXTS.collate([essay.words for essay in essays], _lengths(essays).tolist())

    def start(self, essays: Sequence[ReadEssay], seed: int) -> tuple[nn.Module, Schedule]:
        epochs = self._config.segmenter.light_epochs
        return self.empty_network({}), Schedule(epochs, LIGHT_RATE, seed, shape="triangle", weight_decay=0.01)

    def empty_network(self, weights: dict[str, torch.Tensor]) -> nn.Module:
        return LightNetwork(self._shared.featurizer.vocabulary.embeddings())


def new_segmenter(config: EssayConfig, shared: Shared) -> Segmenter:
    return (PooledSegmenter if config.segmenter.kind == "pooled" else LightSegmenter)(config, shared)


def segment(segmenters: Sequence[Segmenter], texts: Sequence[str]) -> list[Segmentation]:
    """Segment prepared texts, none of them blank, by the mean of several folds' segmenters."""
    splits = list(map(split_clauses, texts))
    return _decode(segmenters, list(map(ReadEssay, splits, segmenters[0].read(splits, training=False))))


def _decode(segmenters: Sequence[Segmenter], essays: list[ReadEssay]) -> list[Segmentation]:
    if not essays:
        return []
    opinions = zip(*(segmenter.probabilities(essays) for segmenter in segmenters), strict=True)
    return [segmenters[0].decode(essay.split, np.array(each)) for essay, each in zip(essays, opinions, strict=True)]


def _lengths(essays: Sequence[ReadEssay]) -> np.ndarray:
    return np.array([len(essay.split.clauses) for essay in essays])
