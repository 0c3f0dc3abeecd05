"""Saying a thing twice earns an essay nothing, and nor does filler."""

from itertools import pairwise

import numpy as np

from argscore.core.copies import WORD, copied_words
from argscore.core.sentences import cut_sentences
from argscore.essays.data.preparation import Prepared

# A sentence is a repeat if nearly all its words lie in runs that have already occurred.
REPEATED_RUN, LEAST_REPEATED = 6, 0.9


def repeated_sentences(text: str) -> np.ndarray:
    words = list(WORD.finditer(text))
    is_repeated = copied_words([word[0].casefold() for word in words], REPEATED_RUN)
    edges = np.searchsorted([word.start() for word in words], cut_sentences(text))
    is_repeat = np.array([first < last and is_repeated[first:last].mean() >= LEAST_REPEATED for first, last in edges])
    is_repeat[:1] = False
    return is_repeat.astype(bool)


def without_sentences(essay: Prepared, is_cut: np.ndarray) -> Prepared:
    """At least one sentence stays. Of the gaps around what is left out, a paragraph's break survives."""
    sentences, kept = cut_sentences(essay.text), np.flatnonzero(~is_cut)
    edits = [(0, sentences[kept[0], 0], "")] if kept[0] else []
    for before, after in pairwise(kept):
        if after > before + 1:
            gaps = (essay.text[sentences[at, 1] : sentences[at + 1, 0]] for at in range(before, after))
            edits.append((sentences[before, 1], sentences[after, 0], max(gaps, key=lambda gap: gap.count("\n"))))
    return essay.cut(0, sentences[kept[-1], 1]).edited(edits)


def without_repeats(text: str) -> str:
    r"""Leave out the sentences that the text has already had.

    >>> without_repeats("We should all take the bus. We should all take the bus.\nIt is cheap.")
    'We should all take the bus.\nIt is cheap.'
    """
    return (
        without_sentences(Prepared(text, np.arange(len(text) + 1)), repeated_sentences(text)).text
        if text.strip()
        else ""
    )
