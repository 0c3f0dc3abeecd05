import numpy as np
import pandas as pd
import pytest
import torch
from peft import PeftModel
from transformers import AutoModel, AutoTokenizer

import argscore
from argscore.classroom.assessment.notices import filler_notices
from argscore.core.sentences import cut_sentences
from argscore.encoders.adapters import save_adapters, store_merged, with_adapters
from argscore.encoders.config import AdapterConfig, EncoderConfig
from argscore.encoders.frozen import FrozenLayer, checked_network
from argscore.encoders.windows import TokenBatch
from argscore.essays.network.overall.fooling import with_fooling
from argscore.essays.network.overall.network import ScoreHead
from argscore.essays.network.overall.repeats import without_repeats
from argscore.essays.network.overall.score import HeldOutError, OverallScore
from tests.essay_texts import ESSAY, PARAGRAPHS, RECIPE
from tests.support import SAMPLE, cli, pooled


@pytest.mark.parametrize(
    "text", [ESSAY, f"{ESSAY}\n\n{ESSAY}", "\n\n".join(" ".join([paragraph] * 3) for paragraph in PARAGRAPHS)]
)
def test_repeats_are_left_out_and_nothing_else(text):
    assert without_repeats(text) == ESSAY


def test_filler_is_marked_exactly_and_leaves_the_score_as_it_was():
    shown = with_fooling([ESSAY, RECIPE] * 150, [4, 2] * 150, ["bus", "food"] * 150, np.random.default_rng(0))
    made = [text for texts in shown for text in texts]
    own = {4: ESSAY.split(), 2: RECIPE.split()}
    for text, score, is_filler in made:
        kept = " ".join(text[start:end] for start, end in cut_sentences(text)[~is_filler]).split()
        assert (
            kept == own[score] if score > 1 else kept not in own.values() and sorted(kept) in map(sorted, own.values())
        )
    assert 60 < sum(each.is_filler.any() for each in made) < 120
    assert any(each.score == 4 and "oven" in each.text for each in made)
    assert any(each.score == 1 for each in made)


def test_a_sentence_that_is_taken_for_filler_adds_nothing(monkeypatch):
    torch.manual_seed(0)
    head, states = ScoreHead(FrozenLayer(torch.zeros(4), torch.ones(4))).eval(), torch.randn(1, 30, 4)

    def score(sentences, logits):
        monkeypatch.setattr(head.filler, "forward", lambda _: torch.tensor(logits)[None, :, None])
        spans = torch.arange(sentences).repeat_interleave(10)[None]
        return head(TokenBatch(states[:, : 10 * sentences], 0 * spans, spans, spans), [sentences]).score.item()

    assert score(3, [-30.0, -30, 30]) == pytest.approx(score(2, [-30.0, -30]), abs=1e-5)
    assert score(3, [-30.0, -30, -30]) > score(2, [-30.0, -30]) + 0.3


def test_a_notice_needs_much_filler_and_quotes_some():
    assert filler_notices({RECIPE: 1}, 2000) == filler_notices({"So it is.": 1}, 10) == []
    (notice,) = filler_notices({"Yes. " + RECIPE: 1, RECIPE: 5}, 4 * len(RECIPE.split()))
    assert notice.startswith("Filler: 50%")
    assert "“Heat the oven" in notice


def test_the_error_is_that_over_all_folds_and_a_range_stays_on_the_scale():
    error = HeldOutError.of_folds([{"error": 1.0, "essays": 1}, {"error": 0.0, "essays": 3}])
    assert error == (0.5, 4)
    value, low, high = OverallScore.around(3.5, error)
    assert (value, value - low) == (3.5, pytest.approx(high - value))
    assert OverallScore.around(6.4, error) == (6, pytest.approx(6 - value + low), 6)


@pytest.mark.parametrize(("frozen_layers", "learning"), [(-1, {"1"}), (-4, {"0", "1"})])
def test_a_negative_count_freezes_all_but_the_top_layers(encoder, frozen_layers, learning):
    settings = EncoderConfig(encoder=str(encoder), window=64)
    adapted = with_adapters(checked_network(settings).encoder, settings, AdapterConfig(frozen_layers=frozen_layers))
    assert {name.split(".layer.")[1][0] for name, each in adapted.named_parameters() if each.requires_grad} == learning


def test_the_merged_encoder_is_an_ordinary_one_that_equals_pefts(tmp_path, encoder):
    settings = EncoderConfig(encoder=str(encoder), window=64)
    adapted = with_adapters(checked_network(settings).encoder, settings, AdapterConfig(rank=2, frozen_layers=1)).eval()
    learning = {name: weights for name, weights in adapted.named_parameters() if weights.requires_grad}
    assert {name.split(".layer.")[1][0] for name in learning} == {"1"}
    tokens = torch.tensor([AutoTokenizer.from_pretrained(encoder).encode(PARAGRAPHS[3])])
    before = adapted(tokens).last_hidden_state
    for weights in learning.values():
        torch.nn.init.normal_(weights, std=0.3)
    save_adapters(adapted, settings, tmp_path / "adapters", "")
    store_merged(tmp_path / "adapters", str(encoder), tmp_path / "merged")
    merged = AutoModel.from_pretrained(tmp_path / "merged")(tokens).last_hidden_state
    torch.testing.assert_close(merged, adapted(tokens).last_hidden_state, atol=0.02, rtol=0)
    assert (merged - before).abs().max() > 0.3
    by_peft = PeftModel.from_pretrained(AutoModel.from_pretrained(encoder), tmp_path / "adapters")
    torch.testing.assert_close(by_peft(tokens).last_hidden_state, merged, atol=0.02, rtol=0)


def test_the_score_reaches_the_tables_and_pages_and_repetition_does_not_raise_it(tmp_path, adapted_run):
    texts = {"plain": ESSAY, "twice": f"{ESSAY}\n\n{ESSAY}", "titled": f"Ana Diaz\n3 May\n\n{ESSAY}", "recipe": RECIPE}
    for name, text in (texts | {"short": "\n\n".join(PARAGRAPHS[:2])}).items():
        (tmp_path / f"{name}.txt").write_text(text)
    cli("grade", tmp_path, "--model", adapted_run, "--output", tmp_path / "pages")
    essays = pd.read_csv(tmp_path / "pages/essays.csv", index_col="essay_id")
    score, low, high = essays.loc["plain", ["score", "score_low", "score_high"]]
    assert 1 <= low < score < high <= 6
    assert essays["score"][["twice", "titled"]].tolist() == [score] * 2
    assert essays["score"]["short"] < score
    assert np.isnan(essays["score"]["recipe"])
    in_python = argscore.load(adapted_run).grade(ESSAY).attrs
    assert in_python == pytest.approx({"score": score, "score_low": low, "score_high": high}, abs=0.01)
    page, index = ((tmp_path / "pages" / name).read_text("utf-8") for name in ("plain.html", "index.html"))
    assert f"about {score:.1f}" in page
    assert "would probably give" not in (tmp_path / "pages/short.html").read_text("utf-8")
    assert f"between {low:.1f} and {high:.1f}" in page
    assert f"({low:.1f}\u2013{high:.1f})" in index


def test_without_the_training_essays_scores_a_run_says_that_it_gives_none(tmp_path, encoder, further_table, caplog):
    pd.read_csv(further_table).query("essay_id_comp.str.startswith('made')").to_csv(
        tmp_path / "others.csv", index=False
    )
    settings = pooled(encoder, tmp_path / "others.csv") | {"models": "adaboost"}
    run = argscore.train("pretrained", SAMPLE, tmp_path / "run", fold=0, overrides=settings)
    assert "will give no overall score" in caplog.text
    assert run.grade(ESSAY).attrs == {}


def test_the_scorer_and_the_segmenter_learn_from_the_sample(adapted_run, further_table):
    metrics = argscore.load(adapted_run).metrics
    assert metrics["scorer"]["essays"] == len(list((SAMPLE / "train").iterdir()))
    assert metrics["scorer"]["error"] < 0.8 * pd.read_csv(further_table)["holistic_essay_score"].std()
    assert metrics["segmenter"]["f1"] > 0.15
