"""The teacher's own scale: from her marks of a few essays to a mark for every essay that has a score."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from argscore.core.cells import as_id, as_number, refuse_first, refuse_repeats
from argscore.core.errors import InputError, quoted, some_of
from argscore.core.tables import Columns, Source, name_of, normalised, read_table
from argscore.documents.files import SUFFIXES

FEWEST_MARKS = 5
OUT_OF = r"(?<=\d)\s*(?:/|out of)\s*([1-9]\d*)\s*$"
# Extra credit can take a mark past its total, but not this far.
MOST_OF_TOTAL = 1.25
# Marks that fall this clearly as the scores rise are on a scale where low is good. Chance seldom gives it.
REVERSED = -0.7
# Where scales usually end.
ENDS = (0, 1, 4, 5, 6, 10, 15, 20, 25, 30, 40, 50, 100)
HEADINGS = ("mark", "grade", "points", "score")
# A column that is headed with a total is read under that total's name too.
TOTALS = {f"{end}": [f"{name}{of} {end}" for name in HEADINGS for of in ("", " out of")] for end in ENDS[2:]}
ALIASES = {"essay_id": ["id", "essay", "student", "pupil", "name"], "mark": [*HEADINGS[1:], *chain(*TOTALS.values())]}
COLUMNS = Columns(["essay_id", "mark"], list(TOTALS), ALIASES | TOTALS)
NO_MARK = ("", "-", "absent", "excused", "missing", "n/a")


class Marks(NamedTuple):
    """`error` is how far an estimate typically misses her mark, and `guess_error` how far her mean would."""

    by_id: dict[str, float]
    given: dict[str, float]
    error: float
    guess_error: float
    is_reversed: bool
    furthest: str

    @property
    def trust(self) -> str:
        errors = self.error, self.guess_error
        error, guess = (np.format_float_positional(each, 2, fractional=False, trim="-") for each in errors)
        misses = (
            f"Tried on the essays that you marked, each left out in turn, an estimate is off by about {error}. Giving "
            f"all your mean mark would be off by about {guess}. The estimate for {self.furthest} was furthest off."
        )
        doubt = " So do not use the estimates. Either that mark is mistyped, or the model does not mark as you do."
        order = " Your marks fall as the scores rise, so a low mark is taken to be good."
        return misses + doubt * (float(error) >= float(guess)) + order * self.is_reversed


def read_marks(source: Source, ids: Collection[str]) -> dict[str, float]:
    """Return the marks by essay id. A row with no mark is passed over, so a whole class list will do."""
    name, table = name_of(source), read_table(source, COLUMNS)
    table = table[~table["mark"].str.strip().str.lower().isin(NO_MARK)]
    marks, typed = _as_marks(name, table), as_id(name, table["essay_id"])
    spellings: dict[str, set[str]] = {}
    for id_ in ids:
        for spelling in (id_, id_.rpartition("/")[2]):
            spellings.setdefault(normalised(spelling), set()).add(id_)

    def essay(row: int) -> str:
        cell = typed[row]
        bare = cell.removesuffix(PurePath(cell).suffix) if cell.lower().endswith(SUFFIXES) else cell
        found = {cell} if cell in ids else spellings.get(normalised(bare), set())
        if len(found) == 1:
            return min(found)
        choices = some_of(map(quoted, sorted(found) or get_close_matches(cell, ids, cutoff=0)))
        problem = "could be several essays. Write one of" if found else "no essay has that id. The nearest are"
        raise InputError(f"{name}, row {row}: essay_id is {quoted(cell)}; {problem} {choices}.")

    essays = pd.Series(map(essay, table.index), table.index, name="essay_id", dtype=object)
    refuse_repeats(name, essays)
    _refuse_useless(marks.to_numpy(), f"{name} has")
    return dict(zip(essays, marks, strict=True))


def _as_marks(file: str, table: pd.DataFrame) -> pd.Series:
    """A mark may be typed as 80% or as 32/40. Unlike ones can be compared only through the heading's total."""
    cells = table["mark"]
    fractions = cells.str.replace(r"%\s*$", "/100", regex=True)
    bare = fractions.str.replace(OUT_OF, "", regex=True)
    marks = as_number(file, bare, "expected a number. Write letter grades as numbers, and no mark as an empty cell")
    heading = next((float(total) for total in TOTALS if total in table and table[total].equals(cells)), np.inf)
    totals = fractions.str.extract(OUT_OF)[0].astype(float).fillna(heading)
    refuse_first(file, cells, marks > MOST_OF_TOTAL * totals, "that is far more than its total")
    if np.isfinite(heading):
        return marks * heading / totals
    remedy = 'that is typed unlike other marks. Give all the same total, or head the column as in "mark out of 40"'
    refuse_first(file, cells, totals != totals.mode().min(), remedy)
    return marks


def on_her_scale(scores: Mapping[str, float], given: Mapping[str, float]) -> Marks:
    """An essay that she has marked keeps her mark."""
    known = [id_ for id_ in given if id_ in scores]
    own, marks = (np.array([values[id_] for id_ in known]) for values in (scores, given))
    _refuse_useless(marks, "Without the essays that got no score, there are")
    is_reversed = bool(own.std() > 0 and np.corrcoef(own, marks)[0, 1] < REVERSED)
    sign, others = -1 if is_reversed else 1, ~np.eye(len(known), dtype=bool)
    missed = [
        [_equated(sign * own[at], sign * own[rest], marks[rest]), marks[rest].mean()] - marks[at]
        for at, rest in enumerate(others)
    ]
    error, guess_error = np.sqrt(np.mean(np.square(missed), axis=0)).tolist()
    estimates = _equated(sign * np.array(list(scores.values())), sign * own, marks).tolist()
    by_id, furthest = dict(zip(scores, estimates, strict=True)) | dict(given), known[np.abs(missed)[:, 0].argmax()]
    return Marks(by_id, dict(given), error, guess_error, is_reversed, furthest)


def _equated(scores: np.ndarray, marked_scores: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Give the scores the mean and spread of the marks. A regression on so few would often tilt far too much or little.

    A few marks seldom span a class, so an estimate may go past them, up to the nearest usual end of a scale.
    """
    slope = marks.std() / marked_scores.std() if marked_scores.std() else 0
    low = max((end for end in ENDS if end <= marks.min()), default=marks.min())
    high = min((end for end in ENDS if end >= marks.max()), default=marks.max())
    return (marks.mean() + slope * (scores - marked_scores.mean())).clip(low, high)


def _refuse_useless(marks: np.ndarray, where: str) -> None:
    remedy = "Mark about ten essays, with a weak and a strong one among them."
    if len(marks) < FEWEST_MARKS:
        raise InputError(f"{where} too few marks: {len(marks)}, and at least {FEWEST_MARKS} are needed. {remedy}")
    if not np.ptp(marks):
        raise InputError(f"{where} only marks of {marks[0]:g}, which show no scale. {remedy}")
