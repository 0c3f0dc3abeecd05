"""Format 1's model `transformer`, which marks each token with its element's type."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from argscore.core.files import read_json
from argscore.encoders.tokenized import NO_SPAN, TokenizedText
from argscore.encoders.windows import TokenBatch
from argscore.essays.features.element_tokens import tokenize_essays
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.side_columns import side_columns, standardised
from argscore.essays.migrate.span_classifier import SpanClassifier, stored_section


class StoredTransformer:
    wants_gpu = True
    _network: SpanClassifier | None = None

    def load(self, folder: Path) -> None:
        self._folder, self._scales = folder, read_json(folder / "scales.json")

    def tuned_settings(self) -> dict[str, Any]:
        return {}

    def extra_packages(self) -> dict[str, str]:
        return {"torch_geometric": "torch-geometric"} if stored_section(self._folder)["mixer"] == "graph" else {}

    def predict_proba(self, features: EssayFeatures, rows: np.ndarray) -> np.ndarray:
        self._network = network = self._network or SpanClassifier(self._folder, features.shared, len(self._scales))
        batch, extras = features.batch, standardised(side_columns(features), self._scales)
        texts, types = tokenize_essays(network.tokenize, batch), batch.schema.types
        if network.is_tuned:
            markers = np.array([network.tokenizer.encode(f" {name}", add_special_tokens=False)[0] for name in types])
            texts = [_marked(text, markers[batch.kind[own]]) for text, own in zip(texts, batch.rows, strict=True)]

        def roles_and_graph(essays: np.ndarray, tokens: TokenBatch) -> dict[str, torch.Tensor]:
            spans, kinds = tokens.spans.numpy(), batch.kind[np.concatenate([batch.rows[essay] for essay in essays])]
            roles = 1 + kinds[spans]
            roles.flat[np.unique(spans, return_index=True)[1]] += len(types) * network.is_tuned
            graph = sparse.block_diag([sparse.coo_array(features.graphs.weights[each]) for each in essays], "coo")
            return {
                "roles": torch.tensor(np.where(spans == NO_SPAN, 0, roles)),
                "edges": torch.tensor(np.array([graph.row, graph.col], np.int64)),
                "weights": torch.tensor(graph.data, dtype=torch.float32),
            }

        by_essay = network.predict(texts, [extras[own] for own in batch.rows], roles_and_graph)
        return np.concatenate(by_essay)[np.argsort(np.concatenate(batch.rows))][rows]


def _marked(text: TokenizedText, markers: np.ndarray) -> TokenizedText:
    spans = np.arange(len(markers))
    openings = np.searchsorted(np.maximum.accumulate(text.spans), spans)
    inserted = TokenizedText(markers, np.zeros_like(spans), spans)
    return TokenizedText(*(np.insert(old, openings, new) for old, new in zip(text, inserted, strict=True)))
