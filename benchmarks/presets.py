"""Cross-validated log loss against the whole-process time of infer.py, for each run, as a table and a plot.

python benchmarks/presets.py DATA PLOT.png RUN [RUN ...]
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import copy_essays, inference_cost

ESSAYS = 300
# Published figures, each on other rows or folds than ours.
OTHERS = {"Kaggle's winners, on the hidden essays": 0.555, "3rd place's best single model, on its own folds": 0.570}


def plot(points: dict[str, tuple[float, float]], file: Path) -> None:
    from matplotlib.figure import Figure

    from argscore.reports.plots import BLUE, GREY, save_figure

    figure = Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        axes.plot(*point, "o", color=BLUE)
        axes.annotate(name, point, (0, 6), textcoords="offset points", ha="center")
    for name, loss in OTHERS.items():
        axes.axhline(loss, color=GREY, linestyle=":")
        axes.annotate(name, (0.01, loss), (0, 3), ("axes fraction", "data"), "offset points", color=GREY)
    axes.set(xlabel=f"Seconds to score {ESSAYS} essays", ylabel="Log loss", xscale="log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.set_title("The paper's biLSTM (0.852) and AdaBoost (1.084) lie far above", fontsize=10, color=GREY)
    save_figure(figure, file)


if __name__ == "__main__":
    data, file, *runs = map(Path, sys.argv[1:])
    points = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = copy_essays(data, ESSAYS, Path(scratch, "essays"))
        for run in runs:
            cost, loss = inference_cost(run, folder), json.loads((run / "metrics.json").read_bytes())["log_loss"]
            print(f"{run.name}: log loss {loss:.4f}; {cost}")
            points[run.name] = cost.seconds, loss
    plot(points, file)
