"""The first stage of training, and starting other runs from its adapters."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import argscore
from argscore.api.runs import configured_task
from argscore.encoders import pretraining
from argscore.essays.data.further_files import ELEMENTS, SCORE, TEXT, read_further
from argscore.essays.data.seen import record_seen, refuse_seen
from argscore.essays.migrate.tagger import elements_of
from argscore.essays.network import adaptation
from argscore.essays.network.segmentation import network, segmenter
from argscore.training.weights import read_weights
from tests.essay_texts import ESSAY
from tests.support import QUICK, SAMPLE, assert_same, pooled, read_text_table, snapshot, tiny


def test_the_tags_follow_their_clauses_past_the_filler(further_table):
    essays = read_further(further_table).query("essay_id_comp.str.startswith('made')")
    lessons = [pair for pair in adaptation._lessons(essays, essays[TEXT].tolist(), seed=1) if pair[1]]
    assert sum(shown.is_filler.any() for shown, _ in lessons) > 3
    for (shown, tagged), text, elements in zip(lessons, essays[TEXT], essays[ELEMENTS], strict=True):
        found = elements_of(tagged.clauses, tagged.tags)
        assert [each.kind for each in found] == [kind for *_, kind in elements]
        for ours, (start, end, _) in zip(found, elements, strict=True):
            assert shown.text[ours.start : ours.end].split()[:: len(shown.text[ours.start : ours.end].split()) - 1] == [
                text[start:end].split()[place] for place in (0, -1)
            ]


def test_spans_alone_train_the_adapters_and_a_head_that_each_fold_starts_from(
    tmp_path, encoder, further_table, monkeypatch
):
    pd.read_csv(further_table).drop(columns=SCORE).to_csv(tmp_path / "spans.csv", index=False)
    monkeypatch.setattr(segmenter, "RETAINING_RATE", 1e-12)
    monkeypatch.setattr(segmenter, "RETAINED_ESSAYS", 10)
    settings = pooled(encoder, tmp_path / "spans.csv") | {"models": "adaboost", "segmenter.pooled_epochs": 1}
    run = argscore.train("pretrained", SAMPLE, tmp_path / "run", fold=0, overrides=settings)
    adapters = run.path / "shared/adapters"
    learnt = read_weights(adapters, "adapter_model.safetensors")
    assert all(weights.any() for name, weights in learnt.items() if "lora_B" in name)
    head, fold = read_weights(adapters, segmenter.SPAN_HEAD), read_weights(run.path / "folds/0/segmenter")
    assert head["members.0.table"].any()
    for name, weights in fold.items():
        if not name.startswith("members.0"):
            torch.testing.assert_close(weights, head[name.replace("members.1", "members.0")])
    assert not torch.allclose(fold["members.0.table"], head["members.0.table"])
    assert not (adapters / "score_head.safetensors").exists()
    assert run.assess(ESSAY).score is None


def test_a_head_reads_its_own_encoder_and_gives_a_second_no_weight():
    torch.manual_seed(0)
    lone, wide = network.ClauseEnsemble(4, 1).eval(), network.ClauseEnsemble(10, 2).eval()
    lone.mean += 1
    wide.start_from(lone.state_dict())
    states, rest = torch.randn(5, 10), (torch.randn(5, 9), torch.tensor([5]))
    torch.testing.assert_close(wide(states, *rest), lone(states[:, :4], *rest).expand(-1, -1, 2))


def test_a_run_that_starts_from_the_adapters_is_the_same_and_trains_none(
    tmp_path, adapted_run, encoder, further_table, monkeypatch
):
    monkeypatch.setattr(adaptation, "fit_network", None)
    settings = pooled(encoder, further_table)
    for name, more in {"cached": {}, "named": {"adaptation.adapters": str(adapted_run / "shared/adapters")}}.items():
        run = argscore.train("pretrained", SAMPLE, tmp_path / name, fold=0, overrides=settings | more)
        assert snapshot(run.path / "shared/adapted") == snapshot(adapted_run / "shared/adapted")
        assert not list(run.path.glob("shared/frozen-*"))
    cached, named = (argscore.load(tmp_path / name) for name in ("cached", "named"))
    assert_same(named.predict(SAMPLE), cached.predict(SAMPLE))
    assert named.assess(ESSAY).score == cached.assess(ESSAY).score > 1
    tuned = QUICK | tiny(adapted_run / "shared/adapted") | {"models": "transformer"}
    assert len(argscore.train("fast", SAMPLE, tmp_path / "tuned", fold=0, overrides=tuned).predict(SAMPLE))


@pytest.mark.parametrize("route", ["adapters", "encoder"])
def test_a_run_on_essays_that_the_adapters_saw_is_refused(
    sample_copy, tmp_path, adapted_run, encoder, further_table, route
):
    table, seen = (
        read_text_table(sample_copy / "train.csv"),
        pd.read_csv(further_table).query("essay_id_comp == 'made-3'"),
    )
    seen = seen.assign(essay_id="renamed", discourse_id=seen.index, discourse_effectiveness="Adequate")
    pd.concat([table, seen[table.columns]]).to_csv(sample_copy / "train.csv", index=False)
    settings = {
        "adapters": pooled(encoder) | {"adaptation.adapters": str(adapted_run / "shared/adapters")},
        "encoder": QUICK | tiny(adapted_run / "shared/adapted") | {"models": "transformer"},
    }
    with pytest.raises(argscore.InputError, match=r"has learnt from 1 training essay \(renamed\)"):
        argscore.train("pretrained", sample_copy, tmp_path / "run", overrides=settings[route])


def test_an_essay_is_known_again_under_other_names_but_not_by_a_passage(tmp_path):
    training = configured_task("fast").read_training(SAMPLE).content
    halves = [
        text[: len(text) // 2] + other[len(other) // 2 :]
        for text, other in zip(training.essay_texts, np.roll(training.essay_texts, 1), strict=True)
    ]
    record_seen([*halves, "So."], tmp_path)
    refuse_seen(training, tmp_path)
    record_seen([text.upper().replace(" THE ", " GENERIC_NAME ", 1) for text in training.essay_texts], tmp_path)
    with pytest.raises(argscore.InputError, match=r"from 3[6-9] training essays|from 40"):
        refuse_seen(training, tmp_path)


def test_adapters_for_another_encoder_or_of_unknown_essays_are_refused(tmp_path, adapted_run, encoder):
    adapters = shutil.copytree(adapted_run / "shared/adapters", tmp_path / "adapters")
    settings = pooled(encoder) | {"adaptation.adapters": str(adapters)}
    message = f"fit another encoder, {encoder}:2, than this run's {encoder}:1. Leave out"
    with pytest.raises(argscore.InputError, match=message):
        argscore.train("pretrained", SAMPLE, tmp_path / "run", overrides=settings | {"pooled.encoders": f"{encoder}:1"})
    (adapters / "seen_essays.safetensors").unlink()
    with pytest.raises(argscore.InputError, match="does not say what it learnt from"):
        argscore.train("pretrained", SAMPLE, tmp_path / "run", overrides=settings)


def test_masked_spans_change_the_adapters_and_take_plain_essays_too(tmp_path, encoder, further_table):
    pd.read_csv(further_table)[[TEXT]].to_csv(tmp_path / "plain.csv", index=False)
    content, learnt = configured_task("fast").read_training(SAMPLE).content, []
    for further in (None, tmp_path / "plain.csv"):
        task = configured_task("pretrained", pooled(encoder, further) | {"adaptation.masked_epochs": 1})
        learnt.append(read_weights(task.adapt(content) / "adapters", "adapter_model.safetensors"))
    name = next(name for name in learnt[0] if "lora_B" in name)
    assert learnt[0][name].any()
    assert not learnt[0][name].equal(learnt[1][name])


def test_masks_come_in_spans_and_spare_the_special_tokens():
    torch.manual_seed(0)
    is_text = torch.arange(300).expand(200, -1) >= 10
    hidden = pretraining.hide_spans(is_text)
    assert not hidden[:, :10].any()
    assert hidden[:, 10:].float().mean() == pytest.approx(pretraining.MASKED_SHARE, abs=0.01)
    assert (hidden[:, 1:] & hidden[:, :-1]).sum() / hidden.sum() > 0.66
