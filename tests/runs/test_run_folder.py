import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import argscore
from argscore.essays.baselines.lightgbm import LightGbm
from argscore.runs import migrate
from argscore.runs.replacing import swap_in
from tests.support import (
    QUICK,
    ROOT,
    SAMPLE,
    assert_same,
    assert_valid,
    cli,
    python,
    read_submission,
    read_text_table,
    refusal,
    sets,
    snapshot,
)

FIXTURES = ROOT / "tests" / "fixtures"


def training(output, *extra, source=SAMPLE, config="fast", **changes):
    return "train", "--config", config, "--input", source, "--output", output, *sets(QUICK | changes), *extra


def without_times(run):
    return {name: content for name, content in snapshot(run).items() if name.name != "training.json"}


def edit_a_text(folder):
    file = folder / "train.csv"
    file.write_text(file.read_text().replace("eleven of us", "twelve of us"))


def test_a_finished_run_holds_no_pickles_and_no_scratch(default_run, transformer_run, debate_run):
    for run in (default_run, transformer_run, debate_run):
        suffixes = {file.suffix for file in snapshot(run) if file.name != ".lock"}
        assert suffixes <= {".json", ".yaml", ".csv", ".txt", ".safetensors"}


def test_training_again_changes_nothing(run_copy):
    before = snapshot(run_copy)
    assert "3 of 3 folds are already finished" in cli(*training(run_copy)).stderr
    assert snapshot(run_copy) == before


def test_a_fold_that_lacks_its_segmenter_is_not_called_finished(tmp_path, caplog):
    settings = QUICK | {"folds": 2, "segmenter.kind": "light", "segmenter.light_epochs": 1}
    argscore.train("fast", SAMPLE, tmp_path, overrides=settings)
    shutil.rmtree(tmp_path / "folds/1/segmenter")
    with caplog.at_level("INFO", "argscore"):
        argscore.train("fast", SAMPLE, tmp_path, overrides=settings)
    assert "1 of 2 folds are already finished" in caplog.text


def test_other_settings_are_refused_until_overwrite_which_keeps_the_users_files(run_copy):
    (run_copy / "notes.txt").write_text("mine")
    before = snapshot(run_copy)
    assert "seed was 42, is now 7" in refusal(*training(run_copy, seed=7))
    assert snapshot(run_copy) == before
    cli(*training(run_copy, "--overwrite", seed=7))
    assert snapshot(run_copy).keys() == before.keys()
    assert (run_copy / "oof.csv").read_bytes() != before[Path("oof.csv")]


def test_real_data_replaces_a_sample_run_but_nothing_replaces_real_data(run_copy, sample_copy):
    edit_a_text(sample_copy)
    assert "this run replaces it" in cli(*training(run_copy, source=sample_copy)).stderr
    assert "sample" not in cli(
        "infer", "--model", run_copy, "--input", sample_copy, "--output", run_copy / "s.csv"
    ).stderr.replace(str(run_copy), "")
    assert "a run of real data" in refusal(*training(run_copy))
    next((sample_copy / "train").iterdir()).write_text("Another essay altogether.")
    assert "other training data" in refusal(*training(run_copy, source=sample_copy))


def test_a_failed_overwrite_leaves_the_old_run_whole(run_copy, fast_run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(LightGbm, "save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli(*training(run_copy, "--overwrite", seed=7))
    assert_same(argscore.load(run_copy).predict(SAMPLE), argscore.load(fast_run).predict(SAMPLE))
    cli(*training(run_copy, "--overwrite", seed=7))
    assert "seed: 7" in (run_copy / "config.yaml").read_text()


@pytest.mark.parametrize("renames", [1, 2, 5, 8])
def test_a_swap_killed_at_any_step_is_completed_on_opening(run_copy, default_run, monkeypatch, renames):
    shutil.copytree(default_run, run_copy / ".next")
    rename, left = Path.rename, iter(range(renames))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", lambda *paths: (next(left), rename(*paths)))
        with pytest.raises(StopIteration):
            swap_in(run_copy)
    argscore.load(run_copy)
    assert snapshot(run_copy) == snapshot(default_run)


def test_a_folder_of_other_files_is_never_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "is no run" in refusal(*training(tmp_path, "--overwrite"))
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_a_run_that_failed_before_its_first_part_is_replaced_freely(tmp_path):
    (tmp_path / "vectors.txt").write_text("not vectors")
    assert "did not load" in refusal(*training(tmp_path / "run", **{"word_vectors.source": tmp_path / "vectors.txt"}))
    cli(*training(tmp_path / "run", "--fold", 0))


def test_folds_trained_apart_combine_into_the_whole_run(tmp_path, fast_run):
    for fold in range(3):
        assert "1 of 3 folds are finished" in cli(*training(tmp_path / str(fold), "--fold", fold)).stdout
    output = tmp_path / "submission.csv"
    assert "Using 1 of 3 folds" in cli("infer", "--model", tmp_path / "0", "--input", SAMPLE, "--output", output).stderr
    assert_valid(read_submission(output), read_text_table(SAMPLE / "test.csv")["discourse_id"])
    for fold in "12":
        shutil.copytree(tmp_path / fold, tmp_path / "0", dirs_exist_ok=True)
    assert_same(argscore.load(tmp_path / "0").predict(SAMPLE), argscore.load(fast_run).predict(SAMPLE))
    cli(*training(tmp_path / "0"))
    assert (tmp_path / "0" / "metrics.json").read_bytes() == (fast_run / "metrics.json").read_bytes()


def test_folds_on_other_vectors_or_settings_are_refused(tmp_path, run_copy, monkeypatch):
    cli(*training(tmp_path / "seed", "--fold", 1, seed=7))
    with monkeypatch.context() as patch:
        patch.setattr("argscore.essays.features.words.MIN_ESSAYS", 3)
        cli(*training(tmp_path / "words", "--fold", 1))
    for other, reason in (("seed", "other settings"), ("words", "another vocabulary")):
        shutil.copytree(tmp_path / other / "folds", run_copy / "folds", dirs_exist_ok=True)
        assert reason in refusal("infer", "--model", run_copy, "--input", SAMPLE, "--output", tmp_path / "s.csv")


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:-40])])
@pytest.mark.parametrize(
    "name",
    [
        "run.json",
        "config.yaml",
        "shared/words.safetensors",
        "folds/1/lightgbm/trees.txt",
        "folds/2/lightgbm/manifest.json",
    ],
)
def test_damage_is_named(run_copy, name, damage):
    damage(run_copy / name)
    assert name in refusal("infer", "--model", run_copy, "--input", SAMPLE, "--output", run_copy / "s.csv")
    assert not (run_copy / "s.csv").exists()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("run.json", '"sample": true', '"sample": false'),
        ("config.yaml", "seed: 42", "seed: 7"),
        ("folds.csv", "Effective", "Adequate"),
    ],
)
def test_an_edit_that_leaves_a_file_readable_is_named(run_copy, name, old, new):
    (run_copy / name).write_text((run_copy / name).read_text().replace(old, new, 1))
    assert f"{name} has changed since it was written" in refusal("compare", run_copy, run_copy)


def test_a_part_from_another_fold_or_run_is_refused(run_copy, default_run):
    shutil.copytree(run_copy / "folds/0", run_copy / "folds/1", dirs_exist_ok=True)
    assert "was trained as another fold" in refusal("compare", run_copy, run_copy)
    shutil.copytree(default_run / "shared", run_copy / "shared", dirs_exist_ok=True)
    assert "shared comes from a run with other settings" in refusal("compare", run_copy, run_copy)


def test_a_summary_of_other_models_is_not_believed(run_copy, fast_run, default_run):
    shutil.copy(default_run / "blend.json", run_copy)
    assert argscore.load(run_copy).metrics == argscore.load(fast_run).metrics


def test_a_run_does_not_resume_on_an_edited_folds_file(tmp_path, fast_run):
    file = shutil.copy(fast_run / "folds.csv", tmp_path)
    cli(*training(tmp_path / "run", "--fold", 0, folds_file=file))
    read_text_table(file).replace({"fold": {"0": "1", "1": "0"}}).to_csv(file, index=False)
    assert "other folds" in refusal(*training(tmp_path / "run", "--fold", 1, folds_file=file))


def test_a_model_that_diverged_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(LightGbm, "predict_proba", lambda self, features, rows: np.full((len(rows), 3), np.nan))
    assert "lightgbm diverged on fold 0" in refusal(*training(tmp_path, "--fold", 0))
    assert not (tmp_path / "folds").exists()


def test_a_newer_format_asks_for_an_upgrade(run_copy):
    (run_copy / "run.json").write_text(json.dumps({"format": migrate.FORMAT + 1}))
    with pytest.raises(argscore.InputError, match="Upgrade argscore"):
        argscore.load(run_copy)


def test_kill_9_then_resume_gives_the_uninterrupted_result(tmp_path, default_run):
    changes = {"segmenter.kind": "light", "segmenter.light_epochs": 12}
    arguments = training(tmp_path, config="default", **changes)
    with subprocess.Popen(
        [sys.executable, "-m", "argscore", *map(str, arguments)], stderr=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "folds" / "1" / "adaboost").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "oof.csv").exists()
    assert "Resuming" in cli(*arguments).stderr
    assert without_times(tmp_path) == without_times(default_run)


def test_two_accelerate_processes_train_and_score_every_row_once(tmp_path):
    """The training kernel's test has two processes adapt an encoder."""
    launch = "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_port=29617"
    run, settings = tmp_path / "run", QUICK | {"models": "lightgbm,bilstm,essay_network", "folds": 2}
    trained = python(*launch, ROOT / "train.py", *training(run, **settings)[1:], CUDA_VISIBLE_DEVICES="")
    assert trained.stdout.count("Cross-validated log loss") == 1
    assert_valid(read_submission(run / "oof.csv"), read_text_table(SAMPLE / "train.csv")["discourse_id"])
    scoring = "--model", run, "--input", SAMPLE / "train.csv", "--output", tmp_path / "two.csv", "--precision", "fp32"
    python(*launch, ROOT / "infer.py", *scoring, CUDA_VISIBLE_DEVICES="")
    alone = argscore.load(run, device="cpu", precision="fp32").predict(SAMPLE / "train.csv")
    assert_same(read_submission(tmp_path / "two.csv"), alone, 1e-6)
