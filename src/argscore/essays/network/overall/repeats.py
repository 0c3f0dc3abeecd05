"""Saying a thing twice earns an essay nothing, and nor does filler."""

from itertools import pairwise

import numpy as np

from argscore.core.copies import WORD, copied_words
from argscore.core.sentences import cut_sentences
from argscore.essays.data.preparation import Prepared

# A sentence is a repeat if nearly all its words lie in runs that have already occurred.
REPEATED_RUN, LEAST_REPEATED = 6, 0.9
# A repeat of so many words was pasted. If it lacks a full stop, it runs into the next sentence.
PASTED_RUN = 20


def _repeated_words(text: str, run: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each word starts, and whether it lies in a run that has already occurred."""
    words = list(WORD.finditer(text))
    return np.array([word.start() for word in words]), copied_words([word[0].casefold() for word in words], run)


def repeated_sentences(text: str, sentences: np.ndarray) -> np.ndarray:
    starts, is_repeated = _repeated_words(text, REPEATED_RUN)
    edges = np.searchsorted(starts, sentences)
    is_repeat = np.array([first < last and is_repeated[first:last].mean() >= LEAST_REPEATED for first, last in edges])
    is_repeat[:1] = False
    return is_repeat.astype(bool)


def with_pasted_apart(text: str, sentences: np.ndarray) -> np.ndarray:
    """Cut sentences further, where pasted text begins or ends in them."""
    (starts, is_pasted), parts = _repeated_words(text, PASTED_RUN), []
    for (start, end), (first, last) in zip(sentences, np.searchsorted(starts, sentences), strict=True):
        own = is_pasted[first:last]
        is_mixed = min(own.sum(), (~own).sum()) >= REPEATED_RUN
        words = first + 1 + np.flatnonzero(np.diff(own)) if is_mixed else []
        # A sentence that goes on after repeated words would be left without its start.
        turns = [starts[word] for word in words if is_pasted[word] or not text[starts[word]].islower()]
        edges = sorted({start, *(max(start, text.rfind(" ", start, turn) + 1) for turn in turns), end})
        parts += [(left, left + len(text[left:right].rstrip())) for left, right in pairwise(edges)]
    return np.array(parts)


def without_sentences(essay: Prepared, sentences: np.ndarray, is_cut: np.ndarray) -> Prepared:
    """At least one sentence stays. Of the gaps around what is left out, a paragraph's break survives."""
    kept = np.flatnonzero(~is_cut)
    edits = [(0, sentences[kept[0], 0], "")] if kept[0] else []
    for before, after in pairwise(kept):
        if after > before + 1:
            gaps = (essay.text[sentences[at, 1] : sentences[at + 1, 0]] for at in range(before, after))
            edits.append((sentences[before, 1], sentences[after, 0], max(gaps, key=lambda gap: gap.count("\n"))))
    return essay.cut(0, sentences[kept[-1], 1]).edited(edits)


def text_without(text: str, sentences: np.ndarray, is_cut: np.ndarray) -> str:
    return without_sentences(Prepared(text, np.arange(len(text) + 1)), sentences, is_cut).text


def without_repeats(text: str) -> str:
    r"""Leave out the sentences that the text has already had.

    >>> without_repeats("We should all take the bus. We should all take the bus.\nIt is cheap.")
    'We should all take the bus.\nIt is cheap.'
    """
    sentences = cut_sentences(text)
    return text_without(text, sentences, repeated_sentences(text, sentences)) if text.strip() else ""
