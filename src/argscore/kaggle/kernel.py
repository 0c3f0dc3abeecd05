"""Score the attached data with the attached argscore bundle, or train its config first, and write submission.csv.

`argscore bundle` copies this file. It runs where argscore is not installed, so it imports only the
standard library until it has found the bundle. KAGGLE_INPUT_DIR overrides the mount for a local trial.
"""

import importlib.util
import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MARKER = "argscore-bundle.json"


def search(mount: Path) -> "tuple[list[Path], list[Path]]":
    """Return the bundles under the mount, and the CSV files outside them."""
    bundles, tables = [], []
    for folder, subfolders, names in os.walk(mount, followlinks=True):
        if MARKER in names:
            bundles.append(Path(folder))
            subfolders.clear()
        else:
            tables += [Path(folder, name) for name in names if name.lower().endswith(".csv")]
    return sorted(bundles), sorted(tables)


def is_debate(table: Path) -> bool:
    with table.open("rb") as stream:
        return b"related id" in stream.read(4096).lower()


def the_only(found: "list[Path]", what: str, mount: Path) -> Path:
    if len(found) != 1:
        listed = ", ".join(map(str, found)) or "none"
        sys.exit(f"Expected one {what} under {mount}; found {listed}. Attach exactly one to the kernel.")
    return found[0]


def find_input(marker: dict, tables: "list[Path]", mount: Path) -> Path:
    if marker["task"] == "debates":
        what, found = "folder of debates", sorted({table.parent for table in tables if is_debate(table)})
    else:
        what, found = "test.csv", [table for table in tables if table.name.lower() == "test.csv"]
    named = [path for path in found if marker["data"] in path.relative_to(mount).parts]
    return the_only(named or found, what, mount)


def install_missing(bundle: Path, packages: "dict[str, str]", target: Path) -> None:
    """Install from the bundle's wheels only what the image lacks, so that it keeps its own builds."""
    missing = [package for module, package in packages.items() if importlib.util.find_spec(module) is None]
    if missing:
        options = ["--no-index", "--no-deps", "--quiet", "--disable-pip-version-check", "--target", str(target)]
        wheels = ["--find-links", str(bundle / "wheels")]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *wheels, *missing], check=True)
        sys.path.append(str(target))


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("argscore needs Python 3.11 or later. Set the kernel's environment to the latest.")
    mount = Path(os.environ.get("KAGGLE_INPUT_DIR", "/kaggle/input")).absolute()
    bundles, tables = search(mount)
    bundle = the_only(bundles, f"bundle ({MARKER})", mount)
    marker = json.loads((bundle / MARKER).read_bytes())
    source = find_input(marker, tables, mount)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("argscore").setLevel(logging.INFO)
    # The mount is read-only, and whatever is left in the working folder becomes the kernel's output.
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARGSCORE_CACHE"] = scratch
        install_missing(bundle, marker["wheels"], Path(scratch, "packages"))
        sys.path.insert(0, str(bundle / "package"))
        import argscore
        from argscore.runs.submissions import submit

        try:
            if "train" in marker:
                from argscore.kaggle.training import train_in_kernel

                train_in_kernel(bundle, source, mount, Path(scratch), marker["train"])
                return
            os.environ["HF_HUB_OFFLINE"] = "1"
            # Whoever bundled the run has allowed its code.
            run = argscore.load(bundle / "run", allow_code=marker["allow_code"])
            submit(run.predictor, source, Path("submission.csv"))
        except argscore.InputError as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
