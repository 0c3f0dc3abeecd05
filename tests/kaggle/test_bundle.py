import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import argscore
from argscore.kaggle import kernel
from tests.support import DEBATES, SAMPLE, assert_same, cli, read_submission, refusal, snapshot

SLUG = "feedback-prize-effectiveness"
LAYOUTS = {"flat": ("{}", "mine"), "nested": ("competitions/{}", "datasets/someone/mine")}
ABSENT_ON_KAGGLE = (
    "argscore",
    "_argscore",
    "_editable",
    "torch_geometric",
    "pysat",
    "python_sat",
    "pysolvers",
    "gensim",
    "peft",
)
NO_NETWORK = """
import socket
def refuse(*_, **__): raise SystemExit("the kernel used the network")
socket.socket.connect = socket.getaddrinfo = refuse
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A Python with our environment's packages, but for this one and those that Kaggle lacks."""
    folder = tmp_path_factory.mktemp("image")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith((*ABSENT_ON_KAGGLE, "sitecustomize")):
            (packages / entry.name).symlink_to(entry)
    (packages / "sitecustomize.py").write_text(NO_NETWORK)
    python = folder / "bin" / "python"
    assert subprocess.run([python, "-I", "-c", "import argscore"], capture_output=True).returncode
    return python


def run_kernel(python, script, mount, working):
    """Where the system allows it, the kernel gets no network device and a truly read-only mount."""
    working.mkdir()
    command = [python, script]
    if shutil.which("unshare") and not subprocess.run(["unshare", "-rnm", "true"], capture_output=True).returncode:
        bind = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
        command = ["unshare", "-rnm", "sh", "-c", bind, mount, *command]
    home = working.parent / "empty-home"
    environment = {"PATH": os.environ["PATH"], "HOME": home, "KAGGLE_INPUT_DIR": mount, "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=working, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("default_run", "flat"),
        ("fast_run", "nested"),
        ("transformer_run", "nested"),
        ("frozen_run", "flat"),
        ("adapted_run", "flat"),
        ("debate_run", "flat"),
    ],
)
def test_the_kernel_gives_what_infer_gives(request, tmp_path, image, name, layout):
    run, mount = request.getfixturevalue(name), tmp_path / "input"
    cli("bundle", run, "--output", tmp_path / "bundle")
    data, dataset = (mount / place.format("vivesdebate" if name == "debate_run" else SLUG) for place in LAYOUTS[layout])
    left_out = shutil.ignore_patterns("sample_submission.csv", "debates")
    shutil.copytree(DEBATES if name == "debate_run" else SAMPLE, data, ignore=left_out)
    shutil.copytree(tmp_path / "bundle" / "dataset", dataset)
    (dataset / "test.csv").write_text("a decoy inside the bundle")
    before = snapshot(mount)
    result = run_kernel(image, tmp_path / "bundle" / "kernel" / "kernel.py", mount, tmp_path / "working")
    assert result.returncode == 0, result.stderr
    assert os.listdir(tmp_path / "working") == ["submission.csv"]  # noqa: PTH208
    assert snapshot(mount) == before
    cli("infer", "--model", run, "--input", data, "--output", tmp_path / "expected.csv")
    assert_same(
        read_submission(tmp_path / "working" / "submission.csv"), read_submission(tmp_path / "expected.csv"), 1e-6
    )


def test_the_kernel_never_falls_back_to_the_sample(tmp_path, image, fast_run):
    cli("bundle", fast_run, "--output", tmp_path / "input")
    result = run_kernel(image, tmp_path / "input" / "kernel" / "kernel.py", tmp_path / "input", tmp_path / "working")
    assert "Expected one test.csv" in result.stderr
    assert result.returncode == 1
    assert not (tmp_path / "working" / "submission.csv").exists()


def test_the_competitions_table_wins_over_another_datasets(tmp_path):
    tables = [tmp_path / "a" / "test.csv", tmp_path / SLUG / "test.csv"]
    assert kernel.find_input({"task": "essays", "data": SLUG}, tables, tmp_path) == tables[1]


def test_metadata_and_upload_commands(tmp_path, fast_run):
    folder = tmp_path / "my bundle"
    assert cli("bundle", fast_run, "--output", folder, "--user", "someone").stdout.splitlines() == [
        f"kaggle datasets create -p '{folder}/dataset' --dir-mode zip",
        f"kaggle kernels push -p '{folder}/kernel'",
    ]
    dataset, script = (
        json.loads((folder / part / f"{part}-metadata.json").read_text()) for part in ("dataset", "kernel")
    )
    assert dataset == {"id": "someone/argscore-fast", "title": "argscore-fast", "licenses": [{"name": "other"}]}
    assert (script["is_private"], script["enable_internet"]) == (True, False)
    assert (script["dataset_sources"], script["competition_sources"]) == ([dataset["id"]], [SLUG])
    assert script["id"] == f"someone/{script['title']}"


def test_a_bundle_replaces_a_bundle_and_nothing_else(tmp_path, fast_run):
    for _ in range(2):
        cli("bundle", fast_run, "--output", tmp_path)
    (tmp_path / "dataset" / kernel.MARKER).unlink()
    assert "did not write" in refusal("bundle", fast_run, "--output", tmp_path)


@pytest.mark.parametrize("name", ["dataset/notes.txt", "dataset/run/notes.txt", "kernel/kernel.py", "kernel/mine.py"])
@pytest.mark.parametrize("lists_files", [True, False])
def test_a_file_that_the_user_added_or_edited_is_not_replaced(tmp_path, fast_run, name, lists_files):
    cli("bundle", fast_run, "--output", tmp_path)
    if not lists_files:
        (tmp_path / "dataset" / kernel.MARKER).write_text("{}")
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    assert name in refusal("bundle", fast_run, "--output", tmp_path)
    assert snapshot(tmp_path) == before


def test_a_bundle_whose_marker_lists_no_files_is_replaced_but_not_from_inside(tmp_path, fast_run):
    cli("bundle", fast_run, "--output", tmp_path)
    (tmp_path / "dataset" / kernel.MARKER).write_text("{}")
    cli("bundle", fast_run, "--output", tmp_path)
    assert "inside the bundle" in refusal("bundle", tmp_path / "dataset" / "run", "--output", tmp_path)


def test_the_kernel_runs_a_users_model_and_feature(tmp_path, image, own_run, own_project):
    assert "--allow-code" in refusal("bundle", own_run, "--output", tmp_path / "bundle")
    bundled = cli("bundle", own_run, "--output", tmp_path / "bundle", "--allow-code")
    assert "reads hint, tutor, which Kaggle's test.csv lacks" in bundled.stderr
    shutil.copytree(own_project / "data", tmp_path / "input" / SLUG)
    shutil.copytree(tmp_path / "bundle" / "dataset", tmp_path / "input" / "mine")
    result = run_kernel(image, tmp_path / "bundle" / "kernel" / "kernel.py", tmp_path / "input", tmp_path / "working")
    assert result.returncode == 0, result.stderr
    expected = argscore.load(own_run, allow_code=True).predict(own_project / "data")
    assert_same(read_submission(tmp_path / "working" / "submission.csv"), expected, 1e-6)
