"""Predictions from someone's notebook, in `compare` and `blend`."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import argscore
from tests.support import (
    DEBATES,
    LABELS,
    SAMPLE,
    assert_same,
    assert_valid,
    cli,
    read_submission,
    read_text_table,
    refusal,
    snapshot,
)

TEST_IDS = read_text_table(SAMPLE / "test.csv")["discourse_id"]
# What the notebook believes of each test row.
BELIEFS = np.arange(len(TEST_IDS)) % 3


def leaning(ids, classes, labels=LABELS):
    noise = np.random.default_rng(0).dirichlet(np.ones(len(labels)), len(ids))
    table = pd.DataFrame(0.4 * np.eye(len(labels))[classes] + 0.6 * noise, columns=labels)
    return pd.concat([ids, table], axis=1)


def write_notebook(folder, run, arrange=lambda table: table):
    folder.mkdir(parents=True)
    rows = read_text_table(run / "folds.csv")
    oof = leaning(rows["discourse_id"], rows["discourse_effectiveness"].map(LABELS.index))
    arrange(oof).to_csv(folder / "oof.csv", index=False)
    arrange(leaning(TEST_IDS, BELIEFS)).to_csv(folder / "submission.csv", index=False)
    return folder


def shuffled(table):
    return table.sample(frac=1, random_state=1).assign(seed=0)[["Effective", "seed", *table.columns[:3]]]


@pytest.fixture
def notebook(tmp_path, fast_run):
    return write_notebook(tmp_path / "notebook", fast_run, shuffled)


@pytest.fixture(scope="module")
def blend(tmp_path_factory, fast_run):
    folder = tmp_path_factory.mktemp("outside")
    notebook = write_notebook(folder / "notebook", fast_run, shuffled)
    printed = cli("blend", notebook, fast_run, "--output", folder / "blend").stdout
    assert "cannot check the folds of outside predictions (notebook)" in printed
    shutil.rmtree(notebook)
    return folder / "blend"


def test_shuffled_rows_and_columns_blend_as_ordered_ones_do(blend, fast_run, tmp_path):
    cli("blend", fast_run, write_notebook(tmp_path / "notebook", fast_run), "--output", tmp_path / "ordered")
    run, ordered = argscore.load(blend), argscore.load(tmp_path / "ordered")
    submission = run.predict(SAMPLE)
    assert_valid(submission, TEST_IDS)
    assert_same(submission, ordered.predict(SAMPLE))
    assert_same(read_submission(blend / "oof.csv"), read_submission(ordered.path / "oof.csv"))
    assert run.metrics["log_loss"] < argscore.load(fast_run).metrics["log_loss"] / 2
    assert (submission[LABELS].to_numpy().argmax(axis=1) == BELIEFS).mean() > 0.75


def test_percentages_blend_as_probabilities_do(blend, fast_run, tmp_path):
    notebook = write_notebook(tmp_path / "notebook", fast_run, lambda table: table.assign(**100 * table[LABELS]))
    cli("blend", notebook, fast_run, "--output", tmp_path / "blend")
    assert_same(argscore.load(tmp_path / "blend").predict(SAMPLE), argscore.load(blend).predict(SAMPLE), 1e-6)


def test_such_a_blend_scores_only_the_ids_that_it_holds(blend, sample_copy, tmp_path):
    table = read_text_table(SAMPLE / "test.csv")
    some = table[table["essay_id"] == table["essay_id"].iloc[-1]]
    some.to_csv(sample_copy / "test.csv", index=False)
    run = argscore.load(blend)
    assert_same(run.predict(sample_copy), run.predict(SAMPLE).loc[some.index])
    cli("grade", sample_copy / "test.csv", "--model", blend, "--output", tmp_path / "pages")
    table.replace({TEST_IDS[3]: "stranger"}).to_csv(sample_copy / "test.csv", index=False)
    message = refusal("infer", "--model", blend, "--input", sample_copy, "--output", tmp_path / "s.csv")
    assert 'no prediction for "stranger":' in message
    assert not (tmp_path / "s.csv").exists()


def test_what_needs_new_text_refuses_such_a_blend(blend, tmp_path):
    assert "hidden test set" in refusal("bundle", blend, "--output", tmp_path / "bundle")
    with pytest.raises(argscore.InputError, match="not for plain essays"):
        argscore.load(blend).grade(next((SAMPLE / "test").iterdir()).read_text())


def test_a_blend_of_such_a_blend_keeps_its_outside_predictions(blend, fast_run, tmp_path):
    cli("blend", blend, fast_run, "--output", tmp_path / "again")
    again = argscore.load(tmp_path / "again")
    assert list(again.metrics["weights"]) == ["fast.lightgbm", "fast_.lightgbm", "notebook.outside"]
    assert (again.predict(SAMPLE)[LABELS].to_numpy().argmax(axis=1) == BELIEFS).mean() > 0.75
    assert "cannot check the folds" in cli("compare", blend, fast_run).stdout


def test_the_report_on_such_a_blend_says_what_cannot_be_checked(blend, tmp_path):
    cli("report", blend, "--output", tmp_path)
    assert "cannot check the folds" in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert read_text_table(tmp_path / "weights.csv")["model"].tolist() == ["fast.lightgbm", "notebook.outside"]
    assert set(read_text_table(tmp_path / "importance.csv")["model"]) == {"fast.lightgbm"}


def test_the_copy_in_a_blend_is_checked_and_is_replaced_without_the_users_files(blend, fast_run, notebook, tmp_path):
    copy, before = shutil.copytree(blend, tmp_path / "copy"), snapshot(notebook)
    again = "blend", fast_run, notebook, "--output", copy, "--overwrite"
    (copy / "members/notebook/ids.json").write_text(json.dumps(TEST_IDS.tolist()))
    assert "ids.json has changed" in refusal("infer", "--model", copy, "--input", SAMPLE, "--output", tmp_path / "s")
    (copy / "members/notebook/mine.txt").write_text("mine")
    assert "mine.txt" in refusal(*again)
    (copy / "members/notebook/mine.txt").unlink()
    cli(*again)
    assert "Name another --output" in refusal("blend", fast_run, notebook, "--output", notebook, "--overwrite")
    assert snapshot(notebook) == before


def test_compare_scores_outside_predictions_on_the_runs_folds(fast_run, notebook):
    (notebook / "submission.csv").unlink()
    # A notebook's own files may have a run's names.
    (notebook / "run.json").write_text("{}")
    rows = read_text_table(fast_run / "folds.csv").merge(read_submission(notebook / "oof.csv"), on="discourse_id")
    printed = cli("compare", notebook, fast_run).stdout
    for fold, part in rows.groupby("fold"):
        assert f"| {fold}    |     {log_loss(part['discourse_effectiveness'], part[sorted(LABELS)]):.4f} |" in printed
    assert f"cannot check the folds of outside predictions ({notebook})" in printed
    assert "no submission.csv" in refusal("blend", fast_run, notebook, "--output", notebook.parent / "blend")
    assert "there must be a run" in refusal("compare", notebook, notebook)
    assert "name a run, or the folder" in refusal("compare", fast_run, notebook / "oof.csv")
    assert "no run here, and no oof.csv" in refusal("compare", fast_run, notebook.parent)


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        (lambda fold: fold, True),
        (lambda fold: (fold + 1) % 3 + 1.0, True),
        (lambda fold: fold.map(dict(enumerate("cab"))), True),
        (lambda fold: np.roll(fold, 1), False),
        (lambda fold: fold.clip(upper=1), False),
        (lambda fold: fold.mask(fold.index == 0, 7), False),
        (lambda fold: -1, False),
    ],
    ids=["equal", "renumbered", "named", "shifted", "merged", "split", "in-sample"],
)
def test_a_fold_column_must_part_the_rows_as_the_run_does(fast_run, notebook, tmp_path, change, is_same):
    folds = read_submission(fast_run / "folds.csv")[["discourse_id", "fold"]]
    table = read_submission(notebook / "oof.csv").merge(folds)
    table.assign(Fold=change(table["fold"])).drop(columns="fold").to_csv(notebook / "oof.csv", index=False)
    for command in (("compare",), ("blend", "--output", tmp_path / "blend")):
        printed = cli(*command, fast_run, notebook, status=0 if is_same else 2).stderr
        assert ("its fold column contradicts the run's folds" in printed) != is_same
    assert (tmp_path / "blend").exists() == is_same


def test_a_fold_column_is_checked_under_its_usual_other_name(fast_run, notebook):
    read_text_table(notebook / "oof.csv").assign(kfold=0).to_csv(notebook / "oof.csv", index=False)
    assert "its fold column contradicts" in refusal("compare", fast_run, notebook)


def as_labels(table):
    return table.assign(**pd.get_dummies(table.pop("truth"), dtype=int))


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda table: table[1:], 2, "no row for 1 of the run's 251 ids"),
        (lambda table: pd.concat([table, table[:1]]), 2, "row 253: discourse_id"),
        (lambda table: table.rename(columns={"Adequate": "pred_1"}), 2, "no column Adequate"),
        (lambda table: table.assign(Effective=np.log(table["Effective"])), 2, "cannot be negative"),
        (as_labels, 2, "hold the labels"),
        (lambda table: pd.concat([table, table[:1].assign(discourse_id="more")]), 0, "1 of its rows, which are left"),
        (lambda table: table.assign(**100 * table[LABELS]), 0, "251 of its rows do not sum to 1"),
        (lambda table: table.rename(columns=dict(zip(LABELS, sorted(LABELS), strict=True))), 0, "worse than the class"),
    ],
)
def test_a_slip_in_oof_is_named(fast_run, notebook, change, status, message):
    truth = read_text_table(fast_run / "folds.csv").set_index("discourse_id")["discourse_effectiveness"]
    table = read_submission(notebook / "oof.csv").join(truth.rename("truth"), on="discourse_id")
    change(table).to_csv(notebook / "oof.csv", index=False)
    assert message in cli("compare", fast_run, notebook, status=status).stderr


def test_debates_blend_with_a_zip_of_outside_predictions(debate_run, tmp_path):
    rows, sides = read_text_table(debate_run / "folds.csv"), ["Favour", "Against"]
    table = leaning(rows["debate_id"], rows["winner"].map(sides.index), sides)
    (tmp_path / "files").mkdir()
    table.to_csv(tmp_path / "files" / "oof.csv", index=False)
    table[:1].to_csv(tmp_path / "files" / "submission.csv", index=False)
    archive = shutil.make_archive(tmp_path / "results", "zip", tmp_path / "files")
    assert "results.outside" in cli("blend", debate_run, archive, "--output", tmp_path / "blend").stdout
    judging = "--model", tmp_path / "blend", "--output", tmp_path / "pages", "--allow-code"
    cli("judge", DEBATES / "Debate1.csv", *judging)
    assert 'no prediction for "Debate2"' in refusal("judge", DEBATES / "Debate2.csv", *judging)
