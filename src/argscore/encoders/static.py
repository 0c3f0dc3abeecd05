"""Word vectors under a convolution: an encoder that needs no download and trains in seconds."""

import sys
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from argscore.encoders.tokenized import SHAPES, TokenizedText, describe_tokens
from argscore.encoders.windows import TokenBatch, Windows
from argscore.encoders.words import TOKEN, plain_quotes

WHOLE_TEXTS = Windows(sys.maxsize)


class StaticLayer(nn.Module):
    """Looks at each word with its two neighbours."""

    size = 96

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        # The run's shared folder has these already.
        self.vectors = nn.Buffer(torch.from_numpy(vectors), persistent=False)
        self.convolution = nn.Conv1d(vectors.shape[1] + SHAPES, self.size, 3, padding=1)

    def forward(self, batch: TokenBatch) -> torch.Tensor:
        # Nothing is learnt below the convolution, which halves its backward pass.
        vectors = nn.functional.embedding(batch.tokens, self.vectors)
        words = torch.cat([vectors, nn.functional.one_hot(batch.shapes, SHAPES)], dim=2) * batch.mask[..., None]
        return self.convolution(words.transpose(1, 2)).transpose(1, 2).relu()


def tokenize_words(row_of: Callable[[str], int], text: str, spans: np.ndarray) -> TokenizedText:
    words = list(TOKEN.finditer(plain_quotes(text)))
    return describe_tokens(text, [row_of(word[0]) for word in words], [word.span() for word in words], spans)
