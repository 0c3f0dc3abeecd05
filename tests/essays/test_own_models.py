import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import argscore
from argscore.evaluation import trees
from tests.support import OWN_MODEL, QUICK, SAMPLE, assert_same, cli, read_submission, read_text_table, refusal, sets

BROKEN = """
import numpy as np

class Good:
    def fit(self, elements, labels): pass
    def predict_proba(self, elements): return np.ones((len(elements), 3))
    def save(self, folder): pass
    def load(self, folder): pass

class Narrow(Good):
    def predict_proba(self, elements): return np.ones((len(elements), 2))

class Logits(Good):
    def predict_proba(self, elements): return -np.ones((len(elements), 3))

class Unsaved(Good):
    save = None
"""

DICE = """
import random
import numpy as np

ON_IMPORT = np.random.rand()

def draw():
    import torch
    return np.array([random.random(), np.random.rand(), torch.rand(1).item()])

class Dice:
    def __init__(self): self.drawn = draw() + ON_IMPORT
    def fit(self, elements, labels): self.drawn += draw()
    def predict_proba(self, elements): return np.tile(self.drawn + draw(), (len(elements), 1))
    def save(self, folder): np.save(folder / "drawn.npy", self.drawn)
    def load(self, folder): self.drawn = np.load(folder / "drawn.npy")
"""


@pytest.fixture
def project(own_project, own_run, tmp_path, monkeypatch):
    """A copy of the user's folder to work in, with nothing of it imported yet."""
    for name in ("mine", "mine.lengths", "helpers", "broken"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.chdir(shutil.copytree(own_project, tmp_path / "project"))
    return tmp_path / "project"


def training(*extra, **settings):
    return "train", "--config", "fast", "--input", "data", "--output", "new", *sets(QUICK | settings), *extra


def test_a_users_model_is_cross_validated_and_blended_and_sees_no_label(own_run, project):
    run = argscore.load(own_run, allow_code=True)
    assert run.metrics["models"][OWN_MODEL]["log_loss"] < 0.5
    assert run.metrics["weights"][OWN_MODEL] > 0.3
    run.predict("data")
    stored = own_run / "folds/0/mine.lengths-LengthModel/model/model.pickle"
    regression, (columns, sizes) = pickle.loads(stored.read_bytes())
    assert regression.inner.C == 5
    assert columns == ["discourse_id", "essay_id", "discourse_text", "discourse_type", "full_text", "hint", "tutor"]
    folds = read_text_table(own_run / "folds.csv")
    assert sizes == folds[folds["fold"] != "0"].groupby("essay_id").size().to_dict()


def test_no_command_opens_such_a_run_without_allow_code(project, fast_run):
    (project / "helpers.py").write_text("raise SystemExit('imported')")
    with pytest.raises(argscore.InputError, match="allow_code=True"):
        argscore.load("run")
    for command in (
        ("infer", "--model", "run", "--input", "data"),
        ("grade", "data/test.csv", "--model", "run", "--output", "pages"),
        ("compare", fast_run, "run"),
        ("blend", fast_run, "run", "--output", "both"),
    ):
        assert "add --allow-code" in refusal(*command)
    assert "mine.lengths" not in sys.modules


def test_a_run_keeps_the_code_that_trained_it(project, tmp_path, monkeypatch):
    expected = argscore.load("run", allow_code=True).predict("data")
    source = project / "mine" / "lengths.py"
    source.write_text(source.read_text().replace("np.log1p", "np.sqrt"))
    assert_same(argscore.load("run", allow_code=True).predict("data"), expected)
    again = {"models": f"lightgbm,{OWN_MODEL}", "extra_columns": "hint,tutor", f"{OWN_MODEL}.strength": 5}
    assert "holds a run with other code" in refusal(*training("--output", "run", **again))
    monkeypatch.chdir(tmp_path)
    cli("infer", "--model", project / "run", "--input", project / "data", "--allow-code")
    assert_same(read_submission("submission.csv"), expected)


def test_runs_with_and_without_own_parts_compare_and_blend(project, fast_run):
    assert "run beats" in cli("compare", "run", fast_run, "--allow-code").stdout
    cli("blend", fast_run, "run", "--output", "both", "--allow-code")
    alone, both = (argscore.load(name, allow_code=True).predict("data").iloc[:, 1:] for name in ("run", "both"))
    assert abs(alone - both).max().max() < 0.1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": "absent:Model"}, "Run the command in the folder that holds absent.py"),
        ({"models": "broken:Absent"}, "has no attribute 'Absent'"),
        ({"models": "broken:Unsaved"}, "has no method save"),
        ({"models": "broken:Good", "broken:Good.depth": 3}, "cannot be made with the config's arguments"),
        ({"models": "broken:Narrow"}, "the columns Ineffective, Adequate, Effective"),
        ({"models": "broken:Logits"}, "a negative number"),
        ({"extra_columns": "school"}, "no column school"),
        ({"extra_columns": "Discourse Effectiveness"}, "is the label"),
        ({"lightgbm.parameters.max_dept": 3}, 'no parameter "max_dept". Did you mean max_depth?'),
        ({"lightgbm.parameters.objective": "regression"}, "argscore sets objective itself"),
        ({"lightgbm.parameters.bagging_fraction": 7}, "LightGBM refused"),
    ],
)
def test_mistakes_get_one_message(project, settings, message):
    (project / "broken.py").write_text(BROKEN)
    assert message in refusal(*training(**settings))


def test_the_seed_reaches_a_users_model_in_each_fold_however_the_run_is_resumed(project):
    def drawn(output, folds, seed=42):
        for fold in folds:
            sys.modules.pop("dice", None)
            settings = QUICK | {"models": "dice:Dice", "seed": seed}
            run = argscore.train("fast", "data", output, fold=fold, overrides=settings)
        return np.array([np.load(file) for file in sorted(run.path.glob("folds/*/*/model/drawn.npy"))])

    (project / "dice.py").write_text(DICE)
    whole = drawn("whole", ["all"])
    assert (whole == drawn("resumed", [2, "all"])).all()
    assert len(np.unique([whole, drawn("other", ["all"], seed=7)])) == 2 * whole.size
    assert (project / "whole/oof.csv").read_bytes() == (project / "resumed/oof.csv").read_bytes()
    run, callers = argscore.load("whole", allow_code=True), np.random.get_state()[1].copy()
    assert_same(run.predict("data"), run.predict("data"))
    assert (np.random.get_state()[1] == callers).all()


@pytest.mark.parametrize(("header", "named"), [("label", "label"), (" Label", "LABEL_")])
def test_the_label_is_no_feature_under_its_alias_but_another_column_may_have_that_name(project, header, named):
    table, command = read_text_table("data/train.csv"), training("--fold", 0, extra_columns=named)
    table.rename(columns={"discourse_effectiveness": header}).to_csv("data/train.csv", index=False)
    assert f"{named} is the label" in refusal(*command)
    table.rename(columns={"tutor": header}).to_csv("data/train.csv", index=False)
    cli(*command)


def test_lightgbm_parameters_pass_through_under_any_of_their_names(project):
    cli(*training("--fold", 0, **{"lightgbm.parameters": "{max_depth: 1, eta: 0.5}"}))
    text = (project / "new/folds/0/lightgbm/trees.txt").read_text()
    assert "[learning_rate: 0.5]" in text
    assert {line for line in text.splitlines() if line.startswith("num_leaves=")} <= {"num_leaves=1", "num_leaves=2"}


def test_lightgbm_keeps_to_one_thread_on_macos(monkeypatch):
    monkeypatch.setattr(trees.sys, "platform", "darwin")
    fitted = trees.Trees.fit({"x": np.arange(60.0)}, np.arange(60) % 2, 2, 1, {}, seed=0)
    assert "[num_threads: 1]" in fitted.text


@pytest.mark.parametrize("column", ["hint", "tutor"])
def test_every_model_learns_from_an_extra_column(project, column, encoder):
    from tests.support import tiny

    slow = {"lightgbm.rounds": 40, "bilstm.epochs": 6, "bilstm.learning_rate": 0.05, "bilstm.batch_size": 16}
    slow |= {"essay_network.epochs": 12, "essay_network.learning_rate": 0.05}
    models = {"models": ["adaboost", "bilstm", "essay_network", "lightgbm", "transformer"], "adaboost.stumps": 10}
    head = {"pooled_network.epochs": 20, "pooled_network.learning_rate": 0.03, "pooled_network.dropout": 0}
    settings = QUICK | slow | models | tiny(encoder) | head | {"extra_columns": column}
    run = argscore.train("fast", "data", "new", fold=0, overrides=settings)
    table = read_text_table("data/test.csv")
    low, high = ({"hint": hint, "tutor": tutor} for hint, tutor in (("0", "Room 4"), ("2", "Annex")))
    member = run.predictor.members[""]
    effective = []
    for values in (low, high):
        (chunk,) = member.task.read_chunks(table.assign(**values))
        predicted = member.predict(member.task.features(chunk.content, member.shared))
        effective.append(np.array([probabilities[:, 2].mean() for probabilities in predicted.values()]))
    assert (effective[1] > effective[0] + 0.03).all()


def test_extra_columns_read_alike_however_they_were_saved(own_run, project, caplog):
    run, table = argscore.load(own_run, allow_code=True), read_text_table("data/test.csv")
    expected = run.predict(table)
    resaved = table.assign(hint=table["hint"].str.replace(".", ","), tutor=" " + table["tutor"].str.upper())
    assert_same(run.predict(resaved.rename(columns={"hint": "Hint "})), expected)
    assert_same(run.predict(table.astype({"hint": float})), expected)
    assert_same(run.predict(table.assign(tutor="Gym")), run.predict(table.assign(tutor="")))
    assert 'Training saw no "Gym" in tutor' in caplog.text
    for change, message in (
        (table.drop(columns="tutor"), "no column tutor"),
        (table.assign(hint="high"), 'row 1: hint is "high"; expected a number'),
        (table.assign(hint="1,250"), "thousands or decimals"),
    ):
        with pytest.raises(argscore.InputError, match=message):
            run.predict(change)


def test_grade_in_memory_gives_elements_csv_from_several_threads(default_run, tmp_path):
    files = sorted((SAMPLE / "test").iterdir())
    cli("grade", SAMPLE / "test", "--model", default_run, "--output", tmp_path)
    written, run = read_text_table(tmp_path / "elements.csv"), argscore.load(default_run)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(run.grade, [file.read_text() for file in files * 2]))
    for file, table in zip(files * 2, tables, strict=True):
        expected = written[written["essay_id"] == file.stem]
        assert list(table) == list(expected)
        assert table["discourse_text"].tolist() == expected["discourse_text"].tolist()
        np.testing.assert_allclose(table.iloc[:, -3:], expected.iloc[:, -3:].astype(float), atol=1e-6)
