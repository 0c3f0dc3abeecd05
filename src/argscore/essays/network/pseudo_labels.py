"""Pseudo-labels for the further essays, from one fold's own models, which have seen no held-out label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from argscore.core.errors import InputError
from argscore.essays.config import EssayConfig
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.further import as_essays, further_essays
from argscore.essays.data.further_files import ELEMENTS
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.state_scores import pooled_states
from argscore.evaluation.metrics import log_probabilities, softmax
from argscore.evaluation.splits import TrainSplit
from argscore.runs.model import Model
from argscore.training.processes import broadcast


def unrated_essays(config: EssayConfig, training: EssayBatch) -> pd.DataFrame:
    essays = further_essays(training, str(config.further_essays)).kept(config.adaptation)
    essays = essays[essays[ELEMENTS].map(bool)]
    if essays.empty:
        raise InputError(f"{config.further_essays} has no further essay with its elements, which pseudo-labels need.")
    return essays.sample(min(len(essays), config.pseudo_labels.essays or len(essays)), random_state=config.seed)


def with_pseudo_labels(
    config: EssayConfig, features: EssayFeatures, train: TrainSplit, teachers: Sequence[Model]
) -> tuple[EssayFeatures, TrainSplit]:
    """Append the further essays. A blend's weights have seen every fold, so the teachers count equally."""
    joined = features.cached("with further essays", lambda: _joined(config, features))
    batch, rows = joined.batch, np.arange(len(features), len(joined))
    opinions = [log_probabilities(teacher.predict_proba(joined, rows)) for teacher in teachers]
    soft = broadcast(softmax(np.mean(opinions, axis=0)))
    drawn = np.random.default_rng(train.seed).multinomial(1, soft).argmax(axis=1)
    return joined, replace(
        train,
        rows=np.append(train.rows, rows),
        labels=np.append(train.labels, drawn),
        groups=np.append(train.groups, np.array(batch.essay_ids, object)[batch.essay[rows]]),
        targets=np.append(train.targets, np.zeros(len(rows))),
        pseudo_labels=soft,
    )


def _joined(config: EssayConfig, features: EssayFeatures) -> EssayFeatures:
    own, (further, spans) = features.batch, as_essays(unrated_essays(config, features.batch))
    elements = pd.concat([own.source.elements[further.elements.columns], further.elements], ignore_index=True)
    essays = replace(own.source, elements=elements, full_texts=own.source.full_texts | further.full_texts)
    joined = EssayFeatures(EssayBatch(essays, np.concatenate([own.spans, spans])), features.shared, config.graph)
    # Read as in training, so that the states are kept on disk and the processes share the work.
    if encoders := config.rating_encoders():
        pooled_states(joined, encoders, training=True)
    return joined
