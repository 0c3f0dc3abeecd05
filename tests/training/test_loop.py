import atexit
import subprocess
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from argscore.core.errors import InputError
from argscore.training import checkpoints, devices
from argscore.training.layers import BiLSTM
from argscore.training.loop import Batch, Examples, Schedule, fit_network
from argscore.training.processes import working_together
from tests.support import QUICK, ROOT, SAMPLE, python, sets

INPUTS = torch.tensor(np.random.default_rng(0).normal(size=(22, 4)), dtype=torch.float32)
TARGETS = (INPUTS[:, 0] > 0).long()


def network(dropout=0.0):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 8), nn.Dropout(dropout), nn.Tanh(), nn.Linear(8, 2))


def examples(size, collate=lambda batch: Batch({"input": INPUTS[batch]}, TARGETS[batch])):
    return Examples(lambda random: np.split(random.permutation(22), range(size, 22, size)), collate)


def weights(trained):
    return torch.cat([parameter.detach().cpu().flatten() for parameter in trained.parameters()])


def fitted(size, accumulation, room=None):
    """`room` is how many rows fit in memory. It runs out in the backward pass, with some gradients added."""
    trained = network()

    def check_room(layer, inputs, output):
        def fail(gradient):
            if room is not None and len(gradient) > room:
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

        output.register_hook(fail)

    trained[0].register_forward_hook(check_room)
    fit_network(trained, examples(size), Schedule(3, 0.05, 0, accumulation=accumulation))
    return weights(trained)


def test_accumulating_is_the_same_as_a_larger_batch():
    assert torch.allclose(fitted(5, 2), fitted(10, 1), atol=1e-5)
    assert not torch.allclose(fitted(5, 1), fitted(10, 1), atol=1e-2)


def test_out_of_memory_the_batches_are_halved_and_the_steps_stay_the_same(caplog):
    assert torch.allclose(fitted(10, 1, room=3), fitted(10, 1), atol=1e-5)
    assert [message.split()[-7] for message in caplog.messages] == ["2", "4"]
    with pytest.raises(InputError, match="ran out of memory"):
        fitted(10, 1, room=0)


def resumable(checkpoint=None, killed_after=None):
    """Return the weights after 20 steps of one batch each, and how many batches this process read."""
    trained, read = network(), []

    def collate(batch):
        if len(read) == killed_after:
            raise KeyboardInterrupt
        read.append(batch)
        return examples(5).collate(batch)

    fit_network(trained, examples(5, collate), Schedule(4, 0.05, 0, shape="triangle"), checkpoint=checkpoint)
    return weights(trained), len(read)


def with_an_idle_head():
    """Return the weights of a head that only the first of the steps reads."""
    trained, steps = network(), iter(range(99))
    trained.idle = nn.Identity()
    trained.idle.offset = nn.Parameter(torch.ones(2, 1))
    trained.register_forward_hook(lambda _, __, logits: None if next(steps) else logits * trained.idle.offset.T)
    fit_network(trained, examples(22), Schedule(5, 0.05, 0))
    return trained.idle.offset.detach()


@working_together()
def in_each_process():
    devices.device()  # as scoring does, before any training has joined the processes
    timeout = torch.distributed.group.WORLD._get_backend(torch.device("cpu")).options._timeout
    short = fitted(5, 1, room=2 if torch.distributed.get_rank() else None)
    results = {
        "short": short,
        "idle": with_an_idle_head(),
        "hours": timeout.total_seconds() / 3600,
        "fitted": fitted(5, 1),
        "resumed": resumable(Path("killed.pt")),
    }
    # Registered first, so it runs after the group is left.
    file, group = f"{torch.distributed.get_rank()}.pt", weakref.ref(torch.distributed.group.WORLD)
    atexit.register(lambda: torch.save(results | {"group is freed": group() is None}, file))


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    """What each of two processes gets. They also go on with a training that one process left after 11 steps."""
    folder = tmp_path_factory.mktemp("processes")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints, "SHORTEST_INTERVAL_SECONDS", -1)
        patch.setattr(checkpoints, "TRAINING_PER_WRITING", -1)
        resumable(folder / "killed.pt", killed_after=11)
    (folder / "fit.py").write_text("from tests.training.test_loop import in_each_process\nin_each_process()")
    launch = "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"
    python(*launch, "fit.py", cwd=folder, PYTHONPATH=str(ROOT), CUDA_VISIBLE_DEVICES="")
    return [torch.load(folder / f"{rank}.pt") for rank in (0, 1)]


def test_two_processes_are_the_same_as_a_larger_batch_even_when_one_has_no_share(two_processes):
    for process in two_processes:
        assert torch.allclose(process["fitted"], fitted(10, 1), atol=1e-5)


def test_a_head_without_labels_in_a_step_stays_as_it_does_in_one_process(two_processes):
    for process in two_processes:
        assert torch.allclose(process["idle"], with_an_idle_head(), atol=1e-5)


def test_one_process_may_run_out_of_memory_while_the_other_waits(two_processes):
    for process in two_processes:
        assert torch.allclose(process["short"], fitted(10, 1), atol=1e-5)


def test_a_failure_in_one_process_ends_both_with_its_message(tmp_path):
    """Under NCCL, leaving the group waits for the others. Here it waits for good."""
    (tmp_path / "failing.py").write_text(
        "import os, time, torch\n"
        "torch.distributed.destroy_process_group = lambda: time.sleep(600)\n"
        "def loss(logits, targets):\n"
        "    return logits.sum(dim=1) if os.environ['RANK'] == '0' else None\n"
    )
    launch = "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "-m", "argscore", "train"
    settings = sets(QUICK | {"models": "bilstm", "loss": "failing:loss", "device": "cpu"})
    command = [sys.executable, *launch, "--input", SAMPLE, *settings]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode
    assert "Error: The loss failing:loss must return a tensor" in result.stderr


def test_two_processes_take_all_the_steps_that_one_left(two_processes):
    assert [process["resumed"][1] for process in two_processes] == [9, 0]
    for process in two_processes:
        assert torch.allclose(process["resumed"][0], resumable()[0], atol=1e-5)


def test_the_group_is_freed_before_its_threads_can_abort_a_finished_process(two_processes):
    assert [process["group is freed"] for process in two_processes] == [True, True]


def test_processes_wait_a_day_for_one_another_in_scoring_too(two_processes):
    assert [process["hours"] for process in two_processes] == [24, 24]


@pytest.mark.parametrize(("writing", "starts"), [(1, [60, 121, 182, 243, 304, 365]), (10, [60, 370])])
def test_a_checkpoint_that_is_slow_to_write_is_written_less_often(tmp_path, monkeypatch, writing, starts):
    clock, written = SimpleNamespace(now=0), []

    def state_dict():
        written.append(clock.now)
        clock.now += writing
        return {}

    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: clock.now))
    checkpoint = checkpoints.Checkpoint(tmp_path / "c.pt", {"network": SimpleNamespace(state_dict=state_dict)})
    while clock.now < 400:
        clock.now += 1
        checkpoint.save_if_due(checkpoints.Progress(1))
    assert written == starts


def test_early_stopping_keeps_the_best_epoch():
    trained, losses, seen = network(), iter([3.0, 1.0, 2.0, 1.5, 0.1]), []

    def validate():
        seen.append(weights(trained))
        return next(losses)

    assert fit_network(trained, examples(8), Schedule(9, 0.05, 0, patience=2), validate).best_loss == 1.0
    assert len(seen) == 4
    assert torch.equal(weights(trained), seen[1])


def test_a_checkpoint_resumes_to_the_uninterrupted_weights(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "argscore")
    monkeypatch.setattr(checkpoints, "SHORTEST_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(checkpoints, "TRAINING_PER_WRITING", -1)
    schedule, file, calls = Schedule(4, 0.05, 0, shape="triangle"), tmp_path / "checkpoint.pt", []

    def failing(batch):
        calls.append(batch)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return examples(5).collate(batch)

    whole, resumed = network(0.3), network(0.3)
    fit_network(whole, examples(5), schedule)
    with pytest.raises(KeyboardInterrupt):
        fit_network(network(0.3), examples(5, failing), schedule, checkpoint=file)
    fit_network(resumed, examples(5, failing), schedule, checkpoint=file)
    assert len(calls) == 21
    assert caplog.messages == ["Resuming: 7 of 20 steps are already taken."]
    assert torch.equal(weights(whole), weights(resumed))


@pytest.mark.parametrize(
    ("gpu", "has_bf16", "expected"),
    [(True, True, "bf16"), (True, False, "fp16"), (False, True, "bf16"), (False, False, "fp32")],
)
def test_precision_follows_the_hardware(monkeypatch, gpu, has_bf16, expected):
    monkeypatch.setattr(devices, "has_gpu", lambda kind: gpu)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bf16 or including_emulation)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    assert devices.precision() == expected


def test_both_ways_reads_a_padded_row_as_it_would_alone():
    torch.manual_seed(0)
    layer, rows = BiLSTM(3, 2), torch.randn(2, 6, 3)
    alone = rows[:1, :4]
    expected = torch.cat([layer.onward(alone)[0], layer.backward(alone.flip(1))[0].flip(1)], dim=2)
    assert torch.allclose(layer(rows, torch.tensor([4, 6]))[:1, :4], expected, atol=1e-6)
