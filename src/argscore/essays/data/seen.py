"""A record of the essays that an encoder learnt from. It knows them again, and holds none of their words."""

import heapq
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from argscore.core.arrays import write_arrays
from argscore.core.copies import runs_of_words
from argscore.core.errors import InputError, counted, some_of
from argscore.essays.data.batch import EssayBatch

SEEN = "seen_essays.safetensors"
# A sketch is the smallest hashes of an essay's runs of words. Two essays that copy one source share fewer of them.
SKETCH, LEAST_SHARED = 16, 14


def record_seen(texts: Sequence[str], folder: Path) -> None:
    write_arrays(folder / SEEN, {"sketches": _sketches(texts)})


def count_seen(folder: Path) -> int:
    return len(load_file(folder / SEEN)["sketches"])


def refuse_seen(training: EssayBatch, folder: Path) -> None:
    """An essay's score and spans give its labels away, so an encoder that learnt them would flatter every fold."""
    if not (folder / SEEN).is_file():
        return
    sketches = np.concatenate([_sketches(training.essay_texts), load_file(folder / SEEN)["sketches"]])
    rows, hashes = np.repeat(np.arange(len(sketches)), SKETCH), np.unique(sketches.ravel(), return_inverse=True)[1]
    has, count = sparse.csr_array((np.ones(len(rows)), (rows, hashes))).sign(), len(training.essay_ids)
    shared = (has[:count] @ has[count:].T).tocoo()
    if seen := [training.essay_ids[essay] for essay in np.unique(shared.row[shared.data >= LEAST_SHARED])]:
        raise InputError(
            f"{folder} has learnt from {counted(len(seen), 'training essay')} ({some_of(seen, 3)}), so this run's "
            "scores would flatter it. Take those out of the training table, or adapt anew with further_essays."
        )


def _sketches(texts: Sequence[str]) -> np.ndarray:
    hashes = ({zlib.crc32(" ".join(run).encode()) for run in runs_of_words(text)} for text in texts)
    return np.array([np.resize(heapq.nsmallest(SKETCH, each), SKETCH) for each in hashes], np.uint32).reshape(
        -1, SKETCH
    )
