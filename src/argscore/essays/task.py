"""Rating the elements of essays, as the fold runner sees it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from argscore.core.console import log, silenced
from argscore.core.errors import InputError, counted
from argscore.core.files import Location, digest
from argscore.core.locations import SAMPLE
from argscore.core.tables import Source, has_column, normalised
from argscore.encoders.sentences import SentenceEncoder
from argscore.encoders.store import EncoderStore
from argscore.essays.baselines.importance import IMPORTANCE
from argscore.essays.config import EssayConfig
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.further import FurtherEssays, further_essays, labelled, values_in_further
from argscore.essays.data.further_files import ELEMENTS, PROMPT, SCORE, TEXT
from argscore.essays.data.seen import refuse_seen
from argscore.essays.data.selection import is_selection
from argscore.essays.data.table import Essays, EssayTable, find_table
from argscore.essays.data.twins import merged_essay_ids
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.featurizer import Featurizer
from argscore.essays.features.shared import SENTENCE_ENCODER, Shared
from argscore.essays.models import MODELS
from argscore.essays.network.overall.score import FEWEST_SCORES, SCORE_HEAD, HeldOutError
from argscore.essays.network.segmentation.scoring import f1_scores
from argscore.essays.schema import KAGGLE, LABEL_COLUMN
from argscore.evaluation.scoring import read_labels
from argscore.evaluation.splits import TrainingSet, TrainSplit
from argscore.runs.model import Model
from argscore.runs.names import SELECTED
from argscore.runs.task import Chunk, ComponentFactory, Importance, RowDetails, Task
from argscore.runs.user_code import UserCode

if TYPE_CHECKING:
    import networkx as nx

    from argscore.essays.network.segmentation.segmenter import Segmenter

CHUNK_ROWS = 9000
SEGMENTER, SCORER = "segmenter", "scorer"
MIN_SHARE_WITH_FILES = 0.6
# Up to here the light segmenter takes about a minute in all.
QUICK_SEGMENTER_ESSAYS = 1000


class EssayTask(Task[EssayConfig, EssayBatch, EssayFeatures]):
    id_column = "discourse_id"
    group_column = "essay_id"
    label_column = LABEL_COLUMN
    id_aliases: ClassVar = {"essay_id": ["essay_id_comp"]}
    slug = "feedback-prize-effectiveness"
    sample = SAMPLE
    config_class = EssayConfig
    models = MODELS
    changed_models: ClassVar = {1: ("transformer",)}

    def __init__(self, config: EssayConfig) -> None:
        super().__init__(config)
        self.labels = config.corpus.labels

    @classmethod
    def reading_settings(cls, configs: list[EssayConfig]) -> dict[str, Any]:
        relations = {config.graph.relations for config in configs} - {None}
        if len(relations) > 1 or len({config.corpus for config in configs}) > 1:
            raise InputError(
                "These runs read different types, labels or tables of relations, so they cannot be blended."
            )
        return {
            "corpus": configs[0].corpus.model_dump(mode="json"),
            "extra_columns": list(dict.fromkeys(column for config in configs for column in config.extra_columns)),
            "graph": {"relations": next(iter(relations), None)},
        }

    def read_training(self, location: Source) -> TrainingSet[EssayBatch]:
        essays = EssayTable.for_config(find_table(location, "train"), self.config, labelled=True).read()
        _refuse_label_as_feature(essays, self.config.extra_columns)
        if most := self.config.max_elements:
            ids = essays.elements["essay_id"]
            is_kept = ids.map(ids.value_counts()) <= most
            if not is_kept.any():
                raise InputError(f"max_elements is {most}, and every essay has more. Raise it.")
            log.info("max_elements leaves out %d essays.", ids[~is_kept].nunique())
            essays = replace(essays, elements=essays.elements[is_kept])
        return training_set(essays)

    def group_values(self, location: Source, content: EssayBatch, column: str) -> tuple[Source, pd.Series]:
        table = find_table(location, "train")
        if self.config.further_essays and not has_column(table, column):
            return values_in_further(content, self.config.further_essays, column)
        with silenced():
            rows = EssayTable(table, labelled=True, schema=self.config.corpus, extra_columns=[column]).index
        return table, rows[column].set_axis(rows["essay_id"])

    def read_chunks(self, source: Source, at_least: int = 1) -> Iterator[Chunk[EssayBatch]]:
        table = EssayTable.for_config(find_table(source, "test"), self.config, labelled=False)
        for essays in table.chunks(min(CHUNK_ROWS, -(-len(table.index) // at_least))):
            yield Chunk(essays.elements[self.id_column], EssayBatch(essays))

    def read_solution(self, location: Location) -> pd.Series:
        table = find_table(location, "train")
        if has_column(table, "essay_id_comp"):
            table = EssayTable(table, labelled=True).index
        is_aliased = not has_column(table, LABEL_COLUMN) and has_column(table, "label")
        return read_labels(table, self.id_column, "label" if is_aliased else LABEL_COLUMN, self.labels)

    def header(self, data: TrainingSet[EssayBatch]) -> dict[str, Any]:
        return {SELECTED: self.config.corpus == KAGGLE and is_selection(data.labels, data.groups)}

    def adapt(self, content: EssayBatch) -> Path | None:
        config = self.config
        for source in config.sources():
            refuse_seen(content, Path(source).expanduser())
        if config.pseudo_labels.students:
            from argscore.essays.network.pseudo_labels import unrated_essays

            unrated_essays(config, content)  # refuses too few before any work
        if config.reads_pooled_states and config.adaptation.adapters:
            from argscore.essays.network.adaptation import start_from

            return start_from(config, Path(config.adaptation.adapters).expanduser())
        further = self._further_to_learn(content)
        to_mask = [*content.essay_texts, *further[TEXT]] if config.adaptation.masked_epochs else []
        if config.reads_pooled_states and (to_mask or len(labelled(further))):
            from argscore.essays.network.adaptation import adapt

            return adapt(config, labelled(further), to_mask)
        if config.further_essays and not (config.fold_by or config.pseudo_labels.students):
            log.warning(
                "Nothing learns from further_essays in this run. Adaptation needs a pooled model or segmenter, and "
                "elements or a column named %s. Plain texts need adaptation.masked_epochs.",
                SCORE,
            )
        return None

    def _further_to_learn(self, content: EssayBatch) -> pd.DataFrame:
        if not self.config.further_essays:
            return pd.DataFrame(columns=[TEXT, SCORE, PROMPT, ELEMENTS])
        further, known = self._further(content), np.isfinite(self._training_scores(content)).sum()
        essays = further.kept(self.config.adaptation)
        log.info(
            "%s has %s besides the training ones. To learn from: %d with a score, %d with elements. "
            "Training essays with a score: %d.",
            *(self.config.further_essays, counted(len(further.others), "essay"), essays[SCORE].count()),
            *(essays[ELEMENTS].map(bool).sum(), known),
        )
        if self._has_score_head(content) and known < FEWEST_SCORES:
            log.warning(
                "This run will give no overall score, which only grade uses. To measure its error, further_essays "
                "must also hold at least %d of the training essays with their scores.",
                FEWEST_SCORES,
            )
        return essays

    def lessons(
        self, name: str, features: EssayFeatures, train: TrainSplit, trained: Callable[[str], Model]
    ) -> tuple[EssayFeatures, TrainSplit]:
        if name not in self.config.pseudo_labels.students:
            return features, train
        from argscore.essays.network.pseudo_labels import with_pseudo_labels

        teachers = self.config.models[: self.config.models.index(name)]
        return with_pseudo_labels(self.config, features, train, list(map(trained, teachers)))

    def components(self, content: EssayBatch) -> dict[str, ComponentFactory]:
        factories: dict[str, ComponentFactory] = {}
        if self._has_segmenter(content):
            from argscore.essays.network.segmentation.segmenter import new_segmenter

            factories[SEGMENTER] = lambda features: new_segmenter(self.config, features.shared)
        if (
            self._has_score_head(content)
            and np.isfinite(scores := self._training_scores(content)).sum() >= FEWEST_SCORES
        ):
            from argscore.essays.network.overall.scorer import EssayReader, Scorer

            factories[SCORER] = lambda features: Scorer(EssayReader(self.config, features.shared), scores)
        return factories

    def segmenters(self, shared: Shared, folders: list[Path]) -> list["Segmenter"]:
        from argscore.essays.network.segmentation.segmenter import new_segmenter

        segmenters = [new_segmenter(self.config, shared) for _ in folders]
        for segmenter, folder in zip(segmenters, folders, strict=True):
            segmenter.load(folder)
        return segmenters

    def _has_segmenter(self, content: EssayBatch) -> bool:
        settings = self.config.segmenter
        # Without a file there is no text between the elements, and so nothing to learn about their edges.
        if settings.kind == "none" or content.has_file.mean() < MIN_SHARE_WITH_FILES or content.schema != KAGGLE:
            return False
        return settings.when == "always" or len(content.essay_ids) <= QUICK_SEGMENTER_ESSAYS

    def _has_score_head(self, content: EssayBatch) -> bool:
        settings = self.config.adaptation
        if not (self.config.further_essays and self.config.reads_pooled_states):
            return False
        if settings.adapters:
            return (Path(settings.adapters).expanduser() / SCORE_HEAD).exists()
        return bool(self._further(content).kept(settings)[SCORE].count())

    def _further(self, content: EssayBatch) -> FurtherEssays:
        return further_essays(content, str(self.config.further_essays))

    def _training_scores(self, content: EssayBatch) -> np.ndarray:
        return np.where(content.has_file, self._further(content).training_scores, np.nan)

    def component_metrics(self, scores: Callable[[str], list[Any]]) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        if counts := [fold["matches"] for fold in scores(SEGMENTER)]:
            metrics[SEGMENTER] = {**f1_scores(np.sum(counts, axis=0)), "folds": len(counts)}
        if errors := scores(SCORER):
            metrics[SCORER] = HeldOutError.of_folds(errors)._asdict()
        return metrics

    def other_inputs(self, content: EssayBatch) -> str | None:
        """Extra columns and relations count here and not as data, so that runs with and without them compare."""
        essays, of_models = content.source, super().other_inputs(content)
        if self.config.loss:
            from argscore.essays.user_loss import rating_loss

            rating_loss(self.config)  # refuses one that cannot work
            of_models = digest([of_models, UserCode(self.config.loss).fingerprint()])
        if self.config.further_essays:
            of_models = digest([of_models, self._further(content).fingerprint()])
        if not self.config.extra_columns and essays.relations is None:
            return of_models
        extra = [essays.elements[column].tolist() for column in self.config.extra_columns]
        return digest([of_models, extra, None if essays.relations is None else essays.relations.to_numpy().tolist()])

    def other_input_names(self) -> list[str]:
        config = self.config
        settings = {
            "values in the extra columns": config.extra_columns,
            "relations": config.graph.relations,
            "further essays": config.further_essays,
        }
        return [*super().other_input_names(), *(name for name, is_set in settings.items() if is_set)]

    def fit_shared(self, content: EssayBatch, folder: Path) -> None:
        for settings in self.config.pooled.each() if self.config.reads_pooled_states else ():
            EncoderStore(folder).prepare(settings)
        if name := self.config.graph.encoder:
            SentenceEncoder(name).save(folder / SENTENCE_ENCODER)
        Featurizer.fit(content, self.config).save(folder)

    def load_shared(self, folder: Path) -> Shared:
        return Shared.load(folder)

    def features(self, content: EssayBatch, shared: Shared) -> EssayFeatures:
        return EssayFeatures(content, shared, self.config.graph)

    def row_ids(self, content: EssayBatch) -> list[str] | None:
        elements = content.source.elements
        return elements[self.id_column].tolist() if self.id_column in elements else None

    def graphs(self, features: EssayFeatures) -> dict[str, "nx.DiGraph"]:
        return features.graphs.as_networkx()

    def traits(self, content: EssayBatch) -> pd.DataFrame:
        return _traits(content.source.elements)

    def read_details(self, location: Source) -> RowDetails:
        table = find_table(location, "train")
        elements = EssayTable(table, labelled=True, schema=self.config.corpus).read().elements
        rows = _traits(elements).assign(label=elements[LABEL_COLUMN], text=elements["discourse_text"])
        return RowDetails(rows.set_axis(elements[self.id_column]), table)

    def importance(self, name: str, parts: list[Path], shared: Path) -> Importance | None:
        return IMPORTANCE[name](self.config, parts, shared) if name in IMPORTANCE else None

    def context(self, features: EssayFeatures) -> pd.DataFrame:
        batch, surface = features.batch, features.surface
        return pd.DataFrame(
            {
                "group": batch.essay,
                **{name: surface[name] for name in ("position", "kind", "elements", "words", "essay_words")},
                "sp_ranking": features.graphs.sp_ranking,
                **features.graphs.local,
            }
        )


def _refuse_label_as_feature(essays: Essays, extra_columns: tuple[str, ...]) -> None:
    """The config refuses the label's own name. Only the table shows whether `label` is the label or another column."""
    labels = essays.elements[LABEL_COLUMN].map(normalised)
    for column in extra_columns:
        if normalised(column) == "label" and essays.elements[column].map(normalised).equals(labels):
            raise InputError(
                f"{essays.origin}: {column} is the label, so it cannot be a feature. Take it out of extra_columns."
            )


def _traits(elements: pd.DataFrame) -> pd.DataFrame:
    lengths = [len(text.split()) for text in elements["discourse_text"]]
    return pd.DataFrame({"type": elements["discourse_type"], "length": lengths})


def training_set(essays: Essays) -> TrainingSet[EssayBatch]:
    batch, elements = EssayBatch(essays), essays.elements
    ids, groups = elements["discourse_id"].to_numpy(), elements["essay_id"].to_numpy()
    labels = pd.Index(essays.schema.labels).get_indexer(elements[LABEL_COLUMN])
    columns = [column.tolist() for column in (ids, groups, labels, batch.kind)]
    fingerprint = digest([*columns, batch.element_texts, batch.essay_texts])
    return TrainingSet(batch, ids, groups, labels, np.zeros(len(ids)), fingerprint, merged_essay_ids(batch))
