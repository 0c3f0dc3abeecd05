"""A run as one small archive, with nothing of its training rows, and with adapters in place of its encoder."""

import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Final

from argscore.core import cache
from argscore.core.console import log
from argscore.core.errors import InputError
from argscore.core.files import file_digest, replacing
from argscore.core.locations import SHIPPED
from argscore.core.locks import locked
from argscore.encoders.store import ADAPTED, ADAPTERS
from argscore.runs import migrate, names
from argscore.runs.copying import public_files, write_public
from argscore.runs.folder import RunFolder
from argscore.runs.parts import read_sealed, write_sealed

PRETRAINED: Final = "pretrained"
ARCHIVE = SHIPPED / "model" / f"{PRETRAINED}.zip"
ENCODER_FILES = ["config.json", "model.safetensors", "tokenizer*", "vocab.*", "merges.txt"]


def publish(run: RunFolder, archive: Path) -> None:
    """`run` has a full fit, and reads only its adapted encoder. Of the folds, only what they measured is kept."""
    entries = [run.path / name for name in (names.HEADER, names.CONFIG, names.SECOND_LEVEL)]
    for part, listed in public_files(run).items():
        is_fold = part.parent.name.isdecimal() and part.name != names.SHARED
        entries += [part, *(part / name for name in listed if not is_fold or name == names.COMPONENT_SCORES)]
    with replacing(archive) as scratch, zipfile.ZipFile(scratch, "w") as packed:
        for entry in sorted(entries):
            # Without a date, equal runs make equal archives.
            name = entry.relative_to(run.path).as_posix()
            if entry.is_dir():
                packed.mkdir(name)
            elif not entry.is_relative_to(run.path / names.SHARED / ADAPTED):
                packed.writestr(zipfile.ZipInfo(name), entry.read_bytes(), zipfile.ZIP_DEFLATED, 9)


def shipped_run() -> Path:
    """Return the shipped model as a whole run, which its first use unpacks into the cache."""
    if not ARCHIVE.is_file():
        raise InputError(f"{ARCHIVE} is missing. Install argscore again, or name a run of your own with --model.")
    home = cache.entry(PRETRAINED, [file_digest(ARCHIVE), migrate.FORMAT])
    run = home / PRETRAINED
    if not run.exists():
        with locked(home / "lock"), tempfile.TemporaryDirectory(dir=home) as given:
            if not run.exists():
                with replacing(run, home / "partial") as folder:
                    _unpack(Path(given), folder)
    return run


def _unpack(given: Path, run: Path) -> None:
    """The encoder's last digits depend on the processor, so every checksum is made anew."""
    from argscore.encoders.adapters import store_merged

    shutil.unpack_archive(ARCHIVE, given, "zip")
    shared = given / names.SHARED
    store_merged(shared / ADAPTERS, _downloaded(shared / ADAPTERS), shared / ADAPTED)
    parts = [shared, *sorted(given.glob(f"{names.FOLDS}/*/*"))]
    files = {part: [str(file.relative_to(part)) for file in part.rglob("*") if file.is_file()] for part in parts}
    write_public(given, read_sealed(given / names.HEADER), files, run)
    summary = read_sealed(given / names.SECOND_LEVEL)
    write_sealed(run / names.SECOND_LEVEL, summary | {"models": RunFolder(run).models_digest()})


def _downloaded(adapters: Path) -> str:
    """Return the folder of the very version of the encoder that the adapters fit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.constants import HF_HUB_CACHE

    from argscore.encoders.adapters import Base
    from argscore.encoders.loading import download_failure

    name, _, revision, _ = Base.of(adapters)
    if revision is None:
        return name
    log.info("Setting up %s, once. It needs %s from Hugging Face.", PRETRAINED, name)
    try:
        return snapshot_download(name, revision=revision, allow_patterns=ENCODER_FILES)
    except Exception as error:  # the hub's client has its own errors, and those of whichever HTTP library it uses
        patterns = " ".join(f"--include '{pattern}'" for pattern in ENCODER_FILES)
        raise InputError(
            f"The {PRETRAINED} model needs {name} (500 MB) from Hugging Face, which could not be downloaded. "
            f"{download_failure(error) or f'{type(error).__name__}: {error}.'} Or, on another computer, run "
            f"`hf download {name} --revision {revision} {patterns}`, and copy the folder "
            f"~/.cache/huggingface/hub from there to {HF_HUB_CACHE} on this one."
        ) from None
