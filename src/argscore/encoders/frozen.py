"""An encoder that does not learn. It reads each text once, for every fold, every epoch and every model."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from argscore.core.cache import Store
from argscore.core.console import track
from argscore.core.errors import InputError
from argscore.encoders.config import EncoderConfig
from argscore.encoders.digests import architecture_digest
from argscore.encoders.int8 import has_int8, use_int8
from argscore.encoders.loading import empty_encoder, load_encoder, open_tokenizer, trying_encoder
from argscore.encoders.pooling import pool_spans
from argscore.encoders.tokenized import NO_SPAN, SHAPES, TokenizedText, tokenize_with, with_spans_numbered_on
from argscore.encoders.windows import TokenBatch, Windows
from argscore.training.batching import batches_by_length
from argscore.training.devices import casting_weights_once, precision, run_network, side_by_side
from argscore.training.processes import gathered, process_count, process_number
from argscore.training.weights import read_weights, weights_digest, write_weights

HUB_WEIGHTS = "model.safetensors"
READING_TOKENS = 1024
# So many texts give the mean and spread of each dimension.
SCALING_TEXTS = 200


class LastStates(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        # Many checkpoints have no pooler, and a random one would make equal encoders differ.
        encoder.pooler = None
        self.encoder = encoder

    def forward(self, batch: TokenBatch) -> torch.Tensor:
        return self.encoder(input_ids=batch.tokens, attention_mask=batch.mask).last_hidden_state


def checked_network(settings: EncoderConfig, dropout: float = 0.0) -> LastStates:
    network = LastStates(load_encoder(settings, dropout))
    with trying_encoder(settings), torch.no_grad():
        network(Windows.of(open_tokenizer(settings.encoder), settings.window).full_window())
    return network


def store_frozen(encoder: Any, tokenizer: Any, folder: Path) -> None:
    """Copy an encoder into the run, which then needs no download. The copy is an ordinary Hugging Face folder."""
    tokenizer.save_pretrained(folder)
    encoder.config.save_pretrained(folder)
    write_weights(encoder.state_dict(), folder, half=True, name=HUB_WEIGHTS)


class FrozenEncoder:
    """A stored encoder's state for each token of the texts that it has read, in fp16."""

    def __init__(self, folder: Path, settings: EncoderConfig, change: Callable[[Any], None] | None = None) -> None:
        """`change` may alter the weights once they are loaded."""
        self.folder, self._window, self._change = folder, settings.window, change
        self._int8, self.tokenizer = settings.int8 and has_int8(), open_tokenizer(str(folder))
        self._states: dict[bytes, bytes] | Store = {}

    @cached_property
    def _network(self) -> LastStates:
        # Whichever fold comes first gets here, and must draw the same weights as if it had not.
        with torch.random.fork_rng(devices=[]):
            network = LastStates(empty_encoder(self.folder))
        network.encoder.load_state_dict(read_weights(self.folder, min(self.folder.glob("[!.]*.safetensors")).name))
        if self._change:
            self._change(network.encoder)
        if self._int8:
            use_int8(network.encoder, self.tokenizer)
        return network

    @property
    def size(self) -> int:
        return self._network.encoder.config.hidden_size

    def _arithmetic(self) -> str:
        return "int8" if self._int8 else precision()

    def tokenize(self, text: str, spans: np.ndarray) -> TokenizedText:
        # Without the trailing space, which only some models keep, all of them share one reading.
        return tokenize_with(self.tokenizer, text.rstrip(), spans)

    def read(self, texts: Sequence[TokenizedText], *, training: bool = False) -> None:
        """In training the states are kept on disk, so that it resumes and its processes can share out the reading."""
        if training:
            if isinstance(self._states, dict):
                encoder = self._network.encoder
                inputs = [weights_digest(encoder), architecture_digest(encoder), self._window, self._arithmetic()]
                self._states = Store("states", inputs)
            self._read_missing(texts[process_number() :: process_count()])
            gathered(None)
        # A process on another machine has a cache of its own, so some may still be missing.
        self._read_missing(texts)

    def _read_missing(self, texts: Sequence[TokenizedText]) -> None:
        wanted = {_key(text): text for text in texts}
        if isinstance(self._states, dict):
            # Scoring holds only the latest texts' states, in memory.
            self._states = {key: states for key, states in self._states.items() if key in wanted}
        if not (missing := [text for key, text in wanted.items() if key not in self._states]):
            return
        windows = Windows.of(self.tokenizer, self._window)
        # Rounding to int8 magnifies the least difference, so there a text is never padded to another's length.
        tokens, mapped = (1, side_by_side) if self._int8 else (READING_TOKENS, map)
        batches = [[missing[number] for number in numbers] for numbers in windows.make_batches(missing, tokens)]
        read = mapped(partial(self._read_batch, self._network, windows), batches)
        with casting_weights_once():
            for batch, states in zip(track(batches, "Reading essays", status=self._arithmetic), read, strict=True):
                self._states.update(zip(map(_key, batch), states, strict=True))

    def _read_batch(self, network: LastStates, windows: Windows, texts: Sequence[TokenizedText]) -> list[bytes]:
        # With every token in a span, the special tokens and the padding are those in none.
        batch = windows.collate([text._replace(spans=np.zeros_like(text.spans)) for text in texts], [1] * len(texts))
        states = run_network(network, {"batch": batch}, mixed_precision=True)[batch.spans != NO_SPAN].half()
        if not states.isfinite().all():
            raise InputError(f"The encoder in {self.folder} gives states that fp16 cannot hold. Name another.")
        return [part.numpy().tobytes() for part in states.split([len(text.tokens) for text in texts])]

    def of(self, texts: Sequence[TokenizedText]) -> torch.Tensor:
        """Return a row for each token of texts that have been read."""
        joined = np.concatenate([np.frombuffer(self._states[_key(text)], np.float16) for text in texts])
        return torch.from_numpy(joined.reshape(-1, self.size))

    def make_batches(
        self, texts: Sequence[TokenizedText], tokens: int, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        """Read the texts that are new. Nothing is padded, so any lengths may share a batch."""
        self.read(texts)
        lengths = np.array([len(text.tokens) for text in texts])
        return batches_by_length(np.ones(len(texts), int), random, tokens=tokens, rows=lengths)

    def collate(self, texts: Sequence[TokenizedText], span_counts: Sequence[int]) -> TokenBatch:
        """Return all the texts as one window, with each token's state in place of the token."""
        fields = zip(*with_spans_numbered_on(texts, span_counts), strict=True)
        _, shapes, spans = (torch.from_numpy(np.concatenate(field))[None] for field in fields)
        return TokenBatch(self.of(texts)[None], shapes, spans, torch.ones_like(spans))

    def pooled(
        self, texts: Sequence[TokenizedText], span_counts: Sequence[int], *, training: bool
    ) -> list[torch.Tensor]:
        """Return each text's spans as `pool_spans` gives them, in fp16."""
        self.read(texts, training=training)
        return [
            pool_spans(self.of([text])[None], torch.from_numpy(text.spans), count).half()
            for text, count in zip(texts, span_counts, strict=True)
        ]


def _key(text: TokenizedText) -> bytes:
    return text.tokens.astype(np.int32).tobytes()


def scaling_sample(texts: Sequence[Any]) -> list[Any]:
    return list(texts[:: -(-len(texts) // SCALING_TEXTS)])


def mean_and_spread(sample: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Describe each dimension of some states, rounded as the result will be stored."""
    return sample.mean(dim=0).half().float(), sample.std(dim=0).clamp(min=0.01).half().float()


class FrozenLayer(nn.Module):
    """One trained layer over an encoder's states. A token's shape joins them here."""

    size = 256

    def __init__(self, mean: torch.Tensor, spread: torch.Tensor, dropout: float = 0.0) -> None:
        super().__init__()
        # A few dimensions of a pretrained encoder are far larger than the rest.
        self.mean, self.spread = nn.Buffer(mean), nn.Buffer(spread)
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(len(mean), self.size)
        # A row for all tokens, then one for each shape.
        self.marks = nn.Embedding.from_pretrained(torch.zeros(1 + SHAPES, self.size), freeze=False)

    def scaled(self, states: torch.Tensor) -> torch.Tensor:
        return (states - self.mean) / self.spread

    def forward(self, batch: TokenBatch) -> torch.Tensor:
        # A dimension is dropped for all tokens at once, or pooling would average the noise away.
        scaled = (batch.tokens - self.mean) * self.dropout(1 / self.spread)
        return nn.functional.gelu(self.linear(scaled) + self.marks.weight[0] + self.marks(1 + batch.shapes))
