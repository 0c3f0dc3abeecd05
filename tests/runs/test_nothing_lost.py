"""argscore replaces or deletes only what it wrote, and an old run stays usable until the new one is whole."""

import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import argscore
from argscore.core.locks import Presence
from tests.support import QUICK, SAMPLE, assert_same, cli, read_text_table, refusal, sets, snapshot


def training(output, *extra, source=SAMPLE, **changes):
    return "train", "--config", "fast", "--input", source, "--output", output, *sets(QUICK | changes), *extra


def started(*arguments, **options):
    command = [sys.executable, "-m", "argscore", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def hidden_entries(run):
    return {entry.name for entry in run.glob(".*")} - {".lock"}


@pytest.mark.parametrize("replaces_a_sample_run", [False, True])
def test_the_old_run_predicts_until_a_loop_over_the_folds_has_made_the_new_one_whole(
    run_copy, sample_copy, replaces_a_sample_run
):
    read_text_table(SAMPLE / "train.csv")[:-1].to_csv(sample_copy / "train.csv", index=False)
    old, flags = argscore.load(run_copy).predict(SAMPLE), [] if replaces_a_sample_run else ["--overwrite"]
    for fold in (0, 1):
        result = cli(*training(run_copy, "--fold", fold, *flags, source=sample_copy))
        assert f"{fold + 1} of 3 folds are finished" in result.stdout
        assert "keeps its old run" in result.stderr
        assert_same(argscore.load(run_copy).predict(SAMPLE), old)
    cli(*training(run_copy, "--fold", 2, *flags, source=sample_copy))
    assert argscore.load(run_copy).metrics["rows"] == 250
    assert not hidden_entries(run_copy)


@pytest.mark.parametrize(
    "earlier", [[], [["--fold", 1]], [["--fold", 0], ["--fold", 1]], [["--fold", 1, "--overwrite"]]]
)
def test_a_loop_with_overwrite_ends_whole_whatever_was_there(tmp_path, earlier):
    for flags in (*earlier, *(["--fold", fold, "--overwrite"] for fold in range(3))):
        cli(*training(tmp_path, *flags))
    assert argscore.load(tmp_path).metrics
    assert not hidden_entries(tmp_path)


def test_one_fold_tried_again_and_again_is_trained_anew_each_time(tmp_path):
    for seed in (1, 1, 2):
        assert "Fold 0, lightgbm" in cli(*training(tmp_path, "--fold", 0, "--overwrite", seed=seed)).stderr
        assert f"seed: {seed}" in (tmp_path / "config.yaml").read_text()


def test_commands_that_overwrite_at_once_all_finish(run_copy):
    processes = [started(*training(run_copy, "--overwrite", "--fold", fold, folds=2)) for fold in (0, 1)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert len(argscore.load(run_copy).metrics["fold_log_loss"]) == 2
    assert not hidden_entries(run_copy)


def test_a_replacement_that_has_all_its_models_still_waits_for_its_segmenters(run_copy):
    settings = {"folds": 2, "segmenter.kind": "light", "segmenter.light_epochs": 1}
    cli(*training(run_copy, "--overwrite", "--fold", 0, **settings))
    shutil.rmtree(run_copy / ".next/folds/0/segmenter")
    cli(*training(run_copy, "--overwrite", "--fold", 1, **settings))
    assert "segmenter" not in argscore.load(run_copy).metrics
    cli(*training(run_copy, "--overwrite", "--fold", 0, **settings))
    assert argscore.load(run_copy).metrics["segmenter"]["folds"] == 2


def test_a_command_never_replaces_what_another_is_training(run_copy, fast_run, default_run):
    other = Presence(run_copy)
    assert "Another command is training" in refusal(*training(run_copy, "--overwrite", seed=7))
    assert "Another command" in refusal("blend", fast_run, default_run, "--output", run_copy, "--overwrite")
    other.leave()
    cli(*training(run_copy, "--overwrite", "--fold", 0, seed=7))
    other = Presence(run_copy, ".next")
    cli(*training(run_copy, "--overwrite", seed=7))
    assert "seed: 42" in (run_copy / "config.yaml").read_text()
    other.leave()
    cli(*training(run_copy, "--overwrite", seed=7))
    assert "seed: 7" in (run_copy / "config.yaml").read_text()


@pytest.mark.parametrize(
    "name", [".next/mine", ".work/mine", ".ready/mine", ".lock", "oof.csv", "shared/mine", "run.json"]
)
def test_a_users_file_in_the_way_of_a_new_run_stays(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert Path(name).parts[0] in refusal(*training(tmp_path, "--overwrite"))
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("folder", ["folds", "folds/0", "folds/0/lightgbm", "shared", ".work", ".next", "members"])
def test_a_users_file_inside_a_run_stays(run_copy, fast_run, default_run, folder):
    (run_copy / folder).mkdir(exist_ok=True)
    (run_copy / folder / "mine").write_text("mine")
    before = snapshot(run_copy)
    assert f"{folder}/mine" in refusal(*training(run_copy, "--overwrite"))
    assert f"{folder}/mine" in refusal("blend", fast_run, default_run, "--output", run_copy, "--overwrite")
    cli(*training(run_copy))
    assert snapshot(run_copy) == before


def test_a_run_of_format_1_and_what_a_file_manager_left_in_it_count_as_ours(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1/essays", tmp_path / "run")
    (run / "folds" / ".DS_Store").touch()
    cli(*training(run, "--overwrite"))
    assert list(argscore.load(run).metrics["models"]) == ["lightgbm"]


def test_no_run_replaces_its_own_input_or_goes_inside_another(run_copy, default_run):
    before = snapshot(run_copy)
    assert "is an input" in refusal("blend", run_copy, default_run, "--output", run_copy, "--overwrite")
    assert "is an input" in refusal(*training(run_copy, "--overwrite", **{"graph.encoder": run_copy / "shared"}))
    assert "belongs to the run" in refusal(*training(run_copy / "folds" / "new"))
    assert "belongs to the run" in refusal("bundle", run_copy, "--output", run_copy / "shared")
    assert snapshot(run_copy) == before


def test_a_run_that_was_replaced_after_it_was_opened_says_so(run_copy):
    opened = argscore.load(run_copy)
    cli(*training(run_copy, "--overwrite", seed=7))
    with pytest.raises(argscore.InputError, match="has been replaced"):
        opened.predict(SAMPLE)


@pytest.mark.parametrize(
    "name",
    [
        "data.zip",
        "data/test/168C6C92578D.txt",
        "data/train.csv",
        "data/sample_submission.csv",
        "solution.csv",
        "notes.csv",
        "run/folds.csv",
        "run/oof.csv",
        "run/folds/0/new.csv",
    ],
)
def test_a_submission_replaces_nothing_but_a_submission(tmp_path, run_copy, sample_copy, name):
    archive = shutil.make_archive(tmp_path / "data", "zip", sample_copy)
    (tmp_path / "solution.csv").write_text("discourse_id,Ineffective,Adequate,Effective\na,1.0,0.0,0.0\n")
    (tmp_path / "notes.csv").write_text("mine")
    before = snapshot(tmp_path)
    assert name in refusal("infer", "--model", run_copy, "--input", archive, "--output", tmp_path / name)
    assert snapshot(tmp_path) == before


def test_a_submission_replaces_an_earlier_one(tmp_path, fast_run):
    for table, rows in (("train.csv", 251), ("test.csv", len(read_text_table(SAMPLE / "test.csv")))):
        cli("infer", "--model", fast_run, "--input", SAMPLE / table, "--output", tmp_path / "s.csv")
        assert len(read_text_table(tmp_path / "s.csv")) == rows
    assert [file.name for file in tmp_path.iterdir()] == ["s.csv"]


NOTEBOOKS = f"discourse_id,Ineffective,Adequate,Effective\na,{1 / 7},{2 / 7},{4 / 7}\n"


@pytest.mark.parametrize("cache", ["cache", "s.earlier-1.csv/cannot be made"])
def test_a_submission_that_may_be_a_notebooks_is_kept(tmp_path, sample_copy, monkeypatch, cache):
    read_text_table(SAMPLE / "train.csv")[1:].to_csv(sample_copy / "train.csv", index=False)
    cli("train", "--config", "fast", "--input", sample_copy, "--output", tmp_path / "run", *sets(QUICK))
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / cache))
    (tmp_path / "s.csv").write_text(NOTEBOOKS)
    (tmp_path / "s.earlier-1.csv").write_text("mine")
    command = "infer", "--model", tmp_path / "run", "--input", sample_copy, "--output", tmp_path / "s.csv"
    assert "kept as s.earlier-2.csv" in cli(*command).stderr
    assert "kept" not in cli(*command).stderr
    assert [file.read_text() for file in sorted(tmp_path.glob("s.earlier*"))] == ["mine", NOTEBOOKS]
    assert len(read_text_table(tmp_path / "s.csv")) == len(read_text_table(SAMPLE / "test.csv"))


@pytest.mark.parametrize("name", ["oof.csv", "submission.csv"])
def test_outside_predictions_are_not_replaced(tmp_path, fast_run, name):
    for file in ("oof.csv", "submission.csv"):
        (tmp_path / file).write_text(NOTEBOOKS)
    before = snapshot(tmp_path)
    assert name in refusal("infer", "--model", fast_run, "--input", SAMPLE, "--output", tmp_path / name)
    assert snapshot(tmp_path) == before


def test_a_full_disk_gets_one_message_that_names_the_file_and_the_run_resumes(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    process = started(*training(tmp_path), preexec_fn=limit)
    message = process.communicate()[1].splitlines()[-1]
    assert process.returncode == 2
    assert message.startswith(f"Error: {tmp_path}")
    assert message.endswith(": File too large.")
    cli(*training(tmp_path))
