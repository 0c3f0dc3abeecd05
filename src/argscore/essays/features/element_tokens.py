"""An essay as an encoder's tokens, each of which knows its element."""

from collections.abc import Callable

import numpy as np

from argscore.encoders.tokenized import TokenizedText
from argscore.essays.data.batch import EssayBatch


def tokenize_essays(tokenize: Callable[[str, np.ndarray], TokenizedText], batch: EssayBatch) -> list[TokenizedText]:
    """Spans count in reading order."""
    return [tokenize(*_with_every_element(batch, essay)) for essay in range(len(batch.rows))]


def _with_every_element(batch: EssayBatch, essay: int) -> tuple[str, np.ndarray]:
    """Return the essay's text and spans, with an element that it lacks written in at its place."""
    source, text, cursor, spans = batch.essay_texts[essay], "", 0, []
    for row in batch.rows[essay]:
        start, end = batch.spans[row]
        if start >= cursor:
            before, body, cursor = source[cursor:start], source[start:end], end
        else:
            before, body = " ", batch.element_texts[row]
        spans.append((len(text) + len(before), len(text) + len(before) + len(body)))
        text += before + body
    return text + source[cursor:].rstrip(), np.array(spans)
