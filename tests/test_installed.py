"""The main job, from a built wheel and from a git URL, in a new environment outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from argscore.runs.published import ARCHIVE
from tests.support import QUICK, ROOT, SAMPLE, assert_valid, python, read_submission, read_text_table, sets


def wheel(folder):
    python("-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_train_infer_and_grade_with_the_packaged_presets_and_sample(tmp_path, source):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python("-m", "pip", "--python", environment, "install", "--no-deps", source(tmp_path / "dist"))
    # The dependencies are borrowed. A path file adds their folder without running its editable installs.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def run(program, *arguments):
        result = subprocess.run(
            [environment / "bin" / program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert run("python", "-c", "import argscore; print(argscore.__file__)").startswith(str(packages))
    assert (packages / "argscore/shipped/model/pretrained.zip").read_bytes() == ARCHIVE.read_bytes()
    run("argscore", "train", *sets(QUICK | {"folds": 2}), *(["--set", "models=lightgbm"] if source is git_url else []))
    run("argscore", "infer")
    assert_valid(read_submission(tmp_path / "submission.csv"), read_text_table(SAMPLE / "test.csv")["discourse_id"])
    run("argscore", "grade", SAMPLE / "test.csv", "--model", "outputs/default", "--output", "pages")
    assert len(list((tmp_path / "pages").glob("*.html"))) == 5
