"""A rated essay: all that is known about it before anything is said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from argscore.classroom.assessment.filler import Cut
from argscore.classroom.assessment.notices import Notices
from argscore.core.sentences import cut_sentences
from argscore.essays.data.preparation import prepare
from argscore.essays.network.overall.score import OverallScore
from argscore.essays.network.segmentation.calibration import Belief
from argscore.essays.network.segmentation.clauses import Element
from argscore.essays.network.segmentation.confidence import is_fragment
from argscore.essays.network.segmentation.gaps import Gap
from argscore.essays.schema import LABELS, TYPES

Span = tuple[int, int]


class Finding(NamedTuple):
    """`place` is the sentence most likely to be what the essay seems to lack."""

    gap: Gap
    belief: Belief
    place: Span | None = None


@dataclass(frozen=True)
class RatedEssay:
    """Offsets point into `text`, which is the user's own. An element that it lacks spans (-1, -1)."""

    id: str
    text: str
    # The part of the text that was read, and its length.
    body: Span
    words: int
    notices: Notices
    # These four have an entry for each element, in reading order.
    elements: list[Element]
    texts: list[str]
    probabilities: np.ndarray
    type_beliefs: list[Belief]
    findings: list[Finding]
    score: OverallScore | None = None
    cuts: Sequence[Cut] = ()

    def with_notices(self, messages: list[str]) -> Self:
        return replace(self, notices=self.notices._replace(messages=self.notices.messages + messages))

    @cached_property
    def sentences(self) -> list[Span]:
        """They are found in the prepared text, where a wrapped line ends none."""
        prepared = prepare(self.text)
        return [prepared.original_span(*span) for span in cut_sentences(prepared.text)]

    @property
    def strengths(self) -> np.ndarray:
        """Each element's expected rating, from 0 to 100."""
        return self.probabilities @ np.linspace(0, 100, len(LABELS))

    @property
    def reportable(self) -> list[Finding]:
        """Nothing is said about a fragment, or about a text that was not assessed."""
        whole = {None, *(number for number, text in enumerate(self.texts) if not is_fragment(text))}
        return [finding for finding in self.findings if finding.gap.element in whole and not self.notices.is_withheld]

    @property
    def missing(self) -> list[str]:
        """The types that the page states as missing."""
        kinds = {finding.gap.kind for finding in self.reportable if finding.belief.is_fact}
        return [TYPES[kind] for kind in sorted(kinds)]
