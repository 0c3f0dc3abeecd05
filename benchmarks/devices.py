"""Training and scoring a fine-tuned transformer beside a plain `transformers` loop, on the GPU if there is one.

python benchmarks/devices.py DATA [ESSAYS]    # 300 essays unless told; the encoder, all-MiniLM-L6-v2, is downloaded

The plain loop fine-tunes the same encoder in fp32, in batches of four essays that are cut off at 512 tokens, with one
label for each. So it reads fewer tokens than argscore, which cuts none off and trains adapters. A first short fit,
in which the frozen encoder reads every essay, is not timed.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from measuring import copy_essays
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from argscore.api.runs import configured_task
from argscore.training.devices import device, precision

WARM_UP_ESSAYS, PLAIN_BATCH = 4, 4


def seconds(work: Callable[[], object]) -> float:
    """Each kind of work copies its results to the CPU, so none is left on the GPU when the clock stops."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def plain_loop(encoder: str, texts: list[str]) -> tuple[float, float]:
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=3, use_kernels=False).to(device())
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)

    def run(essays: list[str], *, training: bool) -> None:
        model.train(training)
        for start in range(0, len(essays), PLAIN_BATCH):
            batch = essays[start : start + PLAIN_BATCH]
            inputs = tokenizer(batch, padding=True, truncation=True, max_length=512, return_tensors="pt").to(device())
            with torch.set_grad_enabled(training):
                loss = model(**inputs, labels=torch.arange(len(batch), device=device()) % 3).loss
            if training:
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
            loss.item()

    run(texts[:WARM_UP_ESSAYS], training=True)
    return seconds(lambda: run(texts, training=True)), seconds(lambda: run(texts, training=False))


if __name__ == "__main__":
    task = configured_task("default", {"models": "transformer", "pooled_network.epochs": 1})
    with tempfile.TemporaryDirectory() as scratch:
        essays = copy_essays(Path(sys.argv[1]), int([*sys.argv, 300][2]), Path(scratch, "essays"))
        data, model = task.read_training(essays / "test.csv"), task.model("transformer")
        model.prepare(Path(scratch))
        task.fit_shared(data.content, Path(scratch))
        features, rows = task.features(data.content, task.load_shared(Path(scratch))), np.arange(len(data.ids))
        model.fit(features, data.train_split(rows[data.content.essay < WARM_UP_ESSAYS], seed=0))
        training = seconds(lambda: model.fit(features, data.train_split(rows, seed=0)))
        ours = training, seconds(lambda: model.predict_proba(features, rows))
    name = torch.cuda.get_device_name() if device().type == "cuda" else f"{device()}, {torch.get_num_threads()} threads"
    print(f"{name}, with argscore's encoder in {precision()}")
    plain = plain_loop(task.config.transformer.encoder, data.content.essay_texts)
    for stage, own, other in zip(("training", "scoring"), ours, plain, strict=True):
        print(f"{stage}: argscore {own:.1f} s, the plain loop {other:.1f} s, {other / own:.2f} times as fast")
