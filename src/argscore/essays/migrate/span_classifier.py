"""The network under format 1's transformer and taggers: it pools each span's tokens, and reads across the spans."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from argscore.core.config import parse_yaml
from argscore.core.files import read_text
from argscore.encoders.config import EncoderConfig
from argscore.encoders.loading import empty_encoder, open_tokenizer
from argscore.encoders.pooling import pool_spans
from argscore.encoders.static import WHOLE_TEXTS, StaticLayer
from argscore.encoders.tokenized import SHAPES, TokenizedText, tokenize_with
from argscore.encoders.windows import TokenBatch, Windows
from argscore.essays.features.shared import Shared
from argscore.runs import migrate
from argscore.runs.names import CONFIG
from argscore.training.devices import predict_batches
from argscore.training.layers import BiLSTM, padded_rows
from argscore.training.weights import read_weights

SIZE, BATCH_TOKENS = 128, 2048


def stored_section(part: Path) -> dict[str, Any]:
    """Return the settings of the model or segmenter in this folder, as its run has them."""
    file = part.parents[2] / CONFIG
    return {"fine_tune": True, "mixer": "recurrent", "kind": "encoder"} | parse_yaml(read_text(file), file)[part.name]


class MarkedLayer(nn.Module):
    """A token's role and shape join a fine-tuned encoder's embeddings, or one layer over a frozen one's states."""

    def __init__(self, weights: dict[str, torch.Tensor], encoder: Any) -> None:
        super().__init__()
        self.marks, self.encoder = nn.Embedding(*weights["token_layer.marks.weight"].shape), encoder
        if encoder is None:
            self.mean, self.spread = (nn.Buffer(weights[f"token_layer.{name}"].float()) for name in ("mean", "spread"))
            self.linear = nn.Linear(len(self.mean), self.marks.embedding_dim)

    def forward(self, batch: TokenBatch, roles: torch.Tensor) -> torch.Tensor:
        marks = self.marks(roles) + self.marks(self.marks.num_embeddings - SHAPES + batch.shapes)
        if self.encoder is None:
            return nn.functional.gelu(self.linear((batch.tokens - self.mean) / self.spread) + marks)
        embedded = self.encoder.get_input_embeddings()(batch.tokens) + marks
        return self.encoder(inputs_embeds=embedded, attention_mask=batch.mask).last_hidden_state


class SpanClassifier(nn.Module):
    def __init__(self, part: Path, shared: Shared, extras: int) -> None:
        super().__init__()
        weights, settings = migrate.weights(read_weights(part)), stored_section(part)
        encoder = EncoderConfig(**{key: settings[key] for key in EncoderConfig.model_fields if key in settings})
        self.is_static = settings["kind"] == "light"
        self.is_tuned = settings["fine_tune"] and not self.is_static
        self.reader: Any = WHOLE_TEXTS
        self.token_layer: nn.Module
        if self.is_static:
            self.token_layer = StaticLayer(shared.featurizer.vocabulary.embeddings())
        elif self.is_tuned:
            self.tokenizer = open_tokenizer(str(part))
            self.reader, self.tokenize = (
                Windows.of(self.tokenizer, encoder.window),
                partial(tokenize_with, self.tokenizer),
            )
            self.token_layer = MarkedLayer(weights, empty_encoder(part))
        else:
            self.reader, self.token_layer = shared.encoders.frozen(encoder), MarkedLayer(weights, None)
            self.tokenize = self.reader.tokenize
        width = weights["join.0.weight"].shape[1]
        self._pooled, self.join = width - extras, nn.Sequential(nn.Linear(width, SIZE), nn.LayerNorm(SIZE), nn.GELU())
        self.mixer: Any = nn.Module()
        if settings["mixer"] == "graph":
            from torch_geometric.nn import TransformerConv

            self.mixer.rounds = nn.ModuleList(TransformerConv(SIZE, SIZE // 4, heads=4, edge_dim=2) for _ in range(2))
        else:
            self.mixer.layer = BiLSTM(SIZE, SIZE // 2)
        self.output = nn.Sequential(nn.Identity(), nn.Linear(3 * SIZE, len(weights["output.1.bias"])))
        self.load_state_dict(weights)

    def predict(
        self, texts: Sequence[TokenizedText], extras: Sequence[np.ndarray], more: Any = lambda *_: {}
    ) -> list[np.ndarray]:
        """Return each text's probabilities. `more` gives further inputs, from a batch's numbers and its tokens."""
        batches = self.reader.make_batches(texts, BATCH_TOKENS)

        def inputs() -> Iterator[dict[str, Any]]:
            for numbers in batches:
                sizes = [len(extras[number]) for number in numbers]
                tokens = self.reader.collate([texts[number] for number in numbers], sizes)
                own = torch.tensor(np.concatenate([extras[number] for number in numbers]))
                roles = torch.zeros_like(tokens.spans)
                yield {"tokens": tokens, "roles": roles, "extras": own, "sizes": sizes} | more(numbers, tokens)

        order, rows = np.concatenate(batches), predict_batches(self, inputs(), mixed_precision=not self.is_static)
        parts = np.split(rows, np.cumsum([len(extras[number]) for number in order])[:-1])
        return [parts[place] for place in np.argsort(order)]

    def forward(
        self, tokens: TokenBatch, roles: torch.Tensor, extras: torch.Tensor, sizes: list[int], **graph: torch.Tensor
    ) -> torch.Tensor:
        states = self.token_layer(tokens) if self.is_static else self.token_layer(tokens, roles)
        with torch.autocast(states.device.type, enabled=False):
            pooled = pool_spans(states, tokens.spans, len(extras))[:, : self._pooled]
            own = self.join(torch.cat([pooled, extras], dim=1))
            whole = torch.cat([text.mean(dim=0).expand_as(text) for text in own.split(sizes)])
            return self.output(torch.cat([own, self._mixed(own, sizes, graph), whole], dim=1))

    def _mixed(self, spans: torch.Tensor, sizes: list[int], graph: dict[str, torch.Tensor]) -> torch.Tensor:
        if hasattr(self.mixer, "layer"):
            lengths = torch.tensor(sizes, device=spans.device)
            padded, is_span = padded_rows(spans, lengths)
            return self.mixer.layer(padded, lengths)[is_span]
        both_ways, weights = torch.cat([graph["edges"], graph["edges"].flip(0)], dim=1), graph["weights"][:, None]
        for layer in self.mixer.rounds:
            spans = nn.functional.gelu(layer(spans, both_ways, torch.block_diag(weights, weights)))
        return spans
