"""Out-of-fold: the segmenter's F1, and the ratings' log loss on its matched spans beside that on the true ones.

python benchmarks/segmentation.py DATA RUN
"""

import sys
from pathlib import Path

import numpy as np
from persuade import with_cached_states

from argscore.api.runs import predictor
from argscore.classroom.assessment.assessor import Assessor
from argscore.essays.network.segmentation.scoring import count_matches, f1_scores, matches, true_elements
from argscore.evaluation.metrics import log_loss
from argscore.runs.names import SELECTED

if __name__ == "__main__":
    run = predictor(sys.argv[2])
    data = run.task.read_training(Path(sys.argv[1]))
    batch, counts, block_counts, matched = data.content, 0, 0, {}
    on_true_spans = np.full((len(batch), 3), np.nan)
    for fold in run.folds:
        rows = run.folder.folds.split(fold)[1]
        essays = {batch.essay_ids[essay]: essay for essay in np.unique(batch.essay[rows])}
        texts = {id_: batch.essay_texts[essay] for id_, essay in essays.items()}
        held_out = run.folder.held_out(fold)
        on_true_spans[rows] = (
            run.summary.second_level.predict(held_out) if run.summary else np.mean([*held_out.values()], axis=0)
        )
        fold_run = with_cached_states(sys.argv[2], [fold])
        # These essays are the selection itself, so classroom probabilities would not suit them.
        fold_run.members[""].folder.header[SELECTED] = False
        grader = Assessor(fold_run)
        for rated in grader.rate_plain({id_: text.replace("\n", " ") for id_, text in texts.items()}):
            block_counts += count_matches(rated.text, rated.elements, true_elements(batch, essays[rated.id]))
        for rated in grader.rate_plain(texts):
            true, true_rows = true_elements(batch, essays[rated.id]), batch.rows[essays[rated.id]]
            counts += count_matches(rated.text, rated.elements, true)
            matched |= {true_rows[j]: rated.probabilities[i] for i, j in matches(rated.text, rated.elements, true)}
    scores, same, every = f1_scores(counts), list(matched), np.isfinite(on_true_spans[:, 0])
    print(
        f"Folds {run.folds}: F1 {scores['f1']:.3f}",
        *(f"{k} {v:.2f}" for k, v in scores["f1_by_type"].items()),
        sep="; ",
    )
    print(f"With each essay in one block: F1 {f1_scores(block_counts)['f1']:.3f}")
    print(f"{len(same):,} of {every.sum():,} elements are matched. Log loss:")
    print(
        f"  matched elements, the segmenter's spans  {log_loss(data.labels[same], np.array([*matched.values()])):.4f}"
    )
    print(f"  matched elements, the true spans         {log_loss(data.labels[same], on_true_spans[same]):.4f}")
    print(f"  all elements, the true spans             {log_loss(data.labels[every], on_true_spans[every]):.4f}")
