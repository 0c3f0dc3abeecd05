"""Pseudo-labels, and a run with every stage of training."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.api.runs import predictor
from argscore.essays.baselines.lightgbm import LightGbm
from argscore.essays.data import selection
from argscore.essays.data.further_files import TEXT
from argscore.training import checkpoints, loop
from tests.support import QUICK, SAMPLE, every_stage, snapshot


def test_a_run_that_is_killed_in_each_stage_ends_as_an_unbroken_one(tmp_path, encoder, further_table, monkeypatch):
    settings = every_stage(encoder, further_table) | {"models": "lightgbm,transformer"}
    settings |= {"pseudo_labels.students": "transformer"}
    steps, take_step, save, killed = [], loop._Trainer.take_step, checkpoints.Checkpoint.save_if_due, []

    def train(name):
        monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / f"cache-{name}"))
        argscore.train("pretrained", SAMPLE, tmp_path / name, fold=0, overrides=settings)

    def save_and_die(checkpoint, progress):
        checkpoint._due = 0
        save(checkpoint, progress)
        if checkpoint._file and progress.steps == 2:
            killed.append(checkpoint._file.stem)
            raise KeyboardInterrupt

    monkeypatch.setattr(loop._Trainer, "take_step", lambda *given: steps.append(1) or take_step(*given))
    train("whole")
    unbroken = len(steps)
    monkeypatch.setattr(checkpoints.Checkpoint, "save_if_due", save_and_die)
    in_the_fold = ["ratings", "adapters", "training"]
    for _ in range(2 + len(in_the_fold)):
        with pytest.raises(KeyboardInterrupt):
            train("broken")
    train("broken")
    assert killed == ["masked spans", "labels", *in_the_fold]
    assert len(steps) == 2 * unbroken
    whole, broken = (
        {file: content for file, content in snapshot(tmp_path / name).items() if file.suffix in (".safetensors", ".pt")}
        for name in ("whole", "broken")
    )
    assert whole == broken


@pytest.mark.parametrize("student", ["adaboost", "bilstm", "essay_network"])
def test_any_model_follows_its_teachers_on_the_further_essays(tmp_path, further_table, monkeypatch, student):
    monkeypatch.setattr(LightGbm, "predict_proba", lambda _, __, rows: np.tile([0.98, 0.01, 0.01], (len(rows), 1)))
    slow = {"essay_network.learning_rate": 0.01, "bilstm.learning_rate": 0.05}
    settings, shares = QUICK | slow | {"models": ["lightgbm", student], "further_essays": str(further_table)}, []
    for students in ([], [student]):
        run = tmp_path / str(len(students))
        argscore.train("fast", SAMPLE, run, fold=0, overrides=settings | {"pseudo_labels.students": students})
        shares.append(predictor(run).folder.held_out(0)[student][:, 0].mean())
    assert shares[1] > shares[0] + 0.02


def test_only_further_essays_that_are_not_set_aside_get_the_teachers_probabilities(fast_run, further_table):
    models = {"models": "lightgbm,adaboost", "pseudo_labels.students": "adaboost", "adaptation.set_aside": 5}
    task = argscore.api.runs.configured_task("fast", QUICK | models | {"further_essays": str(further_table)})
    data, stored = task.read_training(SAMPLE), predictor(fast_run).members[""]
    features, rated = task.features(data.content, stored.shared), data.train_split(np.arange(30), seed=0)
    teacher = stored.models["lightgbm"][0]
    joined, train = task.lessons("adaboost", features, rated, lambda _: teacher)
    texts = joined.batch.essay_texts[len(data.content.essay_ids) :]
    assert len(texts) == 15
    assert not set(texts) & set(data.content.essay_texts)
    assert train.only(train.is_rated).rows.tolist() == rated.rows.tolist()
    np.testing.assert_allclose(train.pseudo_labels, teacher.predict_proba(joined, train.rows[30:]))


@pytest.mark.parametrize("size", range(1, 7))
def test_holding_an_essay_to_the_rule_agrees_with_listing_its_ratings(size):
    chances = np.random.default_rng(size).dirichlet(np.ones(3), size)
    expected = np.zeros((size, 3))
    for ratings in product((1, 2), repeat=size):
        if 5 * ratings.count(2) <= 3 * size:
            expected[range(size), ratings] += chances[range(size), ratings].prod()
    np.testing.assert_allclose(selection.if_unselected(chances), expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pseudo_labels.students": "lightgbm"}, "but the first"),
        ({"further_essays": None}, "needs further_essays"),
        ({"extra_columns": "hint"}, "no extra columns"),
        ({"further_essays": "plain.csv"}, "no further essay with its elements"),
    ],
)
def test_pseudo_labels_that_cannot_be_made_are_refused(tmp_path, monkeypatch, further_table, change, cause):
    monkeypatch.chdir(tmp_path)
    pd.read_csv(further_table)[[TEXT]].to_csv("plain.csv", index=False)
    settings = {
        "models": "lightgbm,adaboost",
        "pseudo_labels.students": "adaboost",
        "further_essays": str(further_table),
    }
    with pytest.raises(argscore.InputError, match=cause):
        argscore.train("fast", SAMPLE, "run", overrides=QUICK | settings | change)
    assert not (tmp_path / "run/folds").exists()
