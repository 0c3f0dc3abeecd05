"""How the time and peak memory of infer.py grow from 3,000 essays to 30,000.

python benchmarks/scale.py DATA RUN
"""

import sys
import tempfile
from pathlib import Path

from measuring import copy_essays, inference_cost

if __name__ == "__main__":
    data, run = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (inference_cost(run, copy_essays(data, n, Path(scratch, str(n)))) for n in (3000, 30_000))
    print(f"3,000 essays: {small}\n30,000 essays: {large}")
    print(
        f"{large.seconds / small.seconds:.1f} times the time, {large.megabytes / small.megabytes:.2f} times the memory"
    )
