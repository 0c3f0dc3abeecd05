"""Every network trains and scores on each device. `pytest -m gpu` runs the GPU's share, and downloads nothing."""

import shutil
from contextlib import nullcontext, suppress
from functools import cache
from importlib.util import find_spec

import accelerate.utils
import numpy as np
import pytest
import torch
from peft.import_utils import is_torchao_available
from torch import nn
from transformers import PreTrainedModel

import argscore
from argscore.api.runs import configured_task
from argscore.encoders.adapters import with_adapters
from argscore.encoders.config import AdapterConfig, EncoderConfig
from argscore.encoders.loading import load_encoder
from argscore.encoders.sentences import SentenceEncoder
from argscore.training import checkpoints, devices, hardware, loop
from argscore.training.hardware import GPUS, Hardware, has_gpu, using_hardware
from argscore.training.loop import Batch, Examples, Schedule, fit_network
from tests.essay_texts import ESSAY
from tests.support import (
    DEBATES,
    LABELS,
    QUICK,
    QUICK_DEBATES,
    SAMPLE,
    assert_same,
    cli,
    pooled,
    read_submission,
    read_text_table,
    refusal,
    sets,
    tiny,
)
from tests.training.pretend_gpu import pretend_gpu

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def neural_models(preset):
    task = configured_task(preset)
    return {f"{task.config.task}-{name}": {"models": name} for name in task.models if task.model(name).is_neural}


NETWORKS = {
    **neural_models("default"),
    **neural_models("debates"),
    "essays-transformer-large": {
        "models": "lightgbm,transformer",
        "pseudo_labels.students": "transformer",
        "pseudo_labels.essays": 3,
        "transformer.gradient_checkpointing": True,
    },
    "essays-segmenter-light": {"models": "adaboost", "segmenter.kind": "light"},
    "essays-segmenter-pooled": {"models": "adaboost", "segmenter.kind": "pooled", "segmenter.pooled_epochs": 1},
    "essays-pooled-adapted": {"models": "pooled_network", "adaptation.masked_epochs": 1},
}


def has_encoder(network):
    return "transformer" in network or "pooled" in network


def on_gpu(device, *values):
    absent = pytest.mark.skipif(not has_gpu(device), reason=f"there is no {device} device")
    return pytest.param(device, *values, marks=[pytest.mark.gpu, absent])


DEVICES = ["cpu", *map(on_gpu, GPUS)]
# The other tests train on the CPU in its own precision. Here it pretends to be a GPU, with the T4's precision.
CASES = [("cpu", "fp16", network) for network in NETWORKS] + [
    on_gpu(device, precision, network) for device in GPUS for precision in TYPES for network in NETWORKS
]


@pytest.fixture(scope="module")
def few_essays(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("few"), read_text_table(SAMPLE / "train.csv")
    table = table[table["essay_id"].isin(table["essay_id"].unique()[:6])]
    for name in ("train", "test"):
        shutil.copytree(SAMPLE / "train", folder / name)
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def few_debates(tmp_path_factory):
    folder, jury = tmp_path_factory.mktemp("few"), read_text_table(DEBATES / "VivesDebate_eval.csv")[:12]
    jury.to_csv(folder / "jury.csv", index=False)
    for name in jury["DEBATE"].unique():
        shutil.copy(DEBATES / f"{name}.csv", folder)
    return folder


@pytest.fixture
def products(monkeypatch, tmp_path):
    """The device and type of each linear layer's output. An empty cache makes the encoders run."""
    monkeypatch.setenv("ARGSCORE_CACHE", str(tmp_path / "cache"))
    seen, forward = set(), nn.Linear.forward

    def recording(layer, values):
        output = forward(layer, values)
        seen.add((output.device.type, output.dtype))
        return output

    monkeypatch.setattr(nn.Linear, "forward", recording)
    return seen


@pytest.fixture
def recipe(encoder, few_essays, few_debates, further_table, network):
    """A network's preset, data and quick settings."""
    if network.startswith("essays"):
        quick = (
            pooled(encoder, further_table if network.endswith(("adapted", "large")) else None) | QUICK | tiny(encoder)
        )
        return "default", few_essays, quick | {"segmenter.light_epochs": 1} | NETWORKS[network]
    transcript = {"transformer.encoder": str(encoder), "transformer.max_tokens": 64, "transformer.epochs": 1}
    quick = QUICK_DEBATES | transcript | {"encoder": str(encoder), "symmetric_gn.steps": 5}
    return "debates", few_debates, quick | NETWORKS[network]


def train_in_fits_and_starts(monkeypatch, *arguments, **options):
    """Kill each network that keeps checkpoints after its first, and start again until the fold is whole."""
    save, killed = checkpoints.Checkpoint.save_if_due, set()

    def save_and_die(checkpoint, progress):
        if checkpoint._file and checkpoint._file not in killed:
            checkpoint._due = 0
            save(checkpoint, progress)
            killed.add(checkpoint._file)
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoint, "save_if_due", save_and_die)
    while True:
        with suppress(KeyboardInterrupt):
            return argscore.train(*arguments, fold=0, **options)


@pytest.mark.parametrize(("device", "precision", "network"), CASES)
def test_a_network_trains_resumes_and_scores_there_as_on_the_cpu(
    tmp_path, monkeypatch, recipe, products, device, precision, network
):
    (preset, source, settings), hardware = recipe, {"device": device, "precision": precision}
    strictly = pretend_gpu if device == "cpu" else nullcontext
    with strictly() as pretence:
        train_in_fits_and_starts(monkeypatch, preset, source, tmp_path / "run", overrides=settings | hardware)
    assert device != "cpu" or pretence.products
    # Only a Hugging Face encoder gains from half precision. Its trial before training runs on the CPU in fp32.
    wanted = (device, TYPES[precision if has_encoder(network) else "fp32"])
    assert wanted in products
    assert {product for product in products if product[1] != torch.float32} <= {wanted}

    def scored(run):
        if "segmenter" not in network:
            return run.predict(source)
        return run.grade(min((source / "train").iterdir()).read_text("utf-8"))[["essay_id", *LABELS]]

    products.clear()
    with strictly():
        there = scored(argscore.load(tmp_path / "run", **hardware))
    assert wanted in products
    assert products <= {wanted, (device, torch.float32)}
    products.clear()
    on_cpu = scored(argscore.load(tmp_path / "run", device="cpu", precision="fp32"))
    assert products == {("cpu", torch.float32)}
    # A segmenter that has barely learnt may cut elsewhere after the least rounding.
    if "segmenter" not in network:
        assert_same(there, on_cpu, 2e-3 if wanted[1] == torch.float32 else 2e-2)


@pytest.mark.parametrize("network", ["essays-essay_network"])
@pytest.mark.parametrize("forgotten", ["batches", "inputs to score", "network"])
def test_the_pretend_gpu_notices_what_was_not_sent_to_it(tmp_path, monkeypatch, recipe, forgotten):
    place, name = {
        "batches": (loop, "send_to_device"),
        "inputs to score": (accelerate.utils, "send_to_device"),
        "network": (nn.Module, "to"),
    }[forgotten]
    monkeypatch.setattr(place, name, lambda values, _: values)
    with pretend_gpu(), pytest.raises(RuntimeError, match="both the pretend GPU and the CPU"):
        argscore.train(*recipe[:2], tmp_path / "run", fold=0, overrides=recipe[2])


def test_a_gpu_that_is_listed_but_cannot_compute_is_passed_over_with_the_reason(monkeypatch, caplog):
    def too_old(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for it.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    monkeypatch.setattr(hardware, "_failure", cache(hardware._failure.__wrapped__))
    assert (devices.device_type(), devices.device().type) == ("cpu", "cpu")
    (message,) = caplog.messages
    assert "(CUDA error: no kernel image is available for execution on the device), so" in message
    with (
        pytest.raises(argscore.InputError, match="no such GPU here that it can use"),
        using_hardware(Hardware(device="cuda")),
    ):
        pass


def test_no_model_is_loaded_with_kernels_from_the_hub(encoder, monkeypatch):
    asked = []
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda model, wanted, *_: asked.append(wanted))
    load_encoder(EncoderConfig(encoder=str(encoder), window=64))
    SentenceEncoder(str(encoder)).embed(["Buses"])
    assert asked == [False] * 3


@pytest.mark.filterwarnings("error")
def test_adapters_take_no_notice_of_an_old_torchao(tmp_path, encoder, monkeypatch):
    """Some versions of peft fail beside it, and the tested one warns."""
    (tmp_path / "torchao.py").touch()
    (tmp_path / "torchao-0.10.0.dist-info").mkdir()
    (tmp_path / "torchao-0.10.0.dist-info/METADATA").write_text("Name: torchao\nVersion: 0.10.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    is_torchao_available.cache_clear()
    settings = EncoderConfig(encoder=str(encoder), window=64)
    adapted = with_adapters(load_encoder(settings), settings, AdapterConfig())
    assert any(weights.requires_grad for weights in adapted.parameters())
    assert find_spec("torchao")


def loud_network():
    """For an input of 1,000 its hidden value is 100,000, which fp16 cannot hold."""
    network = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Linear(1, 2, bias=False))
    network.load_state_dict({"0.weight": torch.tensor([[100.0]]), "1.weight": torch.tensor([[1e-5], [0]])})
    return network


@pytest.mark.parametrize("device", DEVICES)
def test_only_the_batch_that_overflows_fp16_is_scored_again_in_fp32(device):
    network, types = loud_network(), []
    network[0].register_forward_hook(lambda layer, inputs, output: types.append(output.dtype))
    batches = [{"input": torch.tensor([[value]])} for value in (500.0, 1000.0, 0.0)]
    with using_hardware(Hardware(device=device, precision="fp16")):
        probabilities = devices.predict_batches(network, batches, mixed_precision=True)
    assert types == [torch.float16, torch.float16, torch.float32, torch.float16]
    np.testing.assert_allclose(probabilities[:, 0], 1 / (1 + np.exp([-0.5, -1, 0])), atol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_training_goes_on_through_an_overflow_and_stops_at_what_fp32_cannot_compute(device):
    def fit(value):
        examples = Examples(lambda _: [np.arange(1)], lambda _: Batch({"input": value}, torch.tensor([0])))
        with using_hardware(Hardware(device=device, precision="fp16")):
            return fit_network(loud_network(), examples, Schedule(2, 1e-6, 0, mixed_precision=True))

    first, second = (loss for _, loss in fit(torch.tensor([[1000.0]])).training)
    assert second < first == pytest.approx(np.log1p(np.exp(-1)), abs=1e-3)
    with pytest.raises(argscore.InputError, match="diverged at step 1"):
        fit(torch.tensor([[np.nan]]))


def test_no_submission_or_grade_is_made_of_nan(tmp_path, default_run, monkeypatch):
    monkeypatch.setattr(nn.Linear, "forward", lambda layer, values: values @ layer.weight.T * np.nan)
    message = refusal("infer", "--model", default_run, "--input", SAMPLE, "--output", tmp_path / "s.csv")
    assert "not numbers, even in fp32" in message
    assert not (tmp_path / "s.csv").exists()
    monkeypatch.undo()
    # Only the segmenter has a convolution.
    monkeypatch.setattr(nn.Conv1d, "forward", lambda layer, x: layer._conv_forward(x, layer.weight * np.nan, None))
    with pytest.raises(argscore.InputError, match="not numbers, even in fp32"):
        argscore.load(default_run).grade(ESSAY)


def test_the_flags_of_train_and_infer_set_the_precision_and_a_run_resumes_under_another(
    tmp_path, encoder, few_essays, products
):
    settings = sets(QUICK | tiny(encoder) | {"models": "transformer"})
    train = "train", "--input", few_essays, "--output", tmp_path / "run", *settings
    infer = "infer", "--model", tmp_path / "run", "--input", few_essays, "--output", tmp_path / "s.csv"
    for command, precision in (((*train, "--fold", 0), "fp16"), ((*train, "--fold", 1), "fp32"), (infer, "bf16")):
        products.clear()
        cli(*command, "--device", "CPU", "--precision", precision.upper())
        assert products == {("cpu", torch.float32), ("cpu", TYPES[precision])}
    assert len(read_submission(tmp_path / "s.csv")) == len(read_text_table(few_essays / "test.csv"))
    assert "precision" not in (tmp_path / "run" / "config.yaml").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device", "cuda"], "device is cuda, but torch finds no such GPU"),
        (["--device", "tpu"], 'device is "tpu"'),
        (["--precision", "int8"], 'precision is "int8"'),
    ],
)
def test_hardware_that_is_not_there_is_refused_before_any_work(tmp_path, default_run, monkeypatch, flags, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert message in refusal("train", "--input", SAMPLE, "--output", tmp_path / "run", *flags)
    assert message in refusal("infer", "--model", default_run, "--output", tmp_path / "s.csv", *flags)
    assert not any(tmp_path.iterdir())
