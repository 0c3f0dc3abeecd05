"""An essay as sentences, each of which either counts towards its score or is padding."""

import re

import numpy as np

from argscore.core.text import repeated_words
from argscore.essays.segmentation.clauses import END_MARK, cut_at

SENTENCE_BREAK = re.compile(END_MARK + r"|\n")
WORD = re.compile(r"[^\W_]+")
# A sentence is a repeat if nearly all its words lie in runs that have already occurred.
REPEATED_RUN, LEAST_REPEATED = 6, 0.9


def cut_sentences(text: str) -> np.ndarray:
    """Return each sentence's offsets, without the space around it.

    >>> cut_sentences("Yes, it is.  No").tolist()
    [[0, 11], [13, 15]]
    """
    return cut_at(SENTENCE_BREAK, text)


def without_repeats(text: str) -> str:
    r"""Leave out the sentences that the text has already had, so that saying it twice earns nothing.

    >>> without_repeats("We should all take the bus. We should all take the bus.\nIt is cheap.")
    'We should all take the bus.\nIt is cheap.'
    """
    words = list(WORD.finditer(text))
    is_repeated = repeated_words([word[0].casefold() for word in words], REPEATED_RUN)
    starts, gaps, cursor = np.array([word.start() for word in words], int), [], 0
    kept: list[str] = []
    for start, end in cut_sentences(text).tolist():
        gaps.append(text[cursor:start])
        own, cursor = is_repeated[slice(*np.searchsorted(starts, [start, end]))], end
        if not len(own) or own.mean() < LEAST_REPEATED or not kept:
            # Of the gaps around what is left out, a paragraph's break survives.
            kept += [max(gaps, key=lambda gap: gap.count("\n")), text[start:end]]
            gaps = []
    return "".join(kept)
