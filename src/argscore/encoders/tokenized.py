"""A text as tokens, each with its shape and the span that it belongs to."""

from collections.abc import Sequence
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np

from argscore.encoders.words import plain_quotes

NO_SPAN = -1


class Shape(IntFlag):
    """What a tokenizer may hide from its encoder."""

    CAPITAL = 1
    OPENS_PARAGRAPH = 2
    NO_SPACE_BEFORE = 4


SHAPES = 2 ** len(Shape)


class TokenizedText(NamedTuple):
    """Each field has one entry for each token."""

    tokens: np.ndarray
    shapes: np.ndarray
    # The number of the span that the token is pooled into, or NO_SPAN.
    spans: np.ndarray


def tokenize_with(tokenizer: Any, text: str, spans: np.ndarray) -> TokenizedText:
    """Tokenize with a Hugging Face tokenizer. `spans` has a row of start and end for each span, in order."""
    readable = plain_quotes(text).replace("\xa0", " ")
    encoded = tokenizer(readable, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    return describe_tokens(text, encoded["input_ids"], encoded["offset_mapping"], spans)


def describe_tokens(
    text: str, tokens: Sequence[int], offsets: Sequence[tuple[int, int]], spans: np.ndarray
) -> TokenizedText:
    """Give each token its shape, and the span that its last character is in."""
    capital, opens_paragraph, no_space_before = map(int, Shape)
    shapes, previous_end = [], 0
    for start, end in offsets:
        word = text[start:end].lstrip()
        gap = text[previous_end : end - len(word)]
        shapes.append(capital * word[:1].isupper() + opens_paragraph * ("\n" in gap) + no_space_before * (not gap))
        previous_end = end if word else previous_end
    last_character = np.array([end - 1 for _, end in offsets], int)
    span = np.searchsorted(spans[:, 0], last_character, side="right") - 1
    span[last_character >= spans[span, 1]] = NO_SPAN
    return TokenizedText(np.array(tokens, int), np.array(shapes, int), span)


def with_spans_numbered_on(texts: Sequence[TokenizedText], span_counts: Sequence[int]) -> list[TokenizedText]:
    """Number the spans on from one text to the next, so that a batch can pool them all at once."""
    firsts = np.cumsum(span_counts) - span_counts
    return [
        text._replace(spans=np.where(text.spans == NO_SPAN, NO_SPAN, text.spans + first))
        for text, first in zip(texts, firsts, strict=True)
    ]
