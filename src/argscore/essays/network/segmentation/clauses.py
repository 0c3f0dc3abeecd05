"""An essay as clauses. An element is a run of clauses, so each clause gets one tag."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from argscore.core.sentences import END_MARK, cut_at
from argscore.essays.schema import Kind

# A tag is "no element", or that a clause begins or continues an element of some kind.
NONE, BEGINS, CONTINUES = 0, 1, 1 + len(Kind)
TAGS = CONTINUES + len(Kind)
POSITION_FEATURES = 9
# Anything shorter, such as "Lastly,", is hardly ever an element.
FEWEST_WORDS = 3

CLAUSE_END = re.compile(END_MARK + r"|[,;:](?=\s)|\n|\s(?=because\b)")


class Element(NamedTuple):
    start: int
    end: int
    kind: int


def cut_clauses(text: str) -> np.ndarray:
    """Return each clause's offsets, without the space around it.

    >>> cut_clauses("Yes, it is.  No").tolist()
    [[0, 4], [5, 11], [13, 15]]
    """
    return cut_at(CLAUSE_END, text)


def true_tags(clauses: np.ndarray, elements: list[Element]) -> np.ndarray:
    """Give each clause to the element that covers most of it, unless more of it is in none."""
    starts, ends, kinds = np.array(elements).T
    covered = (np.minimum(clauses[:, 1:], ends) - np.maximum(clauses[:, :1], starts)).clip(min=0)
    is_inside = covered.max(axis=1) >= clauses[:, 1] - clauses[:, 0] - covered.sum(axis=1)
    owner = np.where(is_inside, covered.argmax(axis=1), -1)
    begins = np.diff(owner, prepend=-2) != 0
    return np.where(is_inside, np.where(begins, BEGINS, CONTINUES) + kinds[owner], NONE)


class ClauseSplit(NamedTuple):
    """A prepared essay. Each array has a row for each clause."""

    text: str
    clauses: np.ndarray
    position_features: np.ndarray
    opens_paragraph: np.ndarray


def split_clauses(text: str) -> ClauseSplit:
    clauses = cut_clauses(text)
    opens = np.array([True, *("\n" in text[end:start] for (_, end), (start, _) in pairwise(clauses))])
    return ClauseSplit(text, clauses, position_features(clauses, opens), opens)


def position_features(clauses: np.ndarray, opens_paragraph: np.ndarray) -> np.ndarray:
    """Describe where each clause stands in its essay and its paragraph."""
    starts, ends = clauses.T
    essay_end, paragraph = ends[-1], np.cumsum(opens_paragraph) - 1
    paragraph_start = starts[opens_paragraph][paragraph]
    paragraph_end = ends[np.roll(opens_paragraph, -1)][paragraph]
    lengths = [
        ends - starts,
        starts - paragraph_start,
        paragraph_end - ends,
        essay_end - ends,
        np.full(len(clauses), essay_end),
    ]
    flags = [opens_paragraph, paragraph == 0, paragraph_end == essay_end]
    return np.column_stack([*np.log1p(np.array(lengths) / 100), starts / essay_end, *flags]).astype(np.float32)
