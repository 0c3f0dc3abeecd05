"""Masked spans: adapters learn to restore hidden words. That needs no label, so any text will do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoModelForMaskedLM

from argscore.core.errors import InputError
from argscore.encoders.adapters import adapter_schedule
from argscore.encoders.config import AdapterConfig, EncoderConfig
from argscore.encoders.loading import load_encoder, open_tokenizer
from argscore.encoders.tokenized import NO_SPAN, tokenize_with
from argscore.encoders.windows import Windows
from argscore.training.loop import Batch, Examples, fit_network

MASKED_SHARE = 0.2
SPAN_TOKENS = 3


class MaskedLM(nn.Module):
    """The checkpoint's own head, if it has one, over the encoder with its adapters."""

    def __init__(self, adapted: Any, settings: EncoderConfig) -> None:
        super().__init__()
        self.model = load_encoder(settings, kind=AutoModelForMaskedLM)
        setattr(self.model, self.model.base_model_prefix, adapted.get_base_model())
        words = self.model.get_output_embeddings()
        words.weight.requires_grad_(False)
        # The vocabulary is large, so only the hidden tokens are compared with it.
        words.register_forward_pre_hook(lambda _, inputs: inputs[0][self._hidden])

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        self._hidden = hidden
        return self.model(input_ids=tokens, attention_mask=mask).logits


def hide_spans(is_text: torch.Tensor) -> torch.Tensor:
    """Choose runs of `SPAN_TOKENS` tokens that cover about `MASKED_SHARE` of the text."""
    chance = 1 - (1 - MASKED_SHARE) ** (1 / SPAN_TOKENS)
    centres = (torch.rand(is_text.shape) < chance).float()
    return nn.functional.max_pool1d(centres, SPAN_TOKENS, 1, SPAN_TOKENS // 2).bool() & is_text


def pretrain(
    adapted: Any, settings: EncoderConfig, learning: AdapterConfig, texts: Sequence[str], seed: int, checkpoint: Path
) -> None:
    tokenizer = open_tokenizer(settings.encoder)
    if tokenizer.mask_token_id is None:
        raise InputError(f"{settings.encoder} has no mask token, so adaptation.masked_epochs must be 0.")
    windows = Windows.of(tokenizer, settings.window)
    tokenized = [tokenize_with(tokenizer, text, np.array([[0, len(text)]])) for text in texts]

    def collate(numbers: np.ndarray) -> Batch:
        batch = windows.collate([tokenized[number] for number in numbers], [1] * len(numbers))
        hidden = hide_spans(batch.spans != NO_SPAN)
        masked = batch.tokens.masked_fill(hidden, tokenizer.mask_token_id)
        return Batch({"tokens": masked, "mask": batch.mask, "hidden": hidden}, batch.tokens[hidden])

    examples = Examples(partial(windows.make_batches, tokenized, learning.batch_tokens), collate)
    schedule = replace(adapter_schedule(learning, seed), learning_rate=learning.learning_rate)
    fit_network(MaskedLM(adapted, settings), examples, schedule, checkpoint=checkpoint)
