"""Helpers that several test modules share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from argscore.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "input" / "sample"
DEBATES = SAMPLE / "debates"
LABELS = ["Ineffective", "Adequate", "Effective"]
OWN_MODEL = "mine.lengths:LengthModel"

# Settings that make a run on the sample take a second or two.
QUICK = {
    "folds": 3,
    "word_vectors.size": 8,
    "word_vectors.epochs": 2,
    "lightgbm.rounds": 8,
    "adaboost.stumps": 6,
    "bilstm.epochs": 2,
    "bilstm.hidden_size": 8,
    "bilstm.dense_size": 8,
    "essay_network.epochs": 2,
    "essay_network.hidden_size": 8,
    "essay_network.seeds": 2,
    "segmenter.kind": "none",
}
QUICK_HEAD = {"pooled_network.epochs": 2, "pooled_network.hidden_size": 8, "pooled_network.seeds": 2}
QUICK_DEBATES = {"folds": 3, "graph_network.steps": 12, "graph_network.hidden_size": 8, "symmetric_gn.steps": 3}


def tiny(encoder, **settings):
    shape = {"encoder": str(encoder), "layers": 2, "window": 64, "int8": False, "fine_tune": True}
    settings = {**shape, "epochs": 1, "accumulation": 1, "batch_tokens": 1024, **settings}
    return QUICK_HEAD | {f"transformer.{key}": value for key, value in settings.items()}


def frozen(encoder):
    return pooled(encoder) | tiny(encoder, fine_tune=False)


def pooled(encoder, further_essays=None):
    segmenter = {"segmenter.kind": "pooled", "segmenter.pooled_epochs": 12, "segmenter.pooled_seeds": 2}
    adaptation = {"adaptation.frozen_layers": 1, "adaptation.rank": 2, "adaptation.accumulation": 1}
    reading = {
        "pooled.encoders": f"{encoder}:2",
        "pooled.window": 64,
        "pooled.int8": False,
        "further_essays": further_essays and str(further_essays),
    }
    return QUICK | QUICK_HEAD | segmenter | adaptation | reading


def every_stage(encoder, further_essays):
    models = ["lightgbm", "pooled_lightgbm", "pooled_network", "transformer"]
    stages = {"models": models, "adaptation.masked_epochs": 1, "pseudo_labels.students": models[1:]}
    return pooled(encoder, further_essays) | tiny(encoder) | stages | {"segmenter.pooled_epochs": 2}


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def cli(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments):
    """Run a command that must be refused, and return its one message."""
    result = cli(*arguments, status=2)
    (message,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    assert not result.stdout
    return message


def python(*arguments, cwd=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr[-4000:]
    return result


def read_text_table(file):
    return pd.read_csv(file, dtype=object, keep_default_na=False)


def read_submission(file):
    return pd.read_csv(file, dtype={"discourse_id": object, "debate_id": object})


def assert_same(a, b, tolerance=1e-9):
    assert list(a.columns) == list(b.columns)
    assert a.iloc[:, 0].tolist() == b.iloc[:, 0].tolist()
    np.testing.assert_allclose(a.iloc[:, 1:].to_numpy(float), b.iloc[:, 1:].to_numpy(float), atol=tolerance, rtol=0)


def assert_valid(submission, ids):
    assert submission.iloc[:, 0].tolist() == list(ids)
    probabilities = submission.iloc[:, 1:].to_numpy(float)
    assert (probabilities > 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def snapshot(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
