"""What the essay models read. Each part is computed on first use, once for all folds, without labels."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from argscore.core.encoder import SentenceEncoder
from argscore.essays.config import GraphConfig
from argscore.essays.graph_features import EssayGraphs
from argscore.essays.layout import Layout
from argscore.essays.lexicon import Lexicon, ngrams_of
from argscore.essays.surface import Columns, page_layout, structure, text_statistics
from argscore.essays.tokens import Tokens
from argscore.essays.topics import topic_columns

T = TypeVar("T")


class EssayFeatures:
    def __init__(self, layout: Layout, lexicon: Lexicon, graph: GraphConfig) -> None:
        self.layout = layout
        self.lexicon = lexicon
        self._graph = graph
        self._remembered: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.layout)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Let one model's folds share a label-free result of their own."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @cached_property
    def element_tokens(self) -> Tokens:
        return Tokens(self.layout.element_texts)

    @cached_property
    def essay_tokens(self) -> Tokens:
        return Tokens(self.layout.essay_texts)

    @cached_property
    def word_numbers(self) -> list[np.ndarray]:
        """Each element's tokens as places in the vocabulary, or -1."""
        tokens = self.element_tokens
        return tokens.per_text(self.lexicon.vocabulary.numbers(tokens)[tokens.ids])

    @cached_property
    def bag_of_words(self) -> sparse.csr_array:
        return self.lexicon.vocabulary.tfidf(self.element_tokens)

    @cached_property
    def word_vectors(self) -> np.ndarray:
        """Each element's word2vec vectors, weighted by tf-idf. A cosine ignores the overall scale."""
        return self.bag_of_words @ self.lexicon.vocabulary.vectors

    @cached_property
    def graphs(self) -> EssayGraphs:
        encoder = self.lexicon.encoder
        vectors = encoder.embed(self.layout.element_texts) if encoder else self.word_vectors
        return EssayGraphs(self.layout, vectors, self._graph.evidence)

    def with_graph(self, graph: GraphConfig) -> "EssayFeatures":
        """Return the same features with other graphs, sharing all that is already computed."""
        other = copy(self)
        texts = self.layout.element_texts
        vectors = SentenceEncoder(graph.encoder).embed(texts) if graph.encoder else self.word_vectors
        other.graphs = EssayGraphs(self.layout, vectors, graph.evidence)
        return other

    @cached_property
    def topics(self) -> Columns:
        return topic_columns(self.layout, self.word_vectors, self.lexicon.axes)

    @cached_property
    def tfidf(self) -> dict[str, sparse.csr_array]:
        """A matrix per view, with a row for each element or each essay."""
        sources = self.element_tokens, self.essay_tokens, self.lexicon.vocabulary
        spaces = self.lexicon.spaces
        return {view: space.transform(ngrams_of(view, *sources)) for view, space in spaces.items()}

    @cached_property
    def surface(self) -> Columns:
        own = text_statistics(self.element_tokens, self.lexicon.vocabulary)
        whole = text_statistics(self.essay_tokens, self.lexicon.vocabulary)
        return {
            **own,
            **{f"essay_{name}": values[self.layout.essay] for name, values in whole.items()},
            **structure(self.layout, own["words"]),
            **page_layout(self.layout),
        }
