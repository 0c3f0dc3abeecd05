"""Writing a submission without losing a file of the user's.

Kaggle's format has no room for a mark, so the cache keeps the digest of each one that is written, and whether it
came from the sample. Any other file of predictions is set aside, and what is no such file is refused.
"""

from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from argscore.core.cache import Store
from argscore.core.console import is_main_process, log
from argscore.core.errors import InputError
from argscore.core.files import Location, file_digest, replacing
from argscore.core.locations import is_sample
from argscore.core.tables import SUFFIXES, write_table
from argscore.runs.names import OUT_OF_FOLD
from argscore.runs.ownership import is_run, refuse_run_file
from argscore.runs.predictor import Predictor

REAL, SAMPLE = b"real", b"sample"


def submit(run: Predictor, source: Location, file: Path) -> None:
    columns = [run.task.id_column, *run.task.labels]
    _refuse_path(file, source, columns)
    submission = run.submission(source)
    if is_main_process():
        # The user may have saved something there meanwhile.
        _refuse_path(file, source, columns)
        _write(file, submission, source, by_sample_run=run.folder.header["sample"])
    log.info("Wrote %s rows to %s.", f"{len(submission):,}", file)


def _refuse_path(file: Path, source: Location, columns: list[str]) -> None:
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file to write.")
    refuse_run_file(file)
    # With an oof.csv, a notebook's predictions are an input of `compare` and `blend`.
    is_outside = (file.parent / OUT_OF_FOLD).exists() and not is_run(file.parent)
    if file.exists() and not _origin(file) and (is_outside or _predicted_ids(file, columns) is None):
        is_input = isinstance(source, Path) and file.resolve().is_relative_to(source.resolve())
        what = "holds input data" if is_input else "is not a submission that argscore wrote"
        raise InputError(f"{file} {what}, and would be replaced. Move it, or name another --output.")
    if file.suffix.lower() in {*SUFFIXES, ".zip"} - {".csv"}:
        raise InputError(f"{file}: a submission is a CSV file. End its name in .csv.")


def _write(file: Path, submission: pd.DataFrame, source: Location, *, by_sample_run: bool) -> None:
    sample_ids = submission.iloc[:, 0].tolist() if is_sample(source) else None
    origin, earlier = SAMPLE if sample_ids or by_sample_run else REAL, file.exists() and _origin(file)
    # With no record of where it came from, a file is known to be the sample's only by its ids.
    may_be_real = earlier == REAL or (earlier is None and _predicted_ids(file, list(submission)) != sample_ids)
    if origin == SAMPLE and may_be_real:
        raise InputError(
            f"{file} may hold real predictions, and these come from the model-written sample. "
            "Name another --output, or delete that file."
        )
    with replacing(file) as scratch:
        write_table(scratch, submission)
        if earlier is None and file_digest(file) != file_digest(scratch):
            names = (file.with_stem(f"{file.stem}.earlier-{number}") for number in count(1))
            kept = file.rename(next(name for name in names if not name.exists()))
            log.warning("argscore has no record of writing %s, so that file is kept as %s.", file, kept.name)
        # Scoring must work where the cache cannot be written.
        with suppress(OSError, InputError):
            Store("submission", None).update([(file_digest(scratch).encode(), origin)])
    if sample_ids:
        log.warning("%s rates the model-written sample, so it is no real submission.", file)


def _origin(file: Path) -> bytes | None:
    """Say what argscore made this file from, if it did. An empty file holds as little to lose as the sample's."""
    if not file.is_file():
        return None
    if not file.stat().st_size:
        return SAMPLE
    with suppress(OSError, InputError, KeyError):
        return Store("submission", None)[file_digest(file).encode()]
    return None


def _predicted_ids(file: Path, columns: list[str]) -> list[str] | None:
    """Return the ids if the file holds predictions. A solution is certain, and Kaggle's example does not sum to 1."""
    with suppress(OSError, ValueError):
        if file.is_file() and list(table := pd.read_csv(file, dtype=str, keep_default_na=False)) == columns:
            numbers = table.iloc[:, 1:].to_numpy(float)
            if np.allclose(numbers.sum(axis=1), 1, rtol=0, atol=1e-9) and (numbers % 1).any():
                return table.iloc[:, 0].tolist()
    return None
