"""A local encoder or file of word vectors counts by its content, and so does all that a cached result was made from."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import argscore
from argscore.api.runs import configured_task
from argscore.encoders.config import EncoderConfig
from argscore.encoders.frozen import FrozenEncoder
from argscore.essays import study
from argscore.essays.data.further_files import read_further
from argscore.essays.network import adaptation
from argscore.essays.network.overall import fooling, network
from argscore.runs.names import HEADER
from tests.support import DEBATES, QUICK, QUICK_DEBATES, ROOT, SAMPLE, cli, pooled, sets, tiny


@pytest.fixture
def local(encoder, tmp_path, monkeypatch):
    """Work beside `encoder` and `vectors.txt`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoder, "encoder")
    (tmp_path / "vectors.txt").write_text("3 2\nthe 1 2\nschool 2 1\nstudents 1 3\n")
    return tmp_path


def replace(path):
    """Keep the name, the size and the date."""
    file = path / "model.safetensors" if path.is_dir() else path
    before = file.stat()
    if path.is_dir():
        save_file({name: 2 * weights for name, weights in load_file(file).items()}, file, {"format": "pt"})
    else:
        file.write_text(file.read_text().replace("1 2", "9 1"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("preset", "settings", "replaced"),
    [
        ("fast", QUICK | {"word_vectors.source": "vectors.txt"}, "vectors.txt"),
        ("fast", QUICK | {"graph.encoder": "encoder"}, "encoder"),
        ("fast", QUICK | tiny("encoder") | {"models": "transformer"}, "encoder"),
        ("fast", pooled("encoder"), "encoder"),
        ("fast", pooled("encoder") | {"models": "pooled_lightgbm", "segmenter.kind": "none"}, "encoder"),
        ("debates", QUICK_DEBATES | {"encoder": "encoder", "symmetric_gn.text_components": 2}, "encoder"),
    ],
    ids=["vectors", "graph", "transformer", "segmenter", "pooled", "debates"],
)
def test_a_run_does_not_resume_on_a_replaced_source(local, preset, settings, replaced):
    def train(fold):
        argscore.train(preset, DEBATES if preset == "debates" else SAMPLE, "run", fold=fold, overrides=settings)

    train(0)
    (local / "encoder/README.md").write_text("Notes change no model.")
    train(0)
    replace(local / replaced)
    with pytest.raises(argscore.InputError, match=f"than are now in {replaced}. Name another --output"):
        train(1)


def test_a_run_resumes_without_the_vectors_that_it_has_copied(local):
    settings = QUICK | {"word_vectors.source": "vectors.txt"}
    argscore.train("fast", SAMPLE, "run", fold=0, overrides=settings)
    (local / "vectors.txt").unlink()
    assert argscore.train("fast", SAMPLE, "run", overrides=settings).metrics


def test_a_run_that_recorded_no_sources_still_resumes(local):
    shutil.unpack_archive(ROOT / "tests/fixtures/format-1/kinds.zip", local)
    run = local / "pooled"
    header = (run / HEADER).read_bytes()
    shutil.rmtree(run / "folds/1")
    shutil.copytree("encoder", "tiny-encoder")
    assert argscore.train(run / "config.yaml", SAMPLE, run).metrics
    assert (run / HEADER).read_bytes() == header


@pytest.mark.parametrize(
    ("arguments", "settings", "replaced"),
    [
        (("essays", "--study", "graph-features"), QUICK | {"word_vectors.source": "vectors.txt"}, "vectors.txt"),
        (("essays", "--study", "graph-features"), QUICK | {"graph.encoder": "encoder"}, "encoder"),
        (
            ("debates", "--study", "paper-protocol", "--splits", 1),
            QUICK_DEBATES | {"encoder": "encoder", "symmetric_gn.text_components": 2},
            "encoder",
        ),
    ],
    ids=["vectors", "graph", "debates"],
)
def test_a_study_fits_again_on_a_replaced_source(local, monkeypatch, arguments, settings, replaced):
    def fits():
        options = "--input", DEBATES if "debates" in arguments else SAMPLE, "--output", "study", "--workers", 1
        printed = cli("reproduce", *arguments, *options, *sets(settings | {"repeats": 1})).stderr
        return sum(map(int, re.findall(r"(\d+) of \d+ fits to do", printed)))

    monkeypatch.setattr(study, "GRAPH_VARIANTS", {"all three": study.EVERY_FEATURE})
    assert fits()
    assert not fits()
    replace(local / replaced)
    assert fits()


def test_cached_states_are_not_those_of_another_architecture_with_the_same_weights(local):
    def states():
        frozen = FrozenEncoder(local / "encoder", EncoderConfig(window=64))
        return frozen.pooled([frozen.tokenize("the school", np.array([[0, 10]]))], [1], training=True)[0]

    weights = load_file("encoder/model.safetensors")
    save_file({name: each for name, each in weights.items() if "pooler" not in name}, "encoder/model.safetensors")
    before = states()
    edit_json(local / "encoder/config.json", layer_norm_eps=1.0)
    assert not states().equal(before)


def test_an_adaptation_is_cached_under_all_that_it_learns_from(local, further_table, monkeypatch):
    config = configured_task("pretrained", pooled("encoder", further_table)).config
    scored = read_further(further_table)[:6]
    monkeypatch.setattr(adaptation, "trained_once", lambda kind, inputs, _: str(inputs))
    (local / "filler.txt").write_text("Cats purr. They also sleep.\nTime flies. It always has.\n")
    changes = [
        lambda: monkeypatch.setattr(fooling, "ASIDES", local / "filler.txt"),
        lambda: monkeypatch.setattr(fooling, "PLATITUDES", local / "filler.txt"),
        lambda: monkeypatch.setattr(fooling, "FILLER", ("so", "it goes", "")),
        lambda: monkeypatch.setattr(fooling, "STRAYING", 0.9),
        lambda: monkeypatch.setattr(adaptation, "FILLER_EPOCHS", 1),
        lambda: monkeypatch.setattr(network, "FILLER_WEIGHT", 1.0),
        lambda: edit_json(local / "encoder/tokenizer.json", normalizer=None),
        lambda: replace(local / "encoder"),
    ]
    folders = {adaptation.adapt(config, scored, []), adaptation.adapt(config, scored, [])}
    for change in changes:
        change()
        folders.add(adaptation.adapt(config, scored, []))
    assert len(folders) == 1 + len(changes)
