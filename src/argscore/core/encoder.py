"""Sentence embeddings: each text is embedded once, whole, and kept in a cache on disk."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from argscore.core.console import track
from argscore.core.errors import InputError, quoted
from argscore.core.files import cache_folder

TEXTS_PER_COMMIT = 256


@contextmanager
def loading_pretrained(name: str) -> Iterator[None]:
    """Turn a failure to fetch or open a Hugging Face model into one message."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    # Its reports of unused and fresh weights describe what we asked for.
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model {quoted(name, 200)} ({reason}). "
            "Give a Hugging Face name that this machine can download, or a local folder."
        ) from None


class SentenceEncoder:
    """A sentence-transformers model, by name or folder, that loads on first use."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getstate__(self) -> dict[str, str]:
        """A worker process gets the name alone, not the weights."""
        return {"name": self.name}

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with loading_pretrained(self.name):
            return SentenceTransformer(self.name)

    @cached_property
    def _cache_file(self) -> Path:
        # Keyed by content, so a run's copy shares its original's cache and a retrained folder does not.
        weights = hashlib.sha256(str(self._model.max_seq_length).encode())
        for tensor in self._model.state_dict().values():
            weights.update(tensor.cpu().float().contiguous().numpy().data)
        return cache_folder() / f"embeddings-{weights.hexdigest()[:20]}.sqlite"

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return one float32 row per text."""
        if not texts:
            return self.embed([""])[:0]
        with closing(sqlite3.connect(self._cache_file, timeout=600)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
            keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
            lookup = "SELECT vector FROM vectors WHERE text = ?"
            missing = [text for text, key in keys.items() if not cache.execute(lookup, [key]).fetchone()]
            missing.sort(key=len)
            for start in track(range(0, len(missing), TEXTS_PER_COMMIT), "Embedding"):
                batch = missing[start : start + TEXTS_PER_COMMIT]
                rows = zip(map(keys.get, batch), map(bytes, self._embed_whole(batch)), strict=True)
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            stored = [cache.execute(lookup, [keys[text]]).fetchone()[0] for text in texts]
        return np.stack([np.frombuffer(vector, np.float32) for vector in stored])

    def _embed_whole(self, texts: list[str]) -> list[np.ndarray]:
        """Embed a text longer than the model's window in pieces, and average them by length."""
        pieces = [self._split(text) for text in texts]
        vectors = iter(self._model.encode([piece for text in pieces for piece in text], batch_size=16))
        return [
            np.average([next(vectors) for _ in text], axis=0, weights=[len(piece) or 1 for piece in text]).astype(
                np.float32
            )
            for text in pieces
        ]

    def _split(self, text: str) -> list[str]:
        """Halve a text, at a space where it has one, until every piece fits the window."""
        if len(self._model.tokenizer(text, verbose=False)["input_ids"]) <= self._model.max_seq_length:
            return [text]
        middle = len(text) // 2
        space = text.rfind(" ", middle // 2 + 1, middle + 1)
        cut = space if space > 0 else middle
        return self._split(text[:cut]) + self._split(text[cut:])
