"""A setting that has no effect is named."""

import re
import shutil

import pytest

import argscore
from argscore.api import runs
from argscore.core.config import PRESETS
from tests.support import DEBATES, QUICK, SAMPLE, cli, sets


def named_in(text):
    return {key for keys in re.findall(r"No chosen model reads (.*), which", text) for key in keys.split(", ")}


@pytest.fixture
def unread(caplog, tmp_path):
    """Start to train, on no data, and return the keys that were named."""

    def start(config, overrides=None):
        caplog.clear()
        with pytest.raises(argscore.InputError, match="no such file"):
            argscore.train(config, tmp_path / "absent", tmp_path / "run", overrides=overrides)
        return named_in(caplog.text)

    return start


@pytest.mark.parametrize(
    ("preset", "read", "idle"),
    [
        ("fast", {"lightgbm.rounds": 3, "seed": 1}, {"transformer.encoder": "base", "bilstm.epochs": 5}),
        ("fast", {"segmenter.light_epochs": 1}, {"pseudo_labels.essays": 1, "segmenter.pooled_seeds": 1}),
        ("fast", {"segmenter.kind": "pooled", "pooled.window": 64}, {"adaptation.rank": 2, "pooled_network.seeds": 1}),
        ("fast", {"models": "adaboost"}, {"lightgbm.parameters.max_depth": 2, "pooled.window": 64}),
        ("fast", {"word_vectors.source": "mine.txt"}, {"word_vectors.size": 8}),
        ("fast", {"lightgbm.graph_features": []}, {"graph.encoder": "mine"}),
        ("fast", {"graph.relations": "edges.csv"}, {"graph.evidence": "order"}),
        ("fast", {"corpus.labels": "Bad,Good"}, {"segmenter.light_epochs": 1}),
        ("pretrained", {"lightgbm.rounds": 3, "further_essays": "more", "adaptation.rank": 2}, {}),
        ("transformer", {"pooled_network.epochs": 1}, {"transformer.learning_rate": 0.1, "transformer.epochs": 1}),
        ("large", {"transformer.learning_rate": 0.1, "adaptation.learning_rate": 0.1}, {}),
        (
            "debates",
            {"encoder": "mine", "symmetric_gn.text_components": 2},
            {"graph_network.steps": 1, "extensions.limit": 5},
        ),
        ("debates", {"symmetric_gn.text_components": 0}, {"encoder": "mine", "transformer.epochs": 1}),
    ],
)
def test_only_what_nothing_reads_is_named(unread, preset, read, idle):
    assert unread(preset, read | idle) == set(idle)


def test_the_users_file_counts_and_its_base_does_not(unread, tmp_path):
    (tmp_path / "mine.yaml").write_text("base: best\nmodels: [lightgbm]\nbilstm:\n  epochs: 5\nadaboost.stumps: 3\n")
    named = unread(tmp_path / "mine.yaml", {"essay_network": {"seeds": 1}})
    assert named == {"bilstm.epochs", "adaboost.stumps", "essay_network.seeds"}


def test_presets_and_stored_configs_name_nothing(unread, fast_run, tmp_path):
    for config in (*(file.stem for file in PRESETS.glob("*.yaml")), fast_run / "config.yaml"):
        assert not unread(config)
    # A copy is the user's, but they chose none of the defaults that it lists.
    assert set() < unread(shutil.copy(fast_run / "config.yaml", tmp_path)) <= set(QUICK)


@pytest.mark.parametrize(
    ("study", "read", "idle"),
    [
        (("essays", "--study", "paper-adaboost", "--input", SAMPLE), {"adaboost.stumps": 2}, {"lightgbm.rounds": 2}),
        (("debates", "--study", "paper-protocol", "--input", DEBATES), {"extensions.limit": 2}, {"margin.penalty": 2}),
    ],
)
def test_a_study_names_them_too(tmp_path, monkeypatch, study, read, idle):
    def stop(_):
        raise argscore.InputError("far enough")

    monkeypatch.setattr("argscore.essays.study.EssayStudies._paper_adaboost", stop)
    monkeypatch.setattr("argscore.debates.study.DebateStudies._paper_protocol", stop)
    printed = cli("reproduce", *study, "--output", tmp_path, *sets(read | idle | {"folds": 3}), status=2).stderr
    assert named_in(printed) - {"folds"} == set(idle)


def test_a_debate_config_without_a_base_has_the_presets_models(tmp_path):
    (tmp_path / "mine.yaml").write_text("task: debates\n")
    assert runs.configured_task(tmp_path / "mine.yaml").config.models == runs.configured_task("debates").config.models
