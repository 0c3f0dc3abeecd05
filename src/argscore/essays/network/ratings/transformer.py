"""The last stage of training: in each fold, adapters learn the ratings under a head that has already learnt them."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from argscore.encoders.adapters import WEIGHTS, adapter_schedule, adapter_weights, merge, with_adapters
from argscore.encoders.config import EncoderConfig
from argscore.encoders.frozen import FrozenEncoder, LastStates, checked_network
from argscore.encoders.pooling import pool_spans
from argscore.encoders.store import EncoderStore
from argscore.encoders.tokenized import TokenizedText
from argscore.encoders.windows import TokenBatch, Windows
from argscore.essays.features.element_tokens import tokenize_essays
from argscore.essays.features.essay_features import EssayFeatures
from argscore.essays.features.side_columns import LARGEST_INPUT
from argscore.essays.features.state_scores import element_states
from argscore.essays.network.ratings.essay_network import Lesson, PooledNetwork, head_inputs
from argscore.essays.network.ratings.head import STATE, Ensemble, members_mean_loss
from argscore.essays.user_loss import rating_loss
from argscore.evaluation.splits import TrainSplit
from argscore.training.loop import Batch, Examples, fit_network
from argscore.training.weights import read_weights, write_weights


class RatingNetwork(nn.Module):
    """The encoder's own states take the place of the frozen ones among the head's inputs."""

    def __init__(self, token_layer: LastStates, head: Ensemble, state_scales: list[tuple[float, float]]) -> None:
        super().__init__()
        self.token_layer, self.head = token_layer, head
        self.mean, self.spread = map(nn.Buffer, torch.tensor(state_scales, dtype=torch.float32).T.clone())

    def forward(self, tokens: TokenBatch, elements: torch.Tensor, sizes: list[int]) -> torch.Tensor:
        states, size = self.token_layer(tokens), len(self.mean)
        # The head is too small to gain from reduced precision.
        with torch.autocast(states.device.type, enabled=False):
            scaled = (pool_spans(states, tokens.spans, len(elements))[:, :size] - self.mean) / self.spread
            return self.head(torch.cat([elements[:, :-size], scaled.clamp(-LARGEST_INPUT, LARGEST_INPUT)], 1), sizes)


class Transformer(PooledNetwork):
    _adapters: dict[str, torch.Tensor] | None = None
    _tuned: FrozenEncoder | None = None

    @property
    def encoders(self) -> list[EncoderConfig]:
        return [self.config.transformer]

    def prepare(self, shared: Path) -> None:
        settings = self.config.transformer
        EncoderStore(shared).prepare(settings)
        if settings.fine_tune:
            self._learning_encoder(settings.encoder)

    def learn(self, features: EssayFeatures, lesson: Lesson, train: TrainSplit) -> None:
        super().learn(features, lesson, train)
        settings, self._tuned = self.config.transformer, None
        if not settings.fine_tune:
            return
        frozen = features.shared.encoders.frozen(settings)
        texts, windows = tokenize_essays(frozen.tokenize, features.batch), Windows.of(frozen.tokenizer, settings.window)
        torch.manual_seed(train.seed)
        encoder = self._learning_encoder(str(frozen.folder))
        network = RatingNetwork(
            encoder, self._head, [own for name, own in self._scales.items() if name.startswith(STATE)]
        )
        examples = self._token_examples(features, lesson, [texts[essay] for essay in lesson.essays], windows)
        schedule = adapter_schedule(settings, train.seed)
        self.curve = fit_network(network, examples, schedule, checkpoint=train.checkpoint("adapters"))
        self._adapters = adapter_weights(encoder.encoder)

    def _token_examples(
        self, features: EssayFeatures, lesson: Lesson, texts: list[TokenizedText], windows: Windows
    ) -> Examples:
        def collate(numbers: np.ndarray) -> Batch:
            essays = [features.batch.rows[essay] for essay in lesson.essays[numbers]]
            inputs = head_inputs(lesson.elements, essays)
            tokens = windows.collate([texts[number] for number in numbers], inputs["sizes"])
            return Batch(inputs | {"tokens": tokens}, torch.from_numpy(lesson.targets[np.concatenate(essays)]))

        plan = partial(windows.make_batches, texts, self.config.transformer.batch_tokens)
        return Examples(plan, collate, partial(members_mean_loss, rating_loss(self.config)))

    def _learning_encoder(self, source: str) -> LastStates:
        settings = self.config.transformer.model_copy(update={"encoder": source})
        network = checked_network(settings, settings.dropout)
        network.encoder = with_adapters(network.encoder, settings, settings)
        return network

    def states(self, features: EssayFeatures, rows: np.ndarray, *, training: bool) -> np.ndarray:
        if training or not self._adapters:
            return super().states(features, rows, training=training)
        settings = self.config.transformer
        folder = features.shared.encoders.frozen(settings).folder
        self._tuned = self._tuned or FrozenEncoder(folder, settings, partial(merge, self._adapters))
        return element_states(features, self._tuned, np.unique(features.batch.essay[rows]), training=False)

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self._adapters:
            write_weights(self._adapters, folder, half=True, name=WEIGHTS)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._adapters = read_weights(folder, WEIGHTS) if self.config.transformer.fine_tune else None
