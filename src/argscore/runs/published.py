"""A run as one small archive, with nothing of its training rows, and with adapters in place of its encoder."""

import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from argscore.core.console import log
from argscore.core.errors import InputError, naming_write_errors
from argscore.core.files import cache_folder, digest, file_digest, replacing
from argscore.core.locations import SHIPPED
from argscore.encoders.store import ADAPTED, ADAPTERS
from argscore.evaluation.stack import CONTEXT
from argscore.runs import names
from argscore.runs.folder import RunFolder
from argscore.runs.parts import checked_part, read_sealed, write_sealed, writing_part

PRETRAINED = "pretrained"
ARCHIVE = SHIPPED / "model" / f"{PRETRAINED}.zip"
# These have an entry for each training row.
PRIVATE = (names.HELD_OUT, names.TRAITS, CONTEXT)
ENCODER_FILES = ["config.json", "model.safetensors", "tokenizer*", "vocab.*", "merges.txt"]


def publish(run: RunFolder, archive: Path) -> None:
    """`run` is finished, reads only its adapted encoder, and has no stack."""
    parts = [run.path / names.SHARED, *(file.parent for file in run.path.glob(f"{names.FOLDS}/*/*/{names.MANIFEST}"))]
    files = [part / name for part in parts for name in checked_part(part)["files"] if name not in PRIVATE]
    files += [run.path / name for name in (names.HEADER, names.CONFIG, names.SECOND_LEVEL)]
    with replacing(archive) as scratch, zipfile.ZipFile(scratch, "w") as packed:
        for file in sorted(files):
            if not file.is_relative_to(run.path / names.SHARED / ADAPTED):
                # Without a date, equal runs make equal archives.
                entry = zipfile.ZipInfo(file.relative_to(run.path).as_posix())
                packed.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED, 9)


def shipped_run() -> Path:
    """Return the shipped model as a whole run, which its first use unpacks into the cache."""
    if not ARCHIVE.is_file():
        raise InputError(f"{ARCHIVE} is missing. Install argscore again, or name a run of your own with --model.")
    home = cache_folder() / f"{PRETRAINED}-{file_digest(ARCHIVE)[:20]}"
    run = home / PRETRAINED
    if not run.exists():
        home.mkdir(exist_ok=True)
        with FileLock(home / "lock"):
            if not run.exists():
                with tempfile.TemporaryDirectory(dir=home) as scratch, naming_write_errors(home):
                    _unpack(ARCHIVE, Path(scratch)).rename(run)
    return run


def _unpack(archive: Path, scratch: Path) -> Path:
    """The encoder's last digits depend on the processor, so every checksum is made anew."""
    from argscore.encoders.adapters import store_merged

    given, run = scratch / "given", scratch / "run"
    shutil.unpack_archive(archive, given, "zip")
    shared = given / names.SHARED
    store_merged(shared / ADAPTERS, _downloaded(shared / ADAPTERS), shared / ADAPTED)
    header = read_sealed(given / names.HEADER) | {"published": True}
    write_sealed(run / names.HEADER, header)
    (given / names.CONFIG).rename(run / names.CONFIG)

    def seal(part: Path, built_on: dict[str, Any]) -> None:
        with writing_part(run / part.relative_to(given), scratch / "part", built_on) as folder:
            for entry in part.iterdir():
                entry.rename(folder / entry.name)

    seal(shared, {"run": digest(header)})
    identity = RunFolder(run).identity
    for part in sorted(given.glob(f"{names.FOLDS}/*/*")):
        seal(part, identity | {"fold": part.parent.name})
    summary = read_sealed(given / names.SECOND_LEVEL)
    write_sealed(run / names.SECOND_LEVEL, summary | {"models": RunFolder(run).models_digest()})
    return run


def _downloaded(adapters: Path) -> str:
    """Return the folder of the very version of the encoder that the adapters fit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.constants import HF_HUB_CACHE

    from argscore.encoders.adapters import Base

    name, _, revision = Base.of(adapters)
    if revision is None:
        return name
    log.info("Setting up %s, once. It needs %s from Hugging Face.", PRETRAINED, name)
    try:
        return snapshot_download(name, revision=revision, allow_patterns=ENCODER_FILES)
    except Exception as error:  # the hub's client has its own errors, and those of whichever HTTP library it uses
        patterns = " ".join(f"--include '{pattern}'" for pattern in ENCODER_FILES)
        raise InputError(
            f"The {PRETRAINED} model needs {name} (500 MB) from Hugging Face, which could not be downloaded "
            f"({type(error).__name__}). Connect to the internet once. Or, on a computer that is connected, run "
            f"`hf download {name} --revision {revision} {patterns}`, and copy the folder "
            f"~/.cache/huggingface/hub from there to {HF_HUB_CACHE} on this one."
        ) from None
