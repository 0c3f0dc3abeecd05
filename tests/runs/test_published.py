"""The way in which a model is shipped, with a tiny one in its place. tests/test_pretrained.py tries the real one."""

import json
import shutil
import zipfile

import pytest

import argscore
from argscore.runs import published
from argscore.runs.folder import RunFolder
from tests.support import SAMPLE, assert_same, cli, pooled, read_submission, read_text_table, refusal


@pytest.fixture(scope="module")
def full_run(tmp_path_factory, adapted_run, encoder, further_table):
    run = shutil.copytree(adapted_run, tmp_path_factory.mktemp("full") / "run")
    return argscore.train("pretrained", SAMPLE, run, fold="full", overrides=pooled(encoder, further_table)).path


@pytest.fixture
def archive(tmp_path, monkeypatch, full_run):
    published.publish(RunFolder(full_run), tmp_path / "model.zip")
    monkeypatch.setattr(published, "ARCHIVE", tmp_path / "model.zip")
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "model.zip"


def test_it_scores_grades_and_bundles_as_the_run_that_it_was_made_from(tmp_path, archive, full_run):
    expected = argscore.load(full_run).predict(SAMPLE)
    cli("infer", "--model", "pretrained", "--input", SAMPLE)
    assert_same(read_submission("submission.csv"), expected)
    cli("grade", SAMPLE / "test", "--output", "shipped")
    cli("grade", SAMPLE / "test", "--model", full_run, "--output", "own")
    for table in ("essays.csv", "elements.csv", "remarks.csv"):
        assert read_text_table(tmp_path / "shipped" / table).equals(read_text_table(tmp_path / "own" / table))
    cli("bundle", "pretrained", "--output", "bundle")
    shutil.rmtree(tmp_path / "cache")
    assert_same(argscore.load("bundle/dataset/run").predict(SAMPLE), expected)


def test_it_holds_no_row_id_fold_model_or_whole_encoder(archive):
    with zipfile.ZipFile(archive) as packed:
        names, content = packed.namelist(), b"".join(map(packed.read, packed.namelist()))
    table = read_text_table(SAMPLE / "train.csv")
    assert not [
        each
        for each in table[["essay_id", "discourse_id", "discourse_text"]].to_numpy().flat
        if each.encode() in content
    ]
    assert not [name for name in names if name.endswith((".csv", "held_out.safetensors", "/model.safetensors"))]
    assert [name for name in names if name.endswith("trees.txt")] == ["folds/full/pooled_lightgbm/trees.txt"]


def test_what_needs_the_training_rows_is_refused(archive, adapted_run):
    for command in (
        ["report", "pretrained", "--output", "out"],
        ["compare", "pretrained", adapted_run],
        ["blend", adapted_run, "pretrained", "--output", "out"],
    ):
        assert "pretrained comes without its training rows" in refusal(*command)


def test_a_folder_of_that_name_comes_first(archive, fast_run):
    shutil.copytree(fast_run, "pretrained")
    assert list(argscore.load("pretrained").metrics["models"]) == ["lightgbm"]


def test_without_a_network_the_message_says_what_to_fetch(tmp_path, archive):
    base = {"encoder": "someone/absent", "layers": 2, "revision": "a" * 40}
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("shared/adapters/base.json", json.dumps(base))
    assert f"hf download someone/absent --revision {'a' * 40}" in refusal("grade", SAMPLE / "test", "--output", "pages")
    assert not (tmp_path / "pages").exists()
    assert [entry.name for entry in (tmp_path / "cache").glob("*/*") if entry.is_dir()] == []
