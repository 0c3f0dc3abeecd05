"""A Hugging Face encoder that learns with the network above it. Each fold stores its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from argscore.encoders.base import RoleAndShapeEmbedding, TokenEncoder, TokenLayer
from argscore.encoders.config import EncoderConfig
from argscore.encoders.loading import (
    architecture,
    empty_encoder,
    layer_stack,
    load_encoder,
    open_tokenizer,
    trying_encoder,
)
from argscore.encoders.tokenized import TokenizedText, tokenize_with
from argscore.encoders.windows import TokenBatch, Windows


class FineTunedLayer(TokenLayer):
    """A token's role and shape are added to its embedding.

    So an uncased encoder learns of capitals and paragraphs, and no vocabulary has to grow.
    """

    def __init__(self, encoder: Any, roles: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.size = encoder.config.hidden_size
        self.marks = RoleAndShapeEmbedding(roles, encoder.get_input_embeddings().embedding_dim)

    def freeze(self, layers: int) -> None:
        """Word embeddings always stay: a few thousand essays would move only their commonest rows."""
        self.encoder.get_input_embeddings().requires_grad_(False)
        if not layers:
            return
        self.encoder.requires_grad_(False)
        layer_stack(self.encoder)[layers:].requires_grad_(True)

    def forward(self, batch: TokenBatch) -> torch.Tensor:
        embedded = self.encoder.get_input_embeddings()(batch.tokens) + self.marks.of(batch)
        return self.encoder(inputs_embeds=embedded, attention_mask=batch.mask).last_hidden_state


class FineTunedEncoder(TokenEncoder):
    def __init__(self, settings: EncoderConfig, folder: Path | None = None) -> None:
        """Open the encoder that the settings name or, given a folder, the trained one that is stored there."""
        self._settings, self._source = settings, str(folder or settings.encoder)
        self.tokenizer = open_tokenizer(self._source)
        self.windows = Windows.of(self.tokenizer, settings.window)

    def check(self) -> None:
        architecture(self._settings)
        with trying_encoder(self._settings), torch.no_grad():
            self.new_layer([], roles=1)(self.windows.full_window())

    def tokenize(self, text: str, spans: np.ndarray) -> TokenizedText:
        return tokenize_with(self.tokenizer, text, spans)

    def marker_tokens(self, names: Sequence[str]) -> np.ndarray:
        return np.array([self.tokenizer.encode(f" {name}", add_special_tokens=False)[0] for name in names])

    def make_batches(
        self, texts: Sequence[TokenizedText], tokens: int, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        return self.windows.make_batches(texts, tokens, random)

    def collate(self, texts: Sequence[TokenizedText], span_counts: Sequence[int]) -> TokenBatch:
        return self.windows.collate(texts, span_counts)

    def new_layer(self, texts: Sequence[TokenizedText], roles: int) -> TokenLayer:
        # What loading draws depends on the checkpoint, and must not change what the head draws.
        with torch.random.fork_rng(devices=[]):
            layer = FineTunedLayer(load_encoder(self._settings, self._source), roles)
        layer.freeze(self._settings.frozen_layers)
        self._architecture = layer.encoder.config
        return layer

    def empty_layer(self, roles: int) -> TokenLayer:
        return FineTunedLayer(empty_encoder(Path(self._source)), roles)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self._architecture.save_pretrained(folder)
