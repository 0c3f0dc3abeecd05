import contextlib
import gc
import os
import shutil
from pathlib import Path

import pytest

# Small networks and trees run fastest on one thread, and then give the same numbers in every process.
os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1", TOKENIZERS_PARALLELISM="false")

import numpy as np
import pandas as pd

import argscore
from tests.support import (
    DEBATES,
    LABELS,
    OWN_MODEL,
    QUICK,
    QUICK_DEBATES,
    ROOT,
    SAMPLE,
    frozen,
    pooled,
    read_text_table,
    tiny,
)


def pytest_collection_finish():
    # Training collects garbage after each model, and would walk through all that torch and transformers import.
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    if "ARGSCORE_DATA" not in os.environ:
        pytest.skip("set ARGSCORE_DATA to the folder that holds the real data sets")
    return Path(os.environ["ARGSCORE_DATA"])


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARGSCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KAGGLE_INPUT_DIR", str(tmp_path_factory.mktemp("mount")))
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A two-layer BERT with random weights, whose vocabulary is the sample's words."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
    words = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    words.normalizer, words.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    files = [str(file) for file in (SAMPLE / "train.csv", *sorted(DEBATES.glob("Debate*.csv")))]
    words.train(files, trainers.WordLevelTrainer(vocab_size=1500, special_tokens=list(special.values())))
    words.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)])
    folder = tmp_path_factory.mktemp("encoder")
    PreTrainedTokenizerFast(tokenizer_object=words, model_max_length=64, **special).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "max_position_embeddings": 64}
    BertModel(BertConfig(vocab_size=1500, num_hidden_layers=2, **sizes)).save_pretrained(folder)
    return folder


def _trained(tmp_path_factory, config, source, overrides):
    return argscore.train(config, source, tmp_path_factory.mktemp("runs") / config, overrides=overrides).path


@pytest.fixture(scope="session")
def fast_run(tmp_path_factory):
    return _trained(tmp_path_factory, "fast", SAMPLE, QUICK)


@pytest.fixture(scope="session")
def default_run(tmp_path_factory):
    return _trained(
        tmp_path_factory, "default", SAMPLE, {**QUICK, "segmenter.kind": "light", "segmenter.light_epochs": 12}
    )


@pytest.fixture(scope="session")
def transformer_run(tmp_path_factory, encoder):
    settings = {"models": ["lightgbm", "transformer"], "blend.stack": True}
    return _trained(tmp_path_factory, "fast", SAMPLE, QUICK | tiny(encoder) | settings)


@pytest.fixture(scope="session")
def frozen_run(tmp_path_factory, encoder):
    return _trained(tmp_path_factory, "transformer", SAMPLE, frozen(encoder))


@pytest.fixture(scope="session")
def further_table(tmp_path_factory):
    """In PERSUADE's columns: essays put together from others' elements, then the sample's. Longer ones score more."""
    own = [file.read_text("utf-8") for file in sorted((SAMPLE / "train").iterdir())]
    random, elements = np.random.default_rng(0), read_text_table(SAMPLE / "train.csv")
    rows = [[f"own-{number}", text, "", "Unannotated"] for number, text in enumerate(own)]
    for number, size in enumerate([4, 6, 8, 12] * 5):
        chosen = elements.iloc[random.choice(len(elements), size, replace=False)]
        texts = [" ".join(random.permutation(text.split())) + "." for text in chosen["discourse_text"]]
        rows[:0] = [
            [f"made-{number}", "\n\n".join(texts), *pair] for pair in zip(texts, chosen["discourse_type"], strict=True)
        ]
    table = pd.DataFrame(rows, columns=["essay_id_comp", "full_text", "discourse_text", "discourse_type"])
    table["holistic_essay_score"] = (3.3 + 3 * np.log(table["full_text"].str.len() / 1500)).round().clip(1, 6)
    table["prompt_name"] = np.array(["Buses", "Parks"])[pd.factorize(table["essay_id_comp"])[0] % 2]
    file = tmp_path_factory.mktemp("further") / "essays.csv"
    table.to_csv(file, index=False)
    return file


@pytest.fixture(scope="session")
def adapted_run(tmp_path_factory, encoder, further_table):
    return _trained(tmp_path_factory, "pretrained", SAMPLE, pooled(encoder, further_table))


@pytest.fixture(scope="session")
def debate_run(tmp_path_factory, encoder):
    text = {"encoder": str(encoder), "symmetric_gn.text_components": 4}
    return _trained(tmp_path_factory, "debates", DEBATES, {**QUICK_DEBATES, **text})


@pytest.fixture(scope="session")
def own_project(tmp_path_factory):
    """A user's working folder: their model's code, and the sample with two columns of theirs that hint at the label."""
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/own-project", tmp_path_factory.mktemp("own") / "project"))
    shutil.copytree(SAMPLE, folder / "data", ignore=shutil.ignore_patterns("debates"))
    random = np.random.default_rng(0)
    for name in ("train.csv", "test.csv"):
        table = read_text_table(SAMPLE / name)
        is_rated = "discourse_effectiveness" in table
        label = table["discourse_effectiveness"].map(LABELS.index) if is_rated else random.integers(3, size=len(table))
        hint, tutor = label + random.normal(0, 0.3, len(table)), np.array(["Room 4", "Hall", "Annex"])[label]
        table.assign(hint=np.round(hint, 2), tutor=tutor).to_csv(folder / "data" / name, index=False)
    return folder


@pytest.fixture(scope="session")
def own_run(own_project):
    settings = {"models": ["lightgbm", OWN_MODEL], "extra_columns": ["hint", "tutor"], f"{OWN_MODEL}.strength": 5}
    with contextlib.chdir(own_project):
        return argscore.train("fast", "data", own_project / "run", overrides=QUICK | settings).path


@pytest.fixture
def run_copy(fast_run, tmp_path):
    return Path(shutil.copytree(fast_run, tmp_path / "run"))


@pytest.fixture
def sample_copy(tmp_path):
    return Path(shutil.copytree(SAMPLE, tmp_path / "data", ignore=shutil.ignore_patterns("debates")))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    page, events = browser.new_page(viewport={"width": 360, "height": 640}), []
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request.url))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not events
