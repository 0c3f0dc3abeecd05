import numpy as np
import pytest
import torch
from transformers import AutoModel

import argscore
from argscore.api.runs import predictor
from argscore.encoders.windows import Windows
from argscore.essays.data.preparation import prepare
from argscore.runs.folder import RunFolder
from tests.support import SAMPLE, cli, frozen, read_text_table


@pytest.fixture
def windows_read(monkeypatch, tmp_path):
    """Each text that reaches the encoder, starting from an empty cache."""
    texts, collate = [], Windows.collate

    def recording(self, batch, counts):
        # A window of one repeated token is the trial that checks the encoder.
        texts.extend(text.tokens.tobytes() for text in batch if len(set(text.tokens)) > 1)
        return collate(self, batch, counts)

    monkeypatch.setattr(Windows, "collate", recording)
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / "cache"))
    return texts


def test_each_token_gets_the_state_that_the_encoder_gives_it_in_its_own_window(frozen_run, encoder):
    run = predictor(frozen_run).members[""]
    reader, model = run.shared.encoders.frozen(run.task.config.transformer), AutoModel.from_pretrained(encoder).eval()
    essay = (SAMPLE / "train.csv").read_text(encoding="utf-8")
    texts = [reader.tokenize(essay[:size], np.array([[0, size]])) for size in (900, 40, 0, 200)]
    reader.read(texts)
    expected = [
        model(torch.tensor([[2, *window, 3]])).last_hidden_state[0, 1:-1]
        for text in texts
        for window in np.array_split(text.tokens, max(1, -(-len(text.tokens) // 62)))
    ]
    assert len(expected) > len(texts)
    torch.testing.assert_close(reader.of(texts).float(), torch.cat(expected), atol=0.05, rtol=0)


def test_an_essay_is_read_once_for_all_folds_and_the_segmenter(tmp_path, encoder, windows_read):
    run = argscore.train("transformer", SAMPLE, tmp_path / "run", overrides=frozen(encoder))
    essays = [file.read_text(encoding="utf-8") for file in (SAMPLE / "train").iterdir()]
    # The segmenter reads an essay without its title, which is another text.
    texts = {tuple(text.split()) for essay in essays for text in (essay, prepare(essay).text)}
    assert len(windows_read) == len(set(windows_read)) == len(texts)
    windows_read.clear()
    cli("grade", SAMPLE / "test", "--model", run.path, "--output", tmp_path / "pages")
    assert len(windows_read) == read_text_table(tmp_path / "pages" / "elements.csv")["essay_id"].nunique() == 4


def test_a_fold_trained_alone_equals_that_of_a_whole_run(tmp_path, encoder, frozen_run):
    argscore.train("transformer", SAMPLE, tmp_path, fold=1, overrides=frozen(encoder))
    assert (RunFolder(tmp_path).held_out(1)["transformer"] == RunFolder(frozen_run).held_out(1)["transformer"]).all()
