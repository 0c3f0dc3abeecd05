"""Whole-process time of `argscore grade` for a class of 30 plain essays, against infer.py on the same, split.

python benchmarks/grading.py DATA RUN
"""

import sys
import tempfile
from pathlib import Path

from measuring import copy_essays, cost, inference_cost

if __name__ == "__main__":
    data, run = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        folder = copy_essays(data, 30, Path(scratch, "class"))
        grading = cost(
            "-m", "argscore", "grade", folder / "test", "--model", run, "--output", folder / "pages", repeats=2
        )
        scoring = inference_cost(run, folder, repeats=2)
    print(f"grade: {grading}\ninfer.py: {scoring}\n{grading.seconds / scoring.seconds:.1f} times the time")
