"""Whole-process time and memory of infer.py on 3,000 essays, against a plain scikit-learn script.

python benchmarks/inference.py DATA RUN [RUN ...]
"""

import sys
import tempfile
from pathlib import Path

from measuring import copy_essays, cost, inference_cost

ESSAYS = 3000
PLAIN = Path(__file__).with_name("plain_scoring.py")

if __name__ == "__main__":
    data, *runs = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = copy_essays(data, ESSAYS, Path(scratch, "essays")), Path(scratch, "plain.pickle")
        cost(PLAIN, "fit", data / "train.csv", model)
        plain = cost(PLAIN, "score", folder / "test.csv", model, repeats=2)
        print(f"plain script: {plain}")
        for run in runs:
            ours = inference_cost(run, folder, repeats=2 if run == runs[0] else 1)
            print(f"{run.name}: {ours}; {ours.seconds / plain.seconds:.1f} times the plain script's time")
