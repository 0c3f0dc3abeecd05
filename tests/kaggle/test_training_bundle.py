import json
import shutil
import time

import pytest

import argscore
from argscore.kaggle import training
from tests.kaggle.simulation import SLUG, kaggle_image, run_kernel, start_kernel
from tests.support import QUICK, SAMPLE, assert_same, cli, pooled, read_submission, refusal, sets, snapshot, tiny


def about(metrics):
    """Another process may add up in another order, which moves the last digit."""
    return json.loads(json.dumps(metrics), parse_float=lambda text: pytest.approx(float(text), rel=1e-11))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return kaggle_image(tmp_path_factory.mktemp("image"))


def mounted(bundle, mount):
    shutil.copytree(SAMPLE, mount / "competitions" / SLUG, ignore=shutil.ignore_patterns("debates"))
    shutil.copytree(bundle / "dataset", mount / "datasets/someone/mine")
    return bundle / "kernel/kernel.py", mount


def metadata(bundle):
    return json.loads((bundle / "kernel/kernel-metadata.json").read_text())


def test_the_kernel_trains_what_train_does(tmp_path, image, fast_run):
    cli("bundle", "--train", "fast", "--output", tmp_path / "bundle", "--user", "someone", *sets(QUICK))
    assert not (metadata(tmp_path / "bundle")["enable_internet"] or metadata(tmp_path / "bundle")["enable_gpu"])
    result = run_kernel(image, *mounted(tmp_path / "bundle", tmp_path / "input"), tmp_path / "working")
    assert result.returncode == 0, result.stderr
    assert sorted(entry.name for entry in (tmp_path / "working").iterdir()) == ["run", "submission.csv"]
    assert argscore.load(tmp_path / "working/run").metrics == about(argscore.load(fast_run).metrics)
    assert_same(read_submission(tmp_path / "working/submission.csv"), argscore.load(fast_run).predict(SAMPLE))


def test_two_processes_adapt_an_attached_encoder_and_a_second_version_goes_on(
    tmp_path, monkeypatch, image, encoder, further_table
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "waiting.py").write_text(
        "import os, pathlib, time\n"
        "def slow(logits, targets):\n"
        "    if 'WAIT_AFTER' in os.environ and pathlib.Path(os.environ['WAIT_AFTER']).exists(): time.sleep(600)\n"
        "    assert os.environ.get('WORLD_SIZE') == os.environ.get('ARGSCORE_PROCESSES')\n"
        "    return -(logits.log_softmax(dim=1) * targets).sum(dim=1)\n"
    )
    own = {"models": ["transformer", "pooled_network"], "folds": 2, "segmenter.kind": "none", "loss": "waiting:slow"}
    settings = pooled(encoder, "/kaggle/input/more/essays.csv") | QUICK | tiny(encoder) | own
    bundle = argscore.bundle(train=settings, attach="someone/more", user="someone").path.absolute()
    assert metadata(bundle).items() >= {"enable_internet": False, "machine_shape": "NvidiaTeslaT4"}.items()
    assert metadata(bundle)["dataset_sources"] == ["someone/argscore-train-run", "someone/more"]
    script, mount = mounted(bundle, tmp_path / "input")
    shutil.copytree(further_table.parent, mount / "datasets/someone/more")
    (tmp_path / "waiting.py").unlink()

    fold = tmp_path / "first/run/folds/0/scorer"
    with start_kernel(image, script, mount, tmp_path / "first", ARGSCORE_PROCESSES="2", WAIT_AFTER=fold) as first:
        while first.poll() is None and not fold.exists():
            time.sleep(0.2)
        first.terminate()
        message = first.communicate()[1]
    assert first.returncode == 0, message
    assert "kernel_sources" in message
    assert message.count("Adapting") == 1
    assert (tmp_path / "first/submission.csv").exists()
    assert [entry.name[:10] for entry in (tmp_path / "first/argscore-cache").glob("[!.]*")] == ["adaptation"]

    shutil.copytree(tmp_path / "first", mount / "notebooks/someone/argscore-train-run-kernel")
    second = run_kernel(image, script, mount, tmp_path / "second")
    assert second.returncode == 0, second.stderr
    assert "Resuming: 1 of 2" in second.stderr
    assert snapshot(tmp_path / "second/run/folds/0") == snapshot(tmp_path / "first/run/folds/0")
    run = argscore.load(tmp_path / "second/run")
    assert run.metrics["scorer"]["essays"]
    assert_same(read_submission(tmp_path / "second/submission.csv"), run.predict(SAMPLE), 1e-6)


def test_the_kernel_ends_well_when_its_time_is_up(tmp_path, image):
    cli("bundle", "--train", "default", "--hours", 0.0001, "--output", tmp_path / "bundle")
    result = run_kernel(image, *mounted(tmp_path / "bundle", tmp_path / "input"), tmp_path / "working")
    assert (result.returncode, "Stopped before the run was whole" in result.stderr) == (0, True)


def test_an_output_that_kaggle_packed_is_taken_up_but_not_one_of_two(tmp_path, fast_run):
    shutil.copytree(fast_run, tmp_path / "earlier/run")
    shutil.make_archive(tmp_path / "input/notebooks/me/first/_output_", "zip", tmp_path / "earlier")
    training._take_up_earlier(tmp_path / "input", tmp_path / "working", tmp_path / "scratch", set())
    assert argscore.load(tmp_path / "working/run").metrics == about(argscore.load(fast_run).metrics)
    shutil.move(tmp_path / "earlier", tmp_path / "input")
    with pytest.raises(argscore.InputError, match="Several earlier outputs"):
        training._take_up_earlier(tmp_path / "input", tmp_path / "again", tmp_path / "scratch", set())


def test_a_kernel_that_is_tried_at_home_spares_a_file_in_its_way(tmp_path, fast_run):
    (tmp_path / "submission.csv").write_text("my,own\n1,2\n")
    with pytest.raises(argscore.InputError, match=r"submission\.csv"):
        training.submit(argscore.load(fast_run).predictor, SAMPLE / "test.csv", tmp_path / "submission.csv")
    assert (tmp_path / "submission.csv").read_text() == "my,own\n1,2\n"


def test_an_encoder_from_the_hub_turns_the_internet_on(tmp_path):
    assert "FacebookAI/roberta-large" in cli("bundle", "--train", "large", "--output", tmp_path).stderr
    assert metadata(tmp_path)["enable_internet"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a run"),
        (["mine.yaml"], "put --train before it"),
        (["pretrained", "--train", "fast"], "either a run"),
        (["pretrained", "--hours", 2], "for a kernel that trains"),
        (["--train", "fast", "--hours", 12], "at most 11.75"),
        (["--train", "fast", "--set", "folds=3", "folds_file=folds.csv"], "folds.csv holds data"),
        (["--train", "best", "--set", "further_essays=/kaggle/input/more"], "Add --attach"),
        (["--train", "fast", "--attach", "more"], "OWNER/NAME"),
        (["--train", "fast", "--set", "extra_columns=mine"], "hidden test.csv lacks"),
        (["--train", "best", "--set", "pooled.encoders=./absent"], "./absent: no such file"),
        (["--train", "default", "--set", "loss=hypothesis:given"], "a package that Kaggle lacks"),
    ],
)
def test_a_kernel_that_could_not_train_is_refused(tmp_path, arguments, cause):
    assert cause in refusal("bundle", *arguments, "--output", tmp_path)
    assert not (tmp_path / "dataset").exists()
