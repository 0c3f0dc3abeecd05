"""Essays beyond the training table. They have no ratings, but may have elements, an overall score and a prompt."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from argscore.core.copies import bare_words, find_copies
from argscore.core.errors import InputError
from argscore.core.files import Location, digest
from argscore.core.locations import open_input
from argscore.core.tables import Columns, has_column, normalised, read_table
from argscore.essays.config import AdaptationConfig
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.further_files import (
    ALIASES,
    ELEMENTS,
    ID,
    PROMPT,
    SCORE,
    TEXT,
    read_further,
    tables_of_essays,
)
from argscore.essays.data.table import Essays
from argscore.essays.schema import TYPES

# Two texts are one essay if each has this share of the other's runs of words. Names may be anonymised differently.
LEAST_SHARED = 0.5


@dataclass(frozen=True)
class FurtherEssays:
    """`others` are the rows that are no training essay. `training_scores` has each training essay's score, or NaN.

    A training essay's score nearly gives away its ratings, so it is a label, and only a fold may learn from it.
    """

    others: pd.DataFrame
    training_scores: np.ndarray

    def kept(self, settings: AdaptationConfig) -> pd.DataFrame:
        """Return the essays to learn from: all but those on some prompts, and so many that have labels.

        Those are drawn by their words, so the rows' order and ids do not change which they are.
        """
        left_out = list(map(normalised, settings.without_prompts))
        essays = self.others[~self.others[PROMPT].map(normalised).isin(left_out)]
        if not settings.set_aside:
            return essays
        drawn = self._lots[labelled(essays).index].sort_values(kind="stable")[: settings.set_aside]
        return essays.drop(drawn.index)

    @cached_property
    def _lots(self) -> pd.Series:
        return self.others[TEXT].map(lambda text: digest(bare_words(text)))

    def fingerprint(self) -> str:
        columns = [TEXT, SCORE, PROMPT] + [ELEMENTS] * bool(self.others[ELEMENTS].map(bool).any())
        return digest([self.others[columns].to_numpy().tolist(), self.training_scores.tolist()])


def labelled(essays: pd.DataFrame) -> pd.DataFrame:
    return essays[essays[SCORE].notna() | essays[ELEMENTS].map(bool)]


def as_essays(essays: pd.DataFrame) -> tuple[Essays, np.ndarray]:
    """Return further essays as the models read them, and their elements' spans. Their own ids may be missing."""
    texts = {f"further essay {number}": text for number, text in essays[TEXT].items()}
    rows: list[Any] = [
        (id_, *element) for id_, elements in zip(texts, essays[ELEMENTS], strict=True) for element in elements
    ]
    table = [(f"{id_}, {start}", id_, TYPES[kind], texts[id_][start:end].strip()) for id_, start, end, kind in rows]
    columns = ["discourse_id", "essay_id", "discourse_type", "discourse_text"]
    return Essays(pd.DataFrame(table, columns=columns), texts), np.array([row[1:3] for row in rows])


# Matching takes a while, and several stages of one training command ask for it.
@lru_cache(maxsize=1)
def further_essays(training: EssayBatch, path: str) -> FurtherEssays:
    table = read_further(open_input(path))
    is_copy, closest = find_copies(table[TEXT].tolist(), training.essay_texts, LEAST_SHARED)
    others = table[~is_copy & ~table[ID].isin(training.essay_ids)]
    return FurtherEssays(others, np.where(closest >= 0, table[SCORE].to_numpy()[closest], np.nan))


def values_in_further(training: EssayBatch, path: str, column: str) -> tuple[Location, pd.Series]:
    """Return the table, and each training essay's cell in one of its columns. A copy's counts before its id's."""
    tables = [table for table in tables_of_essays(open_input(path)) if has_column(table, TEXT)]
    if not tables:
        raise InputError(f"Neither the training table nor a table of essays in {path} has the column {column}.")
    file = max(tables, key=lambda table: has_column(table, column))
    table = read_table(file, Columns([TEXT, column], [ID], ALIASES)).drop_duplicates()
    closest = find_copies(table[TEXT].tolist(), training.essay_texts, LEAST_SHARED)[1]
    by_id = dict(zip(table[ID].str.strip(), table[column], strict=True)) if ID in table else {}
    cells = zip(training.essay_ids, closest, table[column].to_numpy()[closest], strict=True)
    return file, pd.Series({id_: cell if row >= 0 else by_id.get(id_, "") for id_, row, cell in cells})
