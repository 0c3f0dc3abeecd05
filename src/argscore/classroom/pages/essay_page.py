"""One student's page."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from argscore.classroom.assessment.essay import RatedEssay, Span
from argscore.classroom.assessment.result import Assessment
from argscore.classroom.assessment.revision import Revision
from argscore.classroom.pages.maps import column_map
from argscore.essays.network.overall.score import FEWEST_SCORED_WORDS
from argscore.essays.relations import Link, outline_links
from argscore.essays.schema import LABELS, TYPES
from argscore.reports.pages import framed, render

# A rating that leads the next by less than this is shown as uncertain.
CLOSE_CALL = 0.15
SYMBOLS = dict(zip(LABELS, "▽◐★", strict=True))


class ElementView(NamedTuple):
    number: int
    type: str
    is_sure: bool
    text: str
    rating: str
    runner_up: str | None
    probabilities: dict[str, float]
    link: Link | None


class Passage(NamedTuple):
    """An element, or the text between two. Each of its `parts` has the offset of any place or cut that it begins."""

    element: int | None
    parts: list[tuple[str, int | None]]


class EarlierDraft(NamedTuple):
    id: str
    page: str
    revision: Revision


def shown_elements(essay: RatedEssay) -> list[ElementView]:
    links = {link.source: link for link in outline_links([element.kind for element in essay.elements])}
    shown = []
    for number, (element, row) in enumerate(zip(essay.elements, essay.probabilities, strict=True)):
        second, best = np.argsort(-row, kind="stable")[[1, 0]]
        shown.append(
            ElementView(
                number,
                TYPES[element.kind],
                essay.type_beliefs[number].is_fact,
                essay.texts[number],
                LABELS[best],
                LABELS[second] if row[best] - row[second] < CLOSE_CALL else None,
                dict(zip(LABELS, row.tolist(), strict=True)),
                links.get(number),
            )
        )
    return shown


def passages(essay: RatedEssay, places: Iterable[Span]) -> Iterator[Passage]:
    """Yield the whole text once, then any element that has no place in it."""
    ends = dict(places) | {cut.start: cut.end for cut in essay.cuts}

    def passage(element: int | None, start: int, end: int) -> Passage:
        cuts = sorted({start, end, *(cut for place in ends.items() for cut in place if start < cut < end)})
        return Passage(element, [(essay.text[a:b], a if a in ends else None) for a, b in pairwise(cuts)])

    cursor, placeless = 0, []
    for number, (start, end, _) in enumerate(essay.elements):
        if start < cursor:
            placeless.append(number)
            continue
        yield from (passage(None, cursor, start), passage(number, start, end))
        cursor = end
    yield passage(None, cursor, max(cursor, len(essay.text.rstrip())))
    for number in placeless:
        yield Passage(None, [("\n\n[Not found in the essay's file] ", None)])
        yield Passage(number, [(essay.texts[number], None)])


def essay_page(assessment: Assessment, notices: list[str], earlier: EarlierDraft | None, index: str | None) -> str:
    """`notices` are about the run, and `index` is the page of the essay's class."""
    essay, feedback = assessment.essay, assessment.feedback
    values = {"title": essay.id, "notices": notices + assessment.notices, "essay": essay, "earlier": earlier}
    if essay.notices.is_withheld:
        return render("unassessed.html", __package__, index=index, **values)
    elements = shown_elements(essay)
    return render(
        "essay.html",
        __package__,
        index=index,
        symbols=SYMBOLS,
        fewest_scored_words=FEWEST_SCORED_WORDS,
        feedback=feedback,
        elements=elements,
        cuts={cut.start: cut.is_repeat for cut in essay.cuts},
        passages=list(passages(essay, [check.place for check in feedback.checks if check.place])),
        map=column_map(len(elements), [element.link for element in elements if element.link]),
        **values,
    )


class ShownAssessment(Assessment):
    """A notebook shows it as its page."""

    def __init__(self, essay: RatedEssay, run_notices: list[str]) -> None:
        super().__init__(essay)
        self._run_notices = run_notices

    def _repr_html_(self) -> str:
        return framed(essay_page(self, self._run_notices, None, None), "Assessment")
