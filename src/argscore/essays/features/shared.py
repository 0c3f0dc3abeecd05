"""What a run's folds share, because no label went into it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from argscore.encoders.sentences import SentenceEncoder
from argscore.encoders.store import EncoderStore
from argscore.essays.features.featurizer import Featurizer

SENTENCE_ENCODER = "encoder"


@dataclass(frozen=True)
class Shared:
    folder: Path
    featurizer: Featurizer
    encoders: EncoderStore
    # For the graph's cosines, where the config names one.
    sentence_encoder: SentenceEncoder | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = folder / SENTENCE_ENCODER
        sentence_encoder = SentenceEncoder(str(stored)) if stored.is_dir() else None
        return cls(folder, Featurizer.load(folder), EncoderStore(folder), sentence_encoder)
