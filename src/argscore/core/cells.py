"""Checking a column of text cells and giving it its type. The first bad cell is named."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from argscore.core.errors import InputError, quoted
from argscore.core.tables import normalised


def refuse_first(file: str, column: pd.Series, is_bad: pd.Series, remedy: str) -> None:
    """Raise for the first cell that `is_bad` marks, if there is one."""
    if is_bad.any():
        row = is_bad.idxmax()
        found = quoted(column[row]) if str(column[row]).strip() else "empty"
        raise InputError(f"{file}, row {row}: {column.name} is {found}; {remedy}.")


def as_choice(
    file: str, column: pd.Series, choices: Iterable[str], synonyms: Mapping[str, str] | None = None
) -> pd.Series:
    """Return the cells spelled as in `choices`, whatever their letter case and spacing."""
    spellings = {choice: choice for choice in choices}
    known = {normalised(typed): choice for typed, choice in {**spellings, **(synonyms or {})}.items()}
    chosen = column.map({cell: known.get(normalised(cell)) for cell in column.unique()})
    refuse_first(file, column, chosen.isna(), f"expected one of {', '.join(spellings)}")
    return chosen


def as_number(file: str, column: pd.Series, remedy: str = "expected a number") -> pd.Series:
    """Return the cells as floats. Scores and probabilities are small, so a comma is a decimal mark."""
    numbers = pd.to_numeric(
        column.str.strip().str.replace(",", ".").str.replace("\u2212", "-"), errors="coerce"
    ).astype(float)
    refuse_first(file, column, ~np.isfinite(numbers), remedy)
    return numbers


def as_id(file: str, column: pd.Series) -> pd.Series:
    ids = column.str.strip()
    refuse_first(file, column, ids == "", "every row needs one")
    return ids


def refuse_repeats(file: str, ids: pd.Series) -> None:
    is_repeat = ids.duplicated()
    if is_repeat.any():
        first = (ids == ids[is_repeat.idxmax()]).idxmax()
        refuse_first(file, ids, is_repeat, f"so is that of row {first}. Give each row its own")
