"""A private Kaggle dataset with its kernel: a run to score with, or a config to train."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import argscore
from argscore.core.console import log
from argscore.core.errors import InputError, quoted
from argscore.core.files import write_json
from argscore.kaggle import kernel
from argscore.kaggle.checks import refuse_other_columns, refuse_own_files, try_kernel
from argscore.kaggle.wheels import download_wheels
from argscore.runs import migrate
from argscore.runs.copying import copy_without_rows
from argscore.runs.folder import RunFolder, refuse_sample_over
from argscore.runs.model import Model
from argscore.runs.ownership import output_folder
from argscore.runs.predictor import Predictor
from argscore.runs.summary import store_summary
from argscore.runs.task import Task

UNKNOWN_USER = "YOUR_KAGGLE_USERNAME"
# The kaggle client takes slugs and titles of up to 50 characters; this leaves room for the kernel's suffix.
LONGEST_SLUG = 43
DATASET_METADATA, KERNEL_METADATA = "dataset-metadata.json", "kernel-metadata.json"
# Users are told to put their name into the first two.
EDITABLE = (f"dataset/{DATASET_METADATA}", f"kernel/{KERNEL_METADATA}", f"dataset/{kernel.MARKER}")


@dataclass(frozen=True)
class Bundle:
    """A folder with `dataset/` and `kernel/`. `reference` is the dataset's name on Kaggle."""

    path: Path
    reference: str

    @classmethod
    def named(cls, path: Path, user: str | None, title: str) -> "Bundle":
        if user is not None and not re.fullmatch(r"[\w.-]+", user):
            raise InputError(f"--user is {quoted(user)}; expected the name in your Kaggle profile's address.")
        slug = re.sub(r"[^a-z0-9]+", "-", f"argscore {title}".lower())
        return cls(path, f"{user or UNKNOWN_USER}/{slug[:LONGEST_SLUG].strip('-')}")

    @property
    def commands(self) -> list[str]:
        """Those that upload it."""
        return [
            shlex.join(["kaggle", "datasets", "create", "-p", str(self.path / "dataset"), "--dir-mode", "zip"]),
            shlex.join(["kaggle", "kernels", "push", "-p", str(self.path / "kernel")]),
        ]


@contextmanager
def staging(bundle: Bundle, inputs: Sequence[Path]) -> Iterator[Path]:
    """Yield the folder to write, which replaces an earlier bundle once the block has finished."""
    for path in inputs:
        if path.resolve().is_relative_to((bundle.path / "dataset").resolve()):
            raise InputError(f"{path} lies inside the bundle that would be replaced. Name another --output.")
    stored = migrate.bundle_files(bundle.path / "dataset" / kernel.MARKER, EDITABLE)
    folder = output_folder(bundle.path, "bundle", editable=EDITABLE, also_written=stored)
    with folder.writing(["dataset/", "kernel/"]) as staged:
        yield staged
    if bundle.reference.startswith(f"{UNKNOWN_USER}/"):
        log.warning("Before uploading, replace %s in both metadata files, or bundle with --user.", UNKNOWN_USER)


def write_bundle(run: Predictor, folder: Path, user: str | None) -> Bundle:
    run.folder.refuse_outside("which hold no rows for the hidden test set that a kernel scores")
    refuse_other_columns(run.task.config, run.folder.path)
    run.announce()
    bundle, has_code = Bundle.named(folder, user, run.folder.path.resolve().name), bool(run.folder.user_models())
    if run.folder.header["sample"]:
        refuse_sample_over(folder / "dataset" / "run")
    if has_code:
        refuse_own_files(run)
    models = [folds[0] for member in run.members.values() for folds in member.models.values()]
    wants_gpu = any(model.wants_gpu for model in models)
    with staging(bundle, [run.folder.path]) as staged:
        copy_without_rows(run.folder, staged / "dataset" / "run")
        if run.summary:
            store_summary(RunFolder(staged / "dataset" / "run"), run.summary)
        write_dataset(staged / "dataset", bundle, run.task, models, allow_code=has_code)
        write_kernel(staged / "kernel", bundle, run.task, enable_gpu=wants_gpu)
        if has_code:
            try_kernel(run, staged, has_gpu=wants_gpu)
    return bundle


def write_dataset(folder: Path, bundle: Bundle, task: Task, models: Sequence[Model], **marked: Any) -> None:
    """Write what every dataset has. The kernel finds `marked` in its marker."""
    # Without the sample, the kernel cannot fall back to it.
    left_out = shutil.ignore_patterns("__pycache__", "shipped")
    shutil.copytree(Path(argscore.__file__).parent, folder / "package" / "argscore", ignore=left_out)
    packages = {module: package for model in models for module, package in model.extra_packages().items()}
    download_wheels(list(packages.values()), folder / "wheels")
    write_json(folder / kernel.MARKER, {"task": task.config.task, "data": task.slug, "wheels": packages, **marked})
    metadata = {"id": bundle.reference, "title": bundle.reference.partition("/")[2], "licenses": [{"name": "other"}]}
    write_json(folder / DATASET_METADATA, metadata)


def write_kernel(folder: Path, bundle: Bundle, task: Task, attached: Sequence[str] = (), **settings: Any) -> None:
    folder.mkdir()
    shutil.copy(kernel.__file__, folder / "kernel.py")
    metadata = {
        "id": f"{bundle.reference}-kernel",
        "title": f"{bundle.reference.partition('/')[2]}-kernel",
        "code_file": "kernel.py",
        "language": "python",
        "kernel_type": "script",
        "is_private": True,
        "enable_internet": False,
        "dataset_sources": [bundle.reference, *attached],
        "competition_sources": [task.slug] if task.config.task == "essays" else [],
    }
    write_json(folder / KERNEL_METADATA, metadata | settings)
