"""Taking filler and repeated sentences out of an essay, so that they are not rated and raise nothing."""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

import numpy as np

from argscore.classroom.assessment.notices import FEWEST_WORDS, is_much
from argscore.core.sentences import cut_sentences
from argscore.essays.data.preparation import Prepared
from argscore.essays.network.overall.repeats import repeated_sentences, with_pasted_apart, without_sentences


class Cut(NamedTuple):
    """Sentences that follow one another, with offsets into the user's text."""

    start: int
    end: int
    is_repeat: bool


def without_filler(essay: Prepared, filler: Collection[str]) -> tuple[Prepared, list[Cut]]:
    """`filler` has the sentences that the scorer took for it."""
    whole = cut_sentences(essay.text)
    sentences = with_pasted_apart(essay.text, whole)
    is_repeat = repeated_sentences(essay.text, sentences)
    within = whole[np.searchsorted(whole[:, 1], sentences[:, 1])]
    is_filler = np.array([essay.text[start:end] in filler for start, end in within])
    words = np.array([len(essay.text[start:end].split()) for start, end in sentences])
    # A lone word between sentences of filler, such as "Mrs.", is a part of it.
    is_filler[1:-1] |= is_filler[:-2] & is_filler[2:] & (words[1:-1] == 1)
    # A conclusion may say the position again, and a lone sentence is too often taken for filler.
    is_filler &= is_much(words[is_filler].sum(), words.sum())
    is_cut = is_filler | (is_repeat & is_much(words[is_repeat & ~is_filler].sum(), words[~is_filler].sum()))
    if not is_cut.any() or words[~is_cut].sum() < FEWEST_WORDS:
        return essay, []
    cuts = []
    for (is_left_out, is_repeated), numbers in groupby(range(len(words)), lambda at: (is_cut[at], not is_filler[at])):
        if is_left_out:
            run = sentences[list(numbers)]
            cuts.append(Cut(*essay.original_span(run[0, 0], run[-1, 1]), is_repeated))
    return without_sentences(essay, sentences, is_cut), cuts


def longest_part(text: str, start: int, end: int, cuts: list[Cut]) -> tuple[int, int]:
    """An element that was found on both sides of a cut is shown on one, since a span has no holes."""
    edges = [start, *(edge for cut in cuts if start <= cut.start and cut.end <= end for edge in cut[:2]), end]
    if len(edges) == 2:
        return start, end
    start, end = max(zip(edges[::2], edges[1::2], strict=True), key=lambda span: span[1] - span[0])
    return end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())
