"""The one cache, for results that are slow to compute and safe to delete.

An entry is a folder that is named for the content of all its inputs. Past the cache's bound, the entries that have
gone longest unused are deleted, unless a running command has them open.
"""

import hashlib
import os
import re
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args

from argscore.core.errors import InputError, quoted
from argscore.core.files import digest, files_under, remove
from argscore.core.locks import Presence, locked, present_in

Kind = Literal["adaptation", "embeddings", "pretrained", "states", "study", "submission"]
# The cache's folder may hold the user's files too.
ENTRY = re.compile(rf"({'|'.join(get_args(Kind))})-[0-9a-f]{{20,}}\b.*")
GIGABYTES = 20
LOCK = ".argscore-lock"

_open: dict[Path, Presence] = {}


def entry(kind: Kind, inputs: Any) -> Path:
    """Return the folder for what is computed from `inputs`, which JSON can hold. It stays while this process runs."""
    cache = Path(os.environ.get("ARGSCORE_CACHE") or Path.home() / ".cache" / "argscore").absolute()
    folder = cache / f"{kind}-{digest(inputs)[:24]}"
    # A cache that was filled beforehand may be read-only.
    if folder.is_dir() and not os.access(folder, os.W_OK):
        return folder
    with locked(cache / LOCK):
        if not (folder in _open and folder.exists()):
            folder.mkdir(exist_ok=True)
            present_in(folder)  # clears up after earlier commands
            _open[folder] = Presence(folder)
        folder.touch()
        _trim(cache)
    return folder


def _trim(cache: Path) -> None:
    bound = os.environ.get("ARGSCORE_CACHE_GB") or str(GIGABYTES)
    if not re.fullmatch(r"\d*\.?\d+", bound):
        raise InputError(f"ARGSCORE_CACHE_GB is {quoted(bound)}; expected a number of gigabytes, such as {GIGABYTES}.")
    entries = sorted((each for each in cache.iterdir() if ENTRY.fullmatch(each.name)), key=os.path.getmtime)
    sizes = [sum(map(_size, files_under(each))) for each in entries]
    excess = sum(sizes) - float(bound) * 1e9
    for each, size in zip(entries, sizes, strict=True):
        if excess > 0 and not present_in(each):
            remove(each)
            excess -= size


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0  # another command's scratch file


class Store:
    """An entry that holds many small results, as bytes by the bytes that each was computed from."""

    def __init__(self, kind: Kind, inputs: Any) -> None:
        self._file, self._lock = entry(kind, inputs) / "results.sqlite", threading.Lock()
        with self._using():
            self._store = sqlite3.connect(self._file, timeout=600, check_same_thread=False)
            weakref.finalize(self, self._store.close)
            self._store.execute("CREATE TABLE IF NOT EXISTS results (source BLOB PRIMARY KEY, result BLOB)")

    def __contains__(self, source: bytes) -> bool:
        return self._select("1", source) is not None

    def __getitem__(self, source: bytes) -> bytes:
        if (row := self._select("result", source)) is None:
            raise KeyError(source)
        return row[0]

    def update(self, results: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(hashlib.sha256(source).digest(), result) for source, result in results]
        with self._using(), self._store:
            self._store.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    def _select(self, column: str, source: bytes) -> Any:
        with self._using():
            query = f"SELECT {column} FROM results WHERE source = ?"
            return self._store.execute(query, [hashlib.sha256(source).digest()]).fetchone()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self._file}: {error}. Free some space, delete this cache, or set ARGSCORE_CACHE to another folder."
            ) from None
