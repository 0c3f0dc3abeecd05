"""The same as `argscore infer`, and runs from a clone that is not installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "src"))
    from argscore.cli.command import run_alone
    from argscore.cli.runs import infer

    run_alone(infer)
