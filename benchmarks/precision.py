"""The log loss of 300 held-out essays in fp32, and in what this machine picks: int8, bf16 or fp16.

python benchmarks/precision.py DATA RUN
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from argscore.api.runs import chosen_hardware, predictor
from argscore.essays.schema import LABEL_COLUMN, LABELS
from argscore.evaluation.metrics import log_loss

ESSAYS = 300

if __name__ == "__main__":
    data, folder = Path(sys.argv[1]), predictor(sys.argv[2]).folder
    chosen = np.random.default_rng(0).permutation(folder.table["essay_id"][folder.folds.split(0)[1]].unique())[:ESSAYS]
    table = pd.read_csv(data / "train.csv", dtype=object, keep_default_na=False)
    table = table[table["essay_id"].isin(chosen)].reset_index(drop=True)
    table["full_text"] = [(data / "train" / f"{id_}.txt").read_text("utf-8") for id_ in table["essay_id"]]
    labels = pd.Index(LABELS).get_indexer(table[LABEL_COLUMN])
    for precision in ("auto", "fp32"):
        run, started = predictor(sys.argv[2], [0], hardware=chosen_hardware(None, precision)), time.process_time()
        loss = log_loss(labels, run.submission(table)[list(LABELS)].to_numpy())
        print(f"{precision}: log loss {loss:.4f} in {time.process_time() - started:.0f} s of CPU time", flush=True)
