import sys
import time
from importlib import import_module

import pytest

import argscore
from tests.support import QUICK, SAMPLE, assert_same, pooled, tiny

SOURCE = """
import torch

def always(logits, targets, label=0):
    assert targets.shape == logits.shape and torch.allclose(targets.sum(dim=1), targets.new_ones(1))
    return -logits.log_softmax(dim=1)[:, label]

def in_numpy(logits, targets):
    return logits.detach().numpy().sum()
"""


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "losses", raising=False)
    (tmp_path / "losses.py").write_text(SOURCE)
    return tmp_path / "losses.py"


@pytest.mark.parametrize("model", ["bilstm", "essay_network", "pooled_network", "transformer"])
def test_each_rating_network_learns_from_it_and_scores_without_it(encoder, source, model):
    rates = {f"{name}.learning_rate": 0.1 for name in ("bilstm", "essay_network", "pooled_network")}
    settings = pooled(encoder) | QUICK | tiny(encoder, head_learning_rate=0.01) | rates
    own = {"models": model, "loss": "losses:always", "losses:always": {"label": 2}}
    argscore.train(settings | own, SAMPLE, "run", fold=0)
    source.unlink()
    assert argscore.load("run").predict(SAMPLE)["Effective"].mean() > 0.9


def test_a_class_that_returns_the_mean_trains_as_our_own_loss_does():
    settings = QUICK | {"models": "essay_network"}
    ours = argscore.train(settings, SAMPLE, fold=0)
    torchs = argscore.train(settings | {"loss": "torch.nn:CrossEntropyLoss"}, SAMPLE, fold=0)
    assert ours.path != torchs.path
    assert_same(ours.predict(SAMPLE), torchs.predict(SAMPLE), 1e-3)
    weighted = settings | {"loss": "torch.nn:CrossEntropyLoss", "torch.nn:CrossEntropyLoss.weight": [50, 1, 1]}
    assert share(argscore.train(weighted, SAMPLE, fold=0), "Ineffective") > share(ours, "Ineffective") + 0.02


def share(run, label):
    return run.predict(SAMPLE)[label].mean()


@pytest.mark.parametrize("place", ["module", "module that the user imported", "cell"])
def test_a_loss_that_is_edited_in_a_notebook_trains_as_it_now_is(source, monkeypatch, place):
    settings, runs = QUICK | {"models": "bilstm", "bilstm.learning_rate": 0.1}, []
    monkeypatch.syspath_prepend(source.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for version in (SOURCE, SOURCE.replace("label=0", "label=1 + 1")):
        source.write_text(version)
        exec(version, cell := {})
        monkeypatch.setattr(sys.modules["__main__"], "always", cell["always"], raising=False)
        if "imported" in place and version == SOURCE:
            import_module("losses")
            time.sleep(0.05)
            continue
        runs.append(
            argscore.train(settings | {"loss": f"{'__main__' if place == 'cell' else 'losses'}:always"}, SAMPLE, fold=0)
        )
    assert share(runs[-1], "Effective") > 0.9
    assert len({run.path for run in runs}) == len(runs)


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"loss": "focal"}, "expected module:Class or module:function"),
        ({"loss": "losses.py:always"}, "with no .py"),
        ({"loss": "losses:absent"}, "Cannot import losses:absent"),
        ({"loss": "losses:always", "losses:always.gamma": 2}, "unexpected keyword argument 'gamma'"),
        ({"loss": "losses:in_numpy"}, "must return a tensor"),
    ],
)
def test_a_loss_that_cannot_work_is_refused(own, cause):
    with pytest.raises(argscore.InputError, match=cause):
        argscore.train(QUICK | {"models": "bilstm"} | own, SAMPLE, fold=0)


def test_an_edited_loss_is_not_mixed_in(source):
    settings = QUICK | {"models": "bilstm", "loss": "losses:always", "folds": 2}
    argscore.train(settings, SAMPLE, "run")
    source.write_text(SOURCE + "# changed")
    with pytest.raises(argscore.InputError, match="other code in losses:always"):
        argscore.train(settings, SAMPLE, "run")
