"""A class's output: a page for each essay, an index, and the spreadsheets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from argscore.essays.feedback.advice import ADVICE
from argscore.essays.feedback.essay import ELEMENT_COLUMNS, RatedEssay
from argscore.essays.feedback.remarks import feedback_on
from argscore.essays.feedback.revision import revision_of
from argscore.essays.overall.score import FEWEST_SCORED_WORDS
from argscore.essays.schema import LABELS, TYPES, Kind
from argscore.reports.essay_page import SYMBOLS, EarlierDraft, write_essay_page
from argscore.reports.pages import write_page
from argscore.reports.spreadsheets import write_csv, write_workbook

ELEMENTS, ESSAYS, WORKBOOK, INDEX = CLASS_FILES = "elements.csv", "essays.csv", "results.xlsx", "index.html"
ESSAY_COLUMNS = ["essay_id", "words", "score", "missing", "notices", "score_low", "score_high"]
# An element's strength is its expected rating, on a scale from 0 to 100.
STRENGTHS = np.linspace(0, 100, len(LABELS))


def write_class(
    folder: Path,
    essays: Sequence[RatedEssay],
    pages: Mapping[str, str],
    earlier_drafts: Mapping[str, str],
    problems: list[str],
    notices: list[str],
) -> None:
    """`pages` and `earlier_drafts` go by essay id. `problems` name what gave no essay; `notices` go on every page."""
    by_id, revised = {essay.id: essay for essay in essays}, set(earlier_drafts.values())
    for essay in essays:
        id_ = earlier_drafts.get(essay.id)
        earlier = None if id_ is None else EarlierDraft(id_, pages[id_], revision_of(by_id[id_], essay))
        write_essay_page(folder / pages[essay.id], essay, notices, earlier)
    tables = {"Essays": _essays_table(essays), "Elements": _elements_table(essays)}
    write_csv(folder / ESSAYS, tables["Essays"])
    write_csv(folder / ELEMENTS, tables["Elements"])
    write_workbook(folder / WORKBOOK, tables)
    summed_up = [essay for essay in essays if not essay.notices.is_withheld and essay.id not in revised]
    write_page(
        folder / INDEX,
        "class.html",
        title="Class overview",
        essays=[_index_row(essay) | {"page": pages[essay.id], "is_revised": essay.id in revised} for essay in essays],
        kinds=_kinds(_elements_table(summed_up)),
        left_out=len(essays) - len(summed_up),
        problems=problems,
        notices=notices,
        symbols=SYMBOLS,
        fewest_scored_words=FEWEST_SCORED_WORDS,
    )


def _essays_table(essays: Sequence[RatedEssay]) -> pd.DataFrame:
    rows = []
    for essay in essays:
        score, low, high = essay.score or ("", "", "")
        rows.append(
            [essay.id, essay.words, score, ";".join(essay.missing), " ".join(essay.notices.messages), low, high]
        )
    return pd.DataFrame(rows, columns=ESSAY_COLUMNS)


def _elements_table(essays: Sequence[RatedEssay]) -> pd.DataFrame:
    return pd.DataFrame([row for essay in essays for row in essay.table_rows()], columns=ELEMENT_COLUMNS)


def _index_row(essay: RatedEssay) -> dict[str, Any]:
    is_rated = bool(essay.elements) and not essay.notices.is_withheld
    counts = np.bincount(essay.probabilities.argmax(axis=1), minlength=len(LABELS)).tolist()
    return {
        "id": essay.id,
        "words": essay.words,
        "score": essay.score,
        "strength": round((essay.probabilities @ STRENGTHS).mean()) if is_rated else "",
        "counts": counts if is_rated else [""] * len(LABELS),
        "missing": list(dict.fromkeys(remark.title for remark in feedback_on(essay).missing)),
        "notices": essay.notices,
    }


def _kinds(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Sum up each type of element, the weakest first."""
    kinds = []
    for name, rows in table.groupby("discourse_type"):
        shares = rows[list(LABELS)].mean().to_numpy()
        advice = ADVICE[Kind(TYPES.index(name))][shares.argmax()]
        kinds.append({"type": name, "count": len(rows), "strength": round(shares @ STRENGTHS), "advice": advice})
    return sorted(kinds, key=lambda kind: kind["strength"])
