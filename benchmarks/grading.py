"""Whole-process time of `argscore grade` on plain essays, against RoBERTa-base that only reads them.

python benchmarks/grading.py DATA [RUN [ESSAYS]]
"""

import sys
import tempfile
from pathlib import Path

from measuring import ROOT, copy_essays, cost

if __name__ == "__main__":
    data, run, count = (*sys.argv[1:], *("pretrained", "300")[len(sys.argv) - 2 :])
    with tempfile.TemporaryDirectory() as scratch:
        essays = copy_essays(Path(data), int(count), Path(scratch, "class")) / "test"
        # The first use unpacks the shipped model.
        cost("-c", f"import argscore; argscore.load({run!r})")
        grading = cost("-m", "argscore", "grade", essays, "--model", run, "--output", Path(scratch, "pages"))
        reading = cost(ROOT / "benchmarks" / "plain_reading.py", essays)
    print(f"grade: {grading}\nplain reading: {reading}\n{grading.seconds / reading.seconds:.2f} times the time")
