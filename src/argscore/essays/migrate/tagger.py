"""Format 1's segmenters `light` and `encoder`, which give each clause a tag and take the best legal sequence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from argscore.essays.migrate.span_classifier import SpanClassifier
from argscore.essays.network.segmentation.clauses import (
    BEGINS,
    CONTINUES,
    FEWEST_WORDS,
    NONE,
    POSITION_FEATURES,
    TAGS,
    ClauseSplit,
    Element,
)
from argscore.essays.network.segmentation.confidence import Segmentation
from argscore.essays.network.segmentation.segmenter import LightSegmenter, ReadEssay
from argscore.essays.schema import Kind
from argscore.evaluation.metrics import log_probabilities

# Added to a clause's log probabilities. Rare types get the benefit of doubt; Evidence would swallow what is unclear.
TYPE_BONUS = {Kind.COUNTERCLAIM: 1.0, Kind.REBUTTAL: 1.3, Kind.EVIDENCE: -0.4}
# What it costs an element to run on into the next paragraph.
PARAGRAPH_CROSSING_COST = 1.0


class Tagger(LightSegmenter):
    def load(self, folder: Path) -> None:
        self._classifier = SpanClassifier(folder, self._shared, POSITION_FEATURES)

    def read(self, splits: Sequence[ClauseSplit], *, training: bool) -> list[Any]:
        if self._classifier.is_static:
            return super().read(splits, training=training)
        return [self._classifier.tokenize(split.text, split.clauses) for split in splits]

    def probabilities(self, essays: Sequence[ReadEssay]) -> list[np.ndarray]:
        return self._classifier.predict(
            [each.words for each in essays], [each.split.position_features for each in essays]
        )

    def decode(self, split: ClauseSplit, opinions: np.ndarray) -> Segmentation:
        scores = log_probabilities(opinions.mean(axis=0))
        for kind, bonus in TYPE_BONUS.items():
            scores[:, [BEGINS + kind, CONTINUES + kind]] += bonus
        scores[split.opens_paragraph, CONTINUES:] -= PARAGRAPH_CROSSING_COST
        by_kind = opinions[..., BEGINS:CONTINUES] + opinions[..., CONTINUES:]
        elements = elements_of(split.clauses, best_tags(scores))
        kept = [each for each in elements if len(split.text[each.start : each.end].split()) >= FEWEST_WORDS]
        return Segmentation(split.text, split.clauses, by_kind, kept, 1 - by_kind.max(axis=1).mean(axis=0))


def best_tags(scores: np.ndarray) -> np.ndarray:
    """Return the tags with the highest total score among those where only an element's own kind continues it."""
    allowed = np.zeros((TAGS, TAGS))
    allowed[:, CONTINUES:] = -np.inf
    for kind in Kind:
        allowed[[BEGINS + kind, CONTINUES + kind], CONTINUES + kind] = 0
    totals, sources = allowed[NONE] + scores[0], []
    for row in scores[1:]:
        options = totals[:, None] + allowed
        sources.append(options.argmax(axis=0))
        totals = options.max(axis=0) + row
    tags = [totals.argmax()]
    for source in reversed(sources):
        tags.append(source[tags[-1]])
    return np.array(tags[::-1])


def elements_of(clauses: np.ndarray, tags: np.ndarray) -> list[Element]:
    elements: list[Element] = []
    for (start, end), tag in zip(clauses.tolist(), tags.tolist(), strict=True):
        if tag >= CONTINUES:
            elements[-1] = elements[-1]._replace(end=end)
        elif tag != NONE:
            elements.append(Element(start, end, tag - BEGINS))
    return elements
