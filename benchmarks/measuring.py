"""What the timing benchmarks share: essays in any number, and a whole process's time and memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost(*arguments: object, repeats: int = 1) -> Cost:
    """Run Python with these arguments, and return the quickest run's wall time and peak memory.

    A child's peak counts from its parent's size, so a caller keeps its own process small.
    """
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"Failed: {arguments}")
        costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1024))
    return min(costs)


def inference_cost(run: Path, folder: Path, repeats: int = 1) -> Cost:
    return cost(ROOT / "infer.py", "--model", run, "--input", folder, "--output", folder / "out.csv", repeats=repeats)


def copy_essays(data: Path, count: int, folder: Path) -> Path:
    """Write a test set of so many training essays, repeated under new ids if there are too few."""
    cost(__file__, data, count, folder)
    return folder


def _write_essays(data: Path, count: int, folder: Path) -> None:
    import pandas as pd

    (folder / "test").mkdir(parents=True)
    table = pd.read_csv(data / "train.csv", dtype=object, keep_default_na=False)
    ids, copies = table["essay_id"].unique(), []
    for start in range(0, count, len(ids)):
        chosen = ids[: count - start]
        copy = table[table["essay_id"].isin(chosen)]
        copies.append(copy.assign(**{key: copy[key] + f"-{start}" for key in ("essay_id", "discourse_id")}))
        for id_ in chosen:
            (folder / "test" / f"{id_}-{start}.txt").write_bytes((data / "train" / f"{id_}.txt").read_bytes())
    pd.concat(copies).to_csv(folder / "test.csv", index=False)


if __name__ == "__main__":
    _write_essays(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
