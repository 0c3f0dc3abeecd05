"""A class's output: a page for each essay, an index, and the spreadsheets."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from argscore.classroom.assessment.marks import Marks
from argscore.classroom.assessment.result import ELEMENT_COLUMNS, REMARK_COLUMNS, Assessment
from argscore.classroom.assessment.revision import revision_of
from argscore.classroom.pages.essay_page import SYMBOLS, EarlierDraft, essay_page
from argscore.classroom.pages.priorities import needing_help, to_teach
from argscore.core.files import write_text
from argscore.essays.network.overall.score import FEWEST_SCORED_WORDS
from argscore.essays.schema import LABELS
from argscore.reports.pages import render
from argscore.reports.spreadsheets import write_csv, write_workbook

CLASS_FILES = "elements.csv", "essays.csv", "remarks.csv", "results.xlsx", "index.html"
ELEMENTS, ESSAYS, REMARKS, WORKBOOK, INDEX = CLASS_FILES
ESSAY_COLUMNS = ["essay_id", "words", "score", "missing", "notices", "score_low", "score_high"]


def write_class(
    folder: Path,
    assessments: Sequence[Assessment],
    pages: Mapping[str, str],
    earlier_drafts: Mapping[str, str],
    problems: list[str],
    notices: list[str],
    marks: Marks | None = None,
) -> None:
    """`pages` and `earlier_drafts` go by essay id. `problems` name what gave no essay; `notices` go on every page."""
    essays, revised = {each.essay.id: each.essay for each in assessments}, set(earlier_drafts.values())
    for each in assessments:
        id_ = earlier_drafts.get(each.essay.id)
        earlier = None if id_ is None else EarlierDraft(id_, pages[id_], revision_of(essays[id_], each.essay))
        write_text(folder / pages[each.essay.id], essay_page(each, notices, earlier, INDEX))
    tables = {
        ESSAYS: pd.DataFrame(map(_essay_row, assessments), columns=ESSAY_COLUMNS, dtype=object),
        ELEMENTS: _table((each.element_rows() for each in assessments), ELEMENT_COLUMNS),
        REMARKS: _table((each.remark_rows() for each in assessments), REMARK_COLUMNS),
    }
    if marks:
        sources = dict.fromkeys(marks.by_id, "estimate") | dict.fromkeys(marks.given, "teacher")
        for column, by_id in (("mark", marks.by_id), ("mark_source", sources)):
            tables[ESSAYS][column] = [by_id.get(each.essay.id) for each in assessments]
    for name, table in tables.items():
        write_csv(folder / name, table)
    write_workbook(folder / WORKBOOK, {Path(name).stem.title(): table for name, table in tables.items()})
    summed_up = [each for each in assessments if not each.essay.notices.is_withheld and each.essay.id not in revised]
    index = render(
        "class.html",
        __package__,
        title="Class overview",
        essays=[_index_row(each, pages[each.essay.id], each.essay.id in revised) for each in assessments],
        pages=pages,
        needing_help=needing_help(summed_up),
        topics=to_teach(summed_up),
        summed_up=len(summed_up),
        left_out=len(essays) - len(summed_up),
        problems=problems,
        marks=marks,
        notices=notices,
        symbols=SYMBOLS,
        fewest_scored_words=FEWEST_SCORED_WORDS,
    )
    write_text(folder / INDEX, index)


def _essay_row(each: Assessment) -> list[object]:
    essay, notices = each.essay, " ".join(each.notices)
    return [essay.id, essay.words, each.score, ";".join(essay.missing), notices, each.score_low, each.score_high]


def _table(rows_by_essay: Iterable[list[list[object]]], columns: list[str]) -> pd.DataFrame:
    """As objects, whole numbers stay whole beside an empty cell."""
    return pd.DataFrame(chain.from_iterable(rows_by_essay), columns=columns, dtype=object)


def _index_row(assessment: Assessment, page: str, is_revised: bool) -> dict[str, Any]:
    essay = assessment.essay
    is_rated = bool(essay.elements) and not essay.notices.is_withheld
    counts = np.bincount(essay.probabilities.argmax(axis=1), minlength=len(LABELS)).tolist()
    return {
        "id": essay.id,
        "page": page,
        "is_revised": is_revised,
        "words": essay.words,
        "score": essay.score,
        "strength": round(essay.strengths.mean()) if is_rated else "",
        "counts": counts if is_rated else [""] * len(LABELS),
        "missing": list(dict.fromkeys(remark.title for remark in assessment.feedback.missing)),
        "notices": essay.notices,
    }
