"""How strongly a segmenter's probabilities back each thing that its best segmentation implies."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from argscore.core.sentences import ends_sentence
from argscore.essays.network.segmentation.clauses import Element
from argscore.essays.network.segmentation.gaps import Gap, find_gaps
from argscore.essays.schema import Kind

# So few words, such as "however," or "on the other hand,", are too little to point a student at.
FRAGMENT_WORDS = 4


def is_fragment(text: str) -> bool:
    """A short sentence, such as "Uniforms cost too much.", is none."""
    words = text.split()
    is_sentence = len(words) > 2 and text[0].isupper() and ends_sentence(words[-1])
    return len(words) <= FRAGMENT_WORDS and not is_sentence


@dataclass(frozen=True)
class Segmentation:
    """`probabilities` is indexed by segmenter, clause and kind.

    A score is the mean of each segmenter's own, so that it has the scale that one fold's was calibrated on.
    """

    text: str
    clauses: np.ndarray
    probabilities: np.ndarray
    elements: list[Element]
    # For each kind, the probability that the essay has none.
    absence: np.ndarray

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self.text, self.elements)

    def type_score(self, number: int) -> float:
        """The expected share of the element that is of its kind."""
        return float(self._share(*self.elements[number]).mean())

    def gap_score(self, gap: Gap) -> float:
        """The probability that even the likeliest clause does not fill the gap, and that there is a gap to fill."""
        if gap.element is None:
            return float(self.absence[gap.kind])
        element = self.elements[gap.element]
        filled = self.probabilities[:, self._near(gap), gap.kind].max(axis=1)
        return float((self._share(*element) * (1 - filled)).mean())

    def likeliest_place(self, kind: Kind) -> tuple[int, int] | None:
        """Return the sentence, or the part of one within an element, that is most likely of this kind."""
        edges = {edge for element in self.elements for edge in element[:2]}
        spans = self.clauses.tolist()
        cuts = [
            number
            for number, ((first, end), (start, _)) in enumerate(pairwise(spans), 1)
            if {end, start} & edges or "\n" in self.text[end:start] or ends_sentence(self.text[first:end])
        ]
        sentences = [(spans[first][0], spans[last - 1][1]) for first, last in pairwise([0, *cuts, len(spans)])]
        whole = [(start, end) for start, end in sentences if not is_fragment(self.text[start:end])]
        return max(whole, key=lambda span: self._share(span[0], span[1], kind).mean(), default=None)

    def _share(self, start: int, end: int, kind: int) -> np.ndarray:
        inside = slice(*np.searchsorted(self.clauses[:, 0], [start, end]))
        return np.average(self.probabilities[:, inside, kind], axis=1, weights=np.diff(self.clauses[inside])[:, 0])

    def _near(self, gap: Gap) -> slice:
        """The clauses that could answer or back an element: its own, and those up to the next element of its kind."""
        start, _, kind = self.elements[gap.element or 0]
        later = [other.start for other in self.elements if other.kind == kind and other.start > start]
        return slice(*np.searchsorted(self.clauses[:, 0], [start, min(later, default=len(self.text))]))
