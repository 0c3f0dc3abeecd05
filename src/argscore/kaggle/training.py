"""What a training kernel does: go on from an earlier version's output, train until time is up, and score."""

import os
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import yaml

import argscore
from argscore.core.config import own_settings, with_paths_replaced
from argscore.core.console import log
from argscore.core.errors import InputError, some_of
from argscore.core.files import copy_folder, remove, write_text
from argscore.runs.names import CONFIG, HEADER
from argscore.runs.submissions import submit

MOUNT = "/kaggle/input/"
# In the dataset: the config, with the encoders and the user's code that it names.
RECIPE = "recipe"
# In the kernel's output. The cache holds the stages that all folds share, and goes once the run is whole.
RUN, CACHE, SUBMISSION = "run", "argscore-cache", "submission.csv"
# Kaggle packs an output that has many files.
PACKED = "_output_.zip"


def train_in_kernel(bundle: Path, source: Path, mount: Path, scratch: Path, plan: dict[str, Any]) -> None:
    """`source` is what to score, and the training data lies beside it. The output goes to the working folder."""
    output, data = Path.cwd(), source if source.is_dir() else source.parent
    attached = {path: _attached(path, mount) for path in plan["attached"]}
    settings = with_paths_replaced(own_settings(bundle / RECIPE / CONFIG), attached)
    write_text(scratch / CONFIG, yaml.safe_dump(settings))
    if not (output / RUN).exists():
        _take_up_earlier(mount, output, scratch, {bundle, *map(Path, attached.values())})
    arguments = ["train", "--config", scratch / CONFIG, "--input", data, "--output", output / RUN]
    environment = {"ARGSCORE_CACHE": str(output / CACHE), "PYTHONDONTWRITEBYTECODE": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    with chdir(bundle / RECIPE):
        is_finished = _ran_to_its_end([*_launcher(), *arguments], environment, 3600 * plan["hours"])
        # An encoder's states are large, and quick to compute again.
        for entry in [output / CACHE] if is_finished else (output / CACHE).glob("states-*"):
            remove(entry)
        if (output / RUN / HEADER).exists() and (run := argscore.load(output / RUN, allow_code=True)).predictor.folds:
            submit(run.predictor, source, output / SUBMISSION)
    if not is_finished:
        log.warning(
            "Stopped before the run was whole. To go on, add this kernel's id to kernel_sources in "
            "kernel-metadata.json, or its output as an input on its page, and run it again."
        )


def _attached(path: str, mount: Path) -> str:
    """A dataset lies directly under the mount, or under datasets/OWNER."""
    parts = Path(path).relative_to(MOUNT).parts
    inner = Path(*parts[2:] if parts[0] == "datasets" else parts)
    for folder in (mount, *sorted(mount.glob("datasets/*"))):
        if (folder / inner).exists():
            return str(folder / inner)
    raise InputError(f"The config names {path}, which is not there. Attach its dataset to the kernel.")


def _take_up_earlier(mount: Path, output: Path, scratch: Path, attached: set[Path]) -> None:
    found: list[Path] = []
    for folder, subfolders, names in os.walk(mount, followlinks=True):
        if PACKED in names:
            zipfile.ZipFile(Path(folder, PACKED)).extractall(unpacked := scratch / f"output-{len(found)}")
            found += [unpacked] * (unpacked / RUN / HEADER).exists()
        elif Path(folder) in attached:
            subfolders.clear()
        elif Path(folder, RUN, HEADER).exists() and Path(folder, RUN) not in attached:
            found.append(Path(folder))
    if len(found) > 1:
        raise InputError(f"Several earlier outputs are attached: {some_of(found)}. Keep only the latest.")
    for earlier in found:
        log.info("Going on from %s.", earlier)
        for name in (CACHE, RUN):
            copy_folder(earlier / name, output / name)


def _launcher() -> list[Any]:
    """A process for each GPU."""
    import torch

    processes = int(os.environ.get("ARGSCORE_PROCESSES") or torch.cuda.device_count())
    if processes < 2:
        return [sys.executable, "-m", "argscore"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The machine's own name may not resolve without a network.
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    return [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}", *address, "-m", "argscore"]


def _ran_to_its_end(command: list[Any], environment: dict[str, str], seconds: float) -> bool:
    """Training may be stopped at any moment. The kernel must then end well, or Kaggle keeps none of its output."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment) as training:
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            training.wait(seconds)
        signal.signal(signal.SIGTERM, previous)
        status = training.poll()
        training.terminate()
    if status not in (0, None, -signal.SIGTERM):
        raise InputError(
            f"Training failed with status {status}, and its message is above. If that is about a run with other "
            f"settings or data, detach the earlier output, or on your own computer move {RUN}/ away."
        )
    return status == 0
