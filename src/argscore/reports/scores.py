"""A run's scores, as text."""

from typing import Any

from argscore.reports.markdown import markdown_table, p_value
from argscore.runs.held_out import fold_scores, systems_of
from argscore.runs.outside import unchecked_folds
from argscore.runs.predictor import Predictor


def score_table(run: Predictor) -> str:
    scores = fold_scores(run)
    rows = ([fold, *(f"{loss:.4f}" for loss in losses)] for fold, *losses in scores.itertuples(index=False))
    table = markdown_table(list(scores), rows)
    if run.summary is None:
        note = f"{len(run.folds)} of {run.folder.fold_count} folds are finished; the blend and the t-tests need all."
        return "\n\n".join([table, *_notes(run), note])
    metrics = run.summary.metrics
    components = [f"Segmenter's out-of-fold F1: {metrics['segmenter']['f1']:.3f}"] if "segmenter" in metrics else []
    if scorer := metrics.get("scorer"):
        components.append(f"Overall score's out-of-fold error: {scorer['error']:.2f} ({scorer['essays']:,} essays)")
    tests = [_test_row(name, system["test"]) for name, system in systems_of(metrics).items() if "test" in system]
    return "\n\n".join(
        [
            table,
            "The baseline is the class frequencies. Corrected t-tests; a negative t is a lower loss:",
            markdown_table(["system", "against", "t", "p"], tests),
            *components,
            *_notes(run),
            f"Cross-validated log loss: {metrics['log_loss']:.4f} ({metrics['final']}, {metrics['rows']:,} rows)",
        ]
    )


def _test_row(name: str, test: dict[str, Any]) -> list[str]:
    statistic = "infinite" if test["statistic"] is None else f"{test['statistic']:z.2f}"
    return [name, test["against"], statistic, p_value(test["pvalue"])]


def _notes(run: Predictor) -> list[str]:
    folder, notes = run.folder, []
    if training_only := len(folder.table) - len(folder.scored_table):
        notes.append(f"{training_only:,} more rows are for training only, and are in no score.")
    return notes + [unchecked_folds(list(folder.outside))] * bool(folder.outside)
