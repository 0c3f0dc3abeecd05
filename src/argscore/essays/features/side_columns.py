"""What the whole-essay networks read about an element beside its text."""

import numpy as np

from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.surface import Columns

# A column whose name starts with this marks the elements of one type.
TYPE_COLUMN = "is_"
# In spreads from the mean.
LARGEST_INPUT = 5
# By column, the mean and the spread of the training rows.
Scales = dict[str, tuple[float, float]]


def side_columns(features: EssayFeatures) -> Columns:
    """Type, position, lengths, graph features and the user's own. Counts are put on a log scale."""
    batch = features.batch
    columns = {
        **{name: values for name, values in features.surface.items() if not name.startswith(("page_", "kind"))},
        **{TYPE_COLUMN + name: batch.is_type(name) for name in batch.schema.types},
        **features.graphs.local,
        "sp_ranking": features.graphs.sp_ranking,
    }
    scaled = {name: log_scale(np.nan_to_num(values.astype(float))) for name, values in columns.items()}
    return scaled | {f"extra_{number}": values for number, values in enumerate(features.extra_inputs.T)}


def log_scale(values: np.ndarray) -> np.ndarray:
    return np.log1p(values.clip(min=-0.99))


def fit_scales(columns: Columns, rows: np.ndarray) -> Scales:
    """A column that training never saw gets no scale, and so is never read."""
    known = {name: values[rows][~np.isnan(values[rows])].astype(float) for name, values in columns.items()}
    return {name: (values.mean(), values.std() or 1.0) for name, values in known.items() if len(values)}


def standardised(columns: Columns, scales: Scales) -> np.ndarray:
    """Return a network's inputs, with a row for each element. A missing value is read as the mean."""
    matrix = np.column_stack([(columns[name] - mean) / spread for name, (mean, spread) in scales.items()])
    return np.nan_to_num(matrix).clip(-LARGEST_INPUT, LARGEST_INPUT).astype(np.float32)
