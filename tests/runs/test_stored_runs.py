"""What a release stored opens and predicts as it did. Never regenerate these fixtures."""

import shutil

import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.api.runs import predictor
from argscore.core.config import flattened
from argscore.debates.config import DebateConfig
from argscore.essays.config import EssayConfig
from argscore.essays.network.segmentation.segmenter import new_segmenter
from argscore.runs import migrate
from tests.support import QUICK, ROOT, SAMPLE, assert_same, cli, python, read_submission, snapshot

FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
# An encoder runs in bf16 where the CPU has it.
EXACT, WITH_ENCODER = 1e-6, 5e-3


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("stored") / "format-1")
    shutil.unpack_archive(folder / "kinds.zip", folder)
    return folder


@pytest.mark.parametrize(
    "kind", ["essays", "debates", "pooled", "adapted", "frozen", "blend", "full", "unfinished", "own"]
)
def test_a_stored_run_predicts_as_before_and_stays_as_it_is(stored, kind):
    before, source = snapshot(stored / kind), SAMPLE / "debates" if kind == "debates" else SAMPLE
    submission = argscore.load(stored / kind, allow_code=True, precision="fp32").predict(source)
    assert_same(submission, read_submission(stored / f"{kind}.csv"), 2e-3 if kind in ("essays", "debates") else 1e-4)
    assert snapshot(stored / kind) == before


@pytest.mark.parametrize("kind", ["essays", "debates", "pooled", "adapted", "frozen"])
def test_each_stored_model_predicts_as_before_even_if_the_blend_gives_it_no_weight(stored, kind):
    run = predictor(stored / kind, folds=[0])
    data = run.task.read_training(SAMPLE / "debates" if kind == "debates" else SAMPLE)
    models, rows = run.members[""], run.folder.folds.split(0)[1]
    predictions = models.predict(run.task.features(data.content, models.shared))
    for name, held_out in run.folder.held_out(0).items():
        has_encoder = name in ("transformer", "pooled_lightgbm", "pooled_network")
        # A last digit can move a row to another leaf, so the mean is compared.
        assert np.abs(predictions[name][rows] - held_out).mean() < (WITH_ENCODER if has_encoder else EXACT)


def test_a_stored_segmenter_and_scorer_grade_as_before(stored, tmp_path):
    cli("grade", SAMPLE / "test", "--model", stored / "adapted", "--output", tmp_path, "--precision", "fp32")
    for table, columns in (("essays", ["essay_id", "score", "score_low", "score_high"]), ("elements", slice(None))):
        now, then = (pd.read_csv(file) for file in (tmp_path / f"{table}.csv", stored / f"adapted-{table}.csv"))
        pd.testing.assert_frame_equal(now.loc[:, columns], then.loc[:, columns], atol=1e-3)


def test_a_stored_light_segmenter_still_grades(stored, tmp_path):
    cli("grade", SAMPLE / "test", "--model", stored / "essays", "--output", tmp_path)
    assert {"Position", "Evidence"} <= set(pd.read_csv(tmp_path / "elements.csv")["discourse_type"])


def test_a_stored_bundle_scores_and_can_be_replaced(stored, tmp_path):
    bundle, expected = shutil.copytree(stored / "bundle", tmp_path / "bundle"), read_submission(stored / "bundle.csv")
    assert_same(argscore.load(bundle / "dataset" / "run").predict(SAMPLE), expected, EXACT)
    cli("bundle", stored / "full", "--output", bundle)
    assert not (bundle / "dataset" / "run" / "folds.csv").exists()
    shutil.copytree(SAMPLE, tmp_path / "data", ignore=shutil.ignore_patterns("debates"))
    python(bundle / "kernel" / "kernel.py", cwd=tmp_path, KAGGLE_INPUT_DIR=str(tmp_path))
    assert_same(read_submission(tmp_path / "submission.csv"), read_submission(stored / "full.csv"), EXACT)


def test_an_unfinished_stored_run_goes_on(stored, tmp_path):
    run = shutil.copytree(stored / "unfinished", tmp_path / "run")
    first_fold, settings = snapshot(run / "folds" / "0"), QUICK | {"folds": 2, "models": ["lightgbm", "essay_network"]}
    assert argscore.train("default", SAMPLE, run, overrides=settings).metrics["rows"] == 251
    assert snapshot(run / "folds" / "0") == first_fold


@pytest.mark.parametrize("config", [EssayConfig(), DebateConfig()], ids=lambda config: config.task)
def test_no_stored_run_depends_on_a_default(config):
    """A new setting needs its line in unstored_settings.yaml."""
    assert flattened(migrate.settings({"task": config.task})).keys() == flattened(config.model_dump()).keys()


def test_a_setting_that_a_run_lacks_keeps_its_value_when_the_default_changes(stored):
    assert migrate.settings({"task": "debates"})["models"] == ["margin", "naive_gn"] != list(DebateConfig().models)
    settings = predictor(stored / "essays").folder.settings
    assert (settings["fold_by"], settings["pooled"]["window"], settings["folds"]) == (None, 512, 2)


def test_a_stored_transformer_is_not_trained_on_and_a_new_segmenter_is_not_mixed_with_taggers(stored, tmp_path):
    run = shutil.copytree(stored / "essays", tmp_path / "run")
    with pytest.raises(argscore.InputError, match="an earlier release's transformer"):
        argscore.train(run / "config.yaml", SAMPLE, run)
    opened = predictor(run).members[""]
    new = new_segmenter(opened.task.config, opened.shared)
    new._network = new.empty_network({})
    new.save(tmp_path)
    (used,) = opened.task.segmenters(opened.shared, [run / "folds/0/segmenter", tmp_path])
    assert type(used) is type(new)
