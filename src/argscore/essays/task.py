"""Rating the elements of essays, as the fold runner sees it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from argscore.core.console import log
from argscore.core.errors import InputError
from argscore.core.files import Location, digest, read_json
from argscore.core.locations import SAMPLE
from argscore.core.tables import Source, has_column
from argscore.essays.config import EssayConfig
from argscore.essays.features import EssayFeatures
from argscore.essays.layout import Layout
from argscore.essays.lexicon import Lexicon
from argscore.essays.reading import LABEL, Essays, EssayTable, find_table
from argscore.essays.schema import LABELS
from argscore.essays.segmentation.scoring import COUNTS, f1_scores
from argscore.learning.scoring import read_labels
from argscore.learning.task import Chunk, Companion, Lesson, Task, TrainingSet

CHUNK_ROWS = 9000
SEGMENTER = "segmenter"
MIN_SHARE_WITH_FILES = 0.6


class EssayTask(Task[EssayConfig, Layout, EssayFeatures]):
    labels = LABELS
    id_column = "discourse_id"
    group_column = "essay_id"
    label_column = LABEL
    slug = "feedback-prize-effectiveness"
    sample = SAMPLE
    config_class = EssayConfig
    model_classes: ClassVar = {
        "adaboost": "argscore.essays.models.adaboost:AdaBoost",
        "bilstm": "argscore.essays.models.bilstm:BiLstm",
        "lightgbm": "argscore.essays.models.lightgbm:LightGbm",
        "transformer": "argscore.essays.models.transformer:Transformer",
    }

    def read_training(self, location: Location) -> TrainingSet[Layout]:
        essays = EssayTable(find_table(location, "train"), labelled=True).read()
        if most := self.config.max_elements:
            ids = essays.elements["essay_id"]
            is_kept = ids.map(ids.value_counts()) <= most
            if not is_kept.any():
                raise InputError(f"max_elements is {most}, and every essay has more. Raise it.")
            log.info("max_elements leaves out %d essays.", ids[~is_kept].nunique())
            essays = Essays(essays.elements[is_kept], essays.full_texts)
        return training_set(essays)

    def read_chunks(self, source: Source, at_least: int = 1) -> Iterator[Chunk[Layout]]:
        source = source if isinstance(source, pd.DataFrame) else find_table(source, "test")
        table = EssayTable(source, labelled=False)
        for essays in table.chunks(min(CHUNK_ROWS, -(-len(table.index) // at_least))):
            yield Chunk(essays.elements[self.id_column], Layout(essays))

    def read_solution(self, location: Location) -> pd.Series:
        table = find_table(location, "train")
        if has_column(table, "essay_id_comp"):
            index = EssayTable(table, labelled=True).index
            return read_labels(index, self.id_column, LABEL, LABELS)
        return read_labels(table, self.id_column, LABEL, LABELS)

    def companions(self, content: Layout) -> dict[str, Callable[[EssayFeatures, Lesson], Companion]]:
        # Without a file there is no text between the elements, and so nothing to learn about their edges.
        if self.config.segmenter.kind == "none" or content.has_file.mean() < MIN_SHARE_WITH_FILES:
            return {}
        from argscore.essays.segmentation.segmenter import Segmenter

        return {SEGMENTER: partial(Segmenter.fit, self.config.segmenter)}

    def companion_metrics(self, parts: Callable[[str], list[Path]]) -> dict[str, Any]:
        counts = [read_json(folder / COUNTS) for folder in parts(SEGMENTER)]
        return {SEGMENTER: {**f1_scores(np.sum(counts, axis=0)), "folds": len(counts)}} if counts else {}

    def other_inputs(self) -> str | None:
        settings = self.config.transformer
        if "transformer" not in self.config.models or not settings.teacher:
            return None
        from argscore.essays.transformer.teacher import Teacher

        return Teacher(settings).fingerprint()

    def fit_shared(self, content: Layout, folder: Path) -> None:
        for settings in self.config.encoders():
            from argscore.essays.transformer.encoder import architecture
            from argscore.essays.transformer.frozen import store_frozen

            # A mistyped encoder is refused now, before the run holds anything.
            architecture(settings)
            if not settings.fine_tune:
                store_frozen(settings, folder)
        Lexicon.fit(content, self.config).save(folder)

    def load_shared(self, folder: Path) -> Lexicon:
        return Lexicon.load(folder)

    def features(self, content: Layout, shared: Lexicon) -> EssayFeatures:
        return EssayFeatures(content, shared, self.config.graph)

    def context(self, features: EssayFeatures) -> pd.DataFrame:
        layout, surface = features.layout, features.surface
        return pd.DataFrame(
            {
                "group": layout.essay,
                **{name: surface[name] for name in ("position", "kind", "elements", "words", "essay_words")},
                "sp_ranking": features.graphs.sp_ranking,
                **features.graphs.local,
            }
        )


def training_set(essays: Essays) -> TrainingSet[Layout]:
    layout, elements = Layout(essays), essays.elements
    ids, groups = elements["discourse_id"].to_numpy(), elements["essay_id"].to_numpy()
    labels = pd.Index(LABELS).get_indexer(elements[LABEL])
    columns = [column.tolist() for column in (ids, groups, labels, layout.kind)]
    fingerprint = digest([*columns, layout.element_texts, layout.essay_texts])
    return TrainingSet(layout, ids, groups, labels, np.zeros(len(ids)), fingerprint)
