import copy
import threading

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel

from argscore.encoders import int8
from argscore.encoders.config import EncoderConfig
from argscore.encoders.loading import open_tokenizer
from argscore.encoders.store import EncoderStore
from argscore.training.devices import side_by_side
from argscore.training.hardware import Hardware, requested_hardware, using_hardware
from tests.essay_texts import ESSAY


@pytest.fixture(autouse=True)
def _without_bf16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    if not int8.has_int8():
        pytest.skip("int8 is for x86 processors, where there is no GPU")


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


def test_a_product_is_close_despite_a_huge_dimension_and_no_row_depends_on_another():
    torch.manual_seed(0)
    rows, matrix = torch.randn(50, 256), torch.randn(64, 256)
    rows[:, 7], rows[3], rows[4], matrix[:, 7] = 40, rows[3] * 1000, 0, 0
    found, exact = int8.Product(matrix)(rows), rows @ matrix.T
    assert error(found[5:], exact[5:]) < 0.055
    assert not found[4].any()
    assert found[5:].equal(int8.Product(matrix)(rows[5:]))


def test_the_largest_numbers_do_not_overflow():
    rows = (torch.ones(4, int8.BLOCK) @ int8.ROTATION).view(1, -1)
    assert int8.Product(rows)(rows).item() == pytest.approx(4 * int8.BLOCK, rel=1e-3)


def test_states_and_gradients_are_near_those_of_floats(encoder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2}
    exact = BertModel(BertConfig(vocab_size=1500, initializer_range=0.1, **sizes), add_pooling_layer=False).eval()
    quick, results = copy.deepcopy(exact), []
    int8.use_int8(quick, open_tokenizer(str(encoder)))
    words, direction = torch.randn(2, 30, 64), torch.randn(64)
    for model in (quick, exact):
        inputs = words.clone().requires_grad_()
        states = model(inputs_embeds=inputs).last_hidden_state
        results.append((states.detach(), *torch.autograd.grad((states @ direction).sum(), inputs)))
    assert all(0 < error(*pair) < 0.06 for pair in zip(*results, strict=True))


def test_an_essay_has_the_same_states_in_any_company_and_a_chosen_precision_counts(tmp_path, encoder):
    def states(is_int8, *others):
        settings, store = EncoderConfig(encoder=str(encoder), window=64, int8=is_int8), EncoderStore(tmp_path)
        store.prepare(settings)
        reader = store.frozen(settings)
        texts = [reader.tokenize(text, np.array([[0, 9]])) for text in (ESSAY, *others)]
        reader.read(texts)
        return reader.of(texts[:1])

    assert states(True).equal(states(True, ESSAY[:300], ESSAY[50:]))
    assert not states(True).equal(states(False))
    with using_hardware(Hardware(precision="fp32")):
        assert states(True).equal(states(False))


@pytest.mark.parametrize(("batches", "cores_each"), [(1, 4), (2, 2), (8, 1)])
def test_batches_share_out_the_cores_and_give_them_back(request, batches, cores_each):
    before = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(before))
    torch.set_num_threads(4)
    together = threading.Barrier(4 // cores_each, timeout=60)

    def work(batch):
        together.wait()
        return batch, torch.get_num_threads(), requested_hardware().device

    with using_hardware(Hardware(device="cpu")):
        assert list(side_by_side(work, range(batches))) == [(batch, cores_each, "cpu") for batch in range(batches)]
    assert torch.get_num_threads() == 4
