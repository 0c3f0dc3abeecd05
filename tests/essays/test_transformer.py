import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import argscore
from argscore.api.runs import predictor
from argscore.encoders.loading import open_tokenizer
from argscore.encoders.pooling import pool_spans
from argscore.encoders.tokenized import tokenize_with
from argscore.encoders.windows import Windows
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.table import Essays
from argscore.essays.features.element_tokens import tokenize_essays
from argscore.essays.features.side_columns import standardised as scaled
from argscore.essays.network.ratings import essay_network, transformer
from argscore.runs.folder import RunFolder
from argscore.training.devices import predict_batches
from argscore.training.weights import read_weights
from tests.support import QUICK, SAMPLE, assert_valid, pooled, read_text_table, refusal, sets, tiny


def fold_zero(output, encoder, source=SAMPLE, config="transformer", **settings):
    overrides = {**QUICK, "models": ["transformer"], **tiny(encoder, **settings)}
    argscore.train(config, source, output, fold=0, overrides=overrides)
    return RunFolder(output).held_out(0)["transformer"]


@pytest.fixture(scope="module")
def plain(tmp_path_factory, encoder):
    return fold_zero(tmp_path_factory.mktemp("plain"), encoder)


@pytest.mark.parametrize("window", [16, 19, 64])
def test_every_element_reaches_the_network_whole_whatever_the_window(encoder, window):
    texts = ["the school", "students work", "is absent", "the school", ""]
    table = pd.DataFrame({"essay_id": "e", "discourse_type": "Claim", "discourse_text": texts})
    essays = EssayBatch(Essays(table, {"e": "we say\n\nThe end the school and students work so the school is good"}))
    tokenizer = open_tokenizer(str(encoder))
    (essay,) = tokenize_essays(partial(tokenize_with, tokenizer), essays)
    batch = Windows.of(tokenizer, window).collate([essay, essay], [5, 5])
    assert batch.tokens.shape[1] <= window
    assert (batch.tokens[:, 0] == tokenizer.cls_token_id).all()
    for number, text in enumerate(texts * 2):
        assert batch.tokens[batch.spans == number].tolist() == tokenizer.encode(text, add_special_tokens=False)
    assert essay.shapes[:4].tolist() == [4, 0, 3, 0]
    assert essay.spans.tolist().index(3) > essay.spans.tolist().index(1)


def test_pooling_takes_each_spans_mean_and_first_state():
    states = torch.arange(6.0).view(2, 3, 1)
    assert pool_spans(states, torch.tensor([[-1, 0, 0], [0, 2, -1]]), 3).tolist() == [[2, 1], [0, 0], [4, 4]]


def test_gradient_checkpointing_computes_each_layer_twice_and_changes_nothing(tmp_path, encoder, plain, monkeypatch):
    from transformers.models.bert.modeling_bert import BertIntermediate

    calls, forward = [], BertIntermediate.forward
    monkeypatch.setattr(BertIntermediate, "forward", lambda self, x: calls.append(self.training) or forward(self, x))
    fold_zero(tmp_path / "plain", encoder)
    plain_calls = sum(calls)
    np.testing.assert_allclose(fold_zero(tmp_path / "saving", encoder, gradient_checkpointing=True), plain, atol=2e-3)
    assert sum(calls) - plain_calls == 2 * plain_calls > 0


def test_a_fold_stores_only_adapters_above_the_frozen_layers_and_scores_with_them(tmp_path, encoder, monkeypatch):
    networks, fit = [], transformer.fit_network
    monkeypatch.setattr(
        transformer, "fit_network", lambda *given, **more: networks.append(given) or fit(*given, **more)
    )
    fold_zero(tmp_path, encoder, frozen_layers=1, learning_rate=0.03)
    adapters = read_weights(tmp_path / "folds/0/transformer", "adapter_model.safetensors")
    assert all(".layer.1." in name and weights.any() for name, weights in adapters.items())
    ((network, examples, _),), run = networks, predictor(tmp_path)
    trained = predict_batches(network, [examples.collate(np.array([0])).inputs])
    data, (model,) = run.task.read_training(SAMPLE), run.members[""].models["transformer"]
    features, rows = run.task.features(data.content, run.members[""].shared), run.folder.folds.split(0)[0]
    rows = data.content.rows[data.content.essay[rows].min()]
    # In training, the text scores of a fold's own essays come from ridges that did not see them.
    monkeypatch.setattr(essay_network, "standardised", lambda *given: np.hstack([others, scaled(*given)[:, -16:]]))
    others = np.zeros((len(features), len(model._scales) - 16), np.float32)
    others[rows] = examples.collate(np.array([0])).inputs["elements"][:, :-16]
    np.testing.assert_allclose(model.predict_proba(features, rows), trained, atol=3e-4)
    model._adapters = None
    assert np.abs(model.predict_proba(features, rows) - trained).max() > 3e-3


def other_architecture(encoder, folder, family, kind=transformers.AutoModelForMaskedLM):
    tokens = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
    sizes = {"hidden_size": 16, "intermediate_size": 32, "hidden_dim": 32, "d_ff": 32, "embedding_size": 16}
    shape = {"vocab_size": 1500, "num_attention_heads": 2, "num_hidden_layers": 3}
    shutil.copytree(encoder, folder)
    kind.from_config(getattr(transformers, f"{family}Config")(**shape, **tokens, **sizes)).save_pretrained(folder)
    return folder


def refused_early(tmp_path, encoder, **settings):
    message = refusal(
        "train", "--config", "transformer", "--output", tmp_path / "run", *sets(tiny(encoder, **settings))
    )
    assert not any((tmp_path / "run" / entry).exists() for entry in ("shared", "folds"))
    return message


@pytest.mark.parametrize(
    ("family", "settings", "message"),
    [
        ("MPNet", {"gradient_checkpointing": True}, "cannot do gradient_checkpointing"),
        ("Albert", {"gradient_checkpointing": True}, "cannot do gradient_checkpointing"),
        ("Albert", {"frozen_layers": 1}, "frozen_layers must be 0"),
        ("T5", {}, "Name a plain encoder"),
        ("T5", {"fine_tune": False}, "Name a plain encoder"),
    ],
)
def test_what_an_architecture_cannot_do_is_refused_before_training(tmp_path, encoder, family, settings, message):
    other = other_architecture(encoder, tmp_path / "encoder", family, transformers.AutoModel)
    assert message in refused_early(tmp_path, other, **settings)


@pytest.mark.parametrize(("family", "fine_tune"), [("MPNet", True), ("Albert", True), ("Albert", False)])
def test_those_architectures_train_otherwise(tmp_path, encoder, family, fine_tune):
    other = other_architecture(encoder, tmp_path / "encoder", family)
    assert np.isfinite(fold_zero(tmp_path / "run", other, fine_tune=fine_tune)).all()


def test_a_tokenizer_without_offsets_is_refused(tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "encoder", ignore=shutil.ignore_patterns("tokenizer*"))
    transformers.ByT5Tokenizer().save_pretrained(tmp_path / "encoder")
    assert "where each token lies" in refused_early(tmp_path, tmp_path / "encoder")


def test_a_window_that_the_positions_cannot_hold_is_refused(tmp_path, encoder):
    # RoBERTa counts positions from after the padding token, so it reads fewer than its config says.
    shutil.copytree(encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.RobertaConfig(vocab_size=1500, max_position_embeddings=64, pad_token_id=0, **sizes)
    transformers.RobertaModel(config).save_pretrained(tmp_path / "encoder")
    assert "cannot read a window of 64 tokens" in refused_early(tmp_path, tmp_path / "encoder")


@pytest.mark.parametrize("fine_tune", [True, False])
def test_weights_under_other_names_are_refused_and_not_left_random(tmp_path, encoder, fine_tune):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(encoder, tmp_path / "encoder") / "model.safetensors"
    save_file({f"backbone.{name}": w.clone() for name, w in load_file(file).items()}, file, {"format": "pt"})
    assert "would be left random" in refused_early(tmp_path, file.parent, fine_tune=fine_tune)


@pytest.mark.parametrize("family", ["ModernBert", "DebertaV2", "Roberta", "DistilBert"])
def test_other_architectures_go_through_every_stage_cut_down(tmp_path, encoder, family):
    other = other_architecture(encoder, tmp_path / "encoder", family)
    settings = pooled(other) | tiny(other) | {"models": "pooled_lightgbm,transformer", "segmenter.kind": "none"}
    argscore.train("large", SAMPLE, tmp_path / "run", fold=0, overrides=settings | {"adaptation.masked_epochs": 1})
    shutil.rmtree(other)
    assert_valid(argscore.load(tmp_path / "run").predict(SAMPLE), read_text_table(SAMPLE / "test.csv")["discourse_id"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 128}, "at most 64"),
        ({"layers": 3}, "at most 2"),
        ({"frozen_layers": 2}, "at most 1"),
    ],
)
def test_impossible_settings_are_refused_before_training(tmp_path, encoder, settings, message):
    assert message in refusal(
        "train", "--config", "transformer", "--output", tmp_path, *sets(tiny(encoder, **settings))
    )
    assert not (tmp_path / "folds").exists()
