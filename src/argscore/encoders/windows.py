"""Cutting texts into windows that an encoder can read, without losing a token."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from argscore.encoders.tokenized import NO_SPAN, TokenizedText, with_spans_numbered_on
from argscore.training.batching import batches_by_length


class TokenBatch(NamedTuple):
    """The fields of `TokenizedText`, with a row for each window. `mask` is 0 on padding."""

    tokens: torch.Tensor
    shapes: torch.Tensor
    spans: torch.Tensor
    mask: torch.Tensor


class Windows:
    """Cuts texts into the fewest windows of equal length. A span that crosses a cut is pooled from both."""

    def __init__(self, size: int, opening: Sequence[int] = (), closing: Sequence[int] = (), padding: int = 0) -> None:
        self._opening, self._closing, self._padding = opening, closing, padding
        self._room = size - len(opening) - len(closing)

    @classmethod
    def of(cls, tokenizer: Any, size: int) -> Self:
        """Frame each window in the special tokens that this tokenizer puts around a text."""
        framed, bare = (tokenizer.encode("a", add_special_tokens=special) for special in (True, False))
        start = framed.index(bare[0])
        return cls(size, framed[:start], framed[start + len(bare) :], tokenizer.pad_token_id or 0)

    def make_batches(
        self, texts: Sequence[TokenizedText], tokens: int, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        """Group texts whose windows are about as long into batches of up to `tokens` tokens."""
        lengths = np.array([len(text.tokens) for text in texts])
        counts = np.array([self._count(text) for text in texts])
        return batches_by_length(-(-lengths // counts), random, tokens=tokens, rows=counts)

    def collate(self, texts: Sequence[TokenizedText], span_counts: Sequence[int]) -> TokenBatch:
        windows = [window for text in with_spans_numbered_on(texts, span_counts) for window in self._cut(text)]
        start = len(self._opening)
        size = len(windows), start + max(len(window.tokens) for window in windows) + len(self._closing)
        tokens, shapes, spans, mask = (np.full(size, blank, np.int64) for blank in (self._padding, 0, NO_SPAN, 0))
        for row, window in enumerate(windows):
            framed = [*self._opening, *window.tokens, *self._closing]
            tokens[row, : len(framed)] = framed
            mask[row, : len(framed)] = 1
            body = row, slice(start, start + len(window.tokens))
            shapes[body], spans[body] = window.shapes, window.spans
        return TokenBatch(*map(torch.from_numpy, (tokens, shapes, spans, mask)))

    def full_window(self) -> TokenBatch:
        """Return the longest input that an encoder will meet, for a trial."""
        blank = np.zeros(self._room, int)
        return self.collate([TokenizedText(blank + self._padding + 1, blank, blank)], [1])

    def _count(self, text: TokenizedText) -> int:
        return max(-(-len(text.tokens) // self._room), 1)

    def _cut(self, text: TokenizedText) -> list[TokenizedText]:
        parts = (np.array_split(field, self._count(text)) for field in text)
        return [TokenizedText(*fields) for fields in zip(*parts, strict=True)]
