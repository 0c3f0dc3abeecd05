"""Nothing that a fold holds may depend on its held-out labels or spans, by any route."""

import shutil

import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.runs.folder import RunFolder
from tests.support import LABELS, QUICK, SAMPLE, every_stage, pooled, read_text_table, snapshot, tiny


@pytest.fixture(scope="module")
def in_fold_zero(fast_run):
    return read_text_table(fast_run / "folds.csv")["fold"] == "0"


def changed_sample(folder, in_fold, column, values):
    shutil.copytree(SAMPLE, folder, ignore=shutil.ignore_patterns("debates"))
    table = read_text_table(SAMPLE / "train.csv")
    table.loc[in_fold, column] = np.random.default_rng(0).choice(values, in_fold.sum())
    table.to_csv(folder / "train.csv", index=False)
    return folder


def learnt(run, fold, name):
    """A part's weights, without what it records about itself."""
    files = snapshot(run / "folds" / str(fold) / name)
    return {file: content for file, content in files.items() if file.stem not in ("manifest", "training", "held_out")}


RECIPES = {
    "every model": lambda encoder, _: {
        "models": ["adaboost", "bilstm", "essay_network", "lightgbm", "transformer"],
        "bilstm.sp_ranking": [True, False],
        "lightgbm.graph_features": ["propagated", "df-quad"],
        **tiny(encoder),
    },
    "every stage": lambda encoder, further: every_stage(encoder, further) | {"segmenter.kind": "none"},
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_folds_models_do_not_depend_on_its_labels(tmp_path, fast_run, in_fold_zero, encoder, further_table, recipe):
    settings = QUICK | {"folds_file": str(fast_run / "folds.csv")} | RECIPES[recipe](encoder, further_table)
    changed = changed_sample(tmp_path / "data", in_fold_zero, "discourse_effectiveness", LABELS)
    before, after = tmp_path / "before", tmp_path / "after"
    for run, source in ((before, SAMPLE), (after, changed)):
        # The other fold comes first, so that its models are there to leak from.
        for fold in (1, 0):
            argscore.train("default", source, run, fold=fold, overrides=settings)
    for model in settings["models"]:
        assert learnt(before, 0, model) == learnt(after, 0, model)
        assert (RunFolder(before).held_out(0)[model] == RunFolder(after).held_out(0)[model]).all()
        assert learnt(before, 1, model) != learnt(after, 1, model)


@pytest.mark.parametrize("kind", ["light", "pooled"])
def test_a_folds_segmenter_does_not_depend_on_its_types(tmp_path, fast_run, in_fold_zero, encoder, kind):
    quick = {"segmenter.kind": kind, "segmenter.light_epochs": 1, "segmenter.pooled_epochs": 1}
    settings = pooled(encoder) | quick | {"folds_file": str(fast_run / "folds.csv")}
    changed = changed_sample(tmp_path / "data", in_fold_zero, "discourse_type", ["Lead", "Evidence"])
    for name, source in (("before", SAMPLE), ("after", changed)):
        for fold in (0, 1):
            argscore.train("fast", source, tmp_path / name, fold=fold, overrides=settings)
    before, after = tmp_path / "before", tmp_path / "after"
    assert learnt(before, 0, "segmenter") == learnt(after, 0, "segmenter")
    assert learnt(before, 1, "segmenter") != learnt(after, 1, "segmenter")


def test_a_held_out_essays_score_and_spans_reach_nothing_in_its_fold(
    tmp_path, monkeypatch, encoder, further_table, adapted_run
):
    """The table has the training essays under other ids, so only their texts can give them away."""
    folds, table = read_text_table(adapted_run / "folds.csv"), pd.read_csv(further_table)
    held_out = [(SAMPLE / "train" / f"{id_}.txt").read_text("utf-8") for id_ in folds["essay_id"][folds["fold"] == "0"]]
    is_held_out = table["full_text"].isin(held_out)
    table.loc[is_held_out, ["holistic_essay_score", "discourse_type"]] = 1, "Lead"
    table.loc[is_held_out, "discourse_text"] = table["full_text"].str[:80]
    table.to_csv(tmp_path / "changed.csv", index=False)
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / "cache"))
    settings = pooled(encoder, tmp_path / "changed.csv") | {"folds_file": str(adapted_run / "folds.csv")}
    for fold in (0, 1):
        changed = argscore.train("pretrained", SAMPLE, tmp_path / "run", fold=fold, overrides=settings).path
    for part in ("adapted", "adapters"):
        assert snapshot(changed / "shared" / part) == snapshot(adapted_run / "shared" / part)
    for name in ("pooled_lightgbm", "pooled_network", "segmenter", "scorer"):
        assert learnt(changed, 0, name) == learnt(adapted_run, 0, name)
    assert learnt(changed, 1, "scorer") != learnt(adapted_run, 1, "scorer")


def test_copies_of_an_essay_stay_in_one_fold(tmp_path, sample_copy, caplog):
    table = read_text_table(SAMPLE / "train.csv")
    copied = table[table["essay_id"].isin(table["essay_id"].unique()[:12])]
    copies = copied.assign(
        essay_id="b" + copied["essay_id"],
        discourse_id="b" + copied["discourse_id"],
        discourse_text=copied["discourse_text"].str.lower(),
    )
    pd.concat([table, copies]).to_csv(sample_copy / "train.csv", index=False)
    run = argscore.train("fast", sample_copy, tmp_path / "run", fold=0, overrides=QUICK)
    assert "12 essays appear under more than one id" in caplog.text
    fold = read_text_table(run.path / "folds.csv").set_index("discourse_id")["fold"]
    assert fold[copied["discourse_id"]].tolist() == fold[copies["discourse_id"]].tolist()
