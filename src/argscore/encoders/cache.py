"""Results of an encoder, kept on disk by what they were computed from, so that none is computed twice."""

import hashlib
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from argscore.core.errors import InputError
from argscore.core.files import cache_folder


class DiskCache:
    """Bytes by bytes. It is named by the model's weights, so a copy shares it and a retrained model does not."""

    def __init__(self, kind: str, model: Any, settings: object) -> None:
        """`settings` must print whatever else changes a result."""
        from argscore.training.weights import weights_digest

        self._file = cache_folder() / f"{kind}-{weights_digest(model, settings)}.sqlite"
        self._lock = threading.Lock()
        with self._using():
            self._store = sqlite3.connect(self._file, timeout=600, check_same_thread=False)
            weakref.finalize(self, self._store.close)
            self._store.execute("CREATE TABLE IF NOT EXISTS results (source BLOB PRIMARY KEY, result BLOB)")

    def __contains__(self, source: bytes) -> bool:
        return self._select("1", source) is not None

    def __getitem__(self, source: bytes) -> bytes:
        return self._select("result", source)[0]

    def update(self, results: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(_hashed(source), result) for source, result in results]
        with self._using(), self._store:
            self._store.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)

    def _select(self, column: str, source: bytes) -> Any:
        with self._using():
            return self._store.execute(f"SELECT {column} FROM results WHERE source = ?", [_hashed(source)]).fetchone()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self._file}: {error}. Free some space, delete this cache, or set ARGSCORE_CACHE to another folder."
            ) from None


def _hashed(source: bytes) -> bytes:
    return hashlib.sha256(source).digest()
