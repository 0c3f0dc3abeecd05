"""Ratings, spans and overall scores on five prompts that nothing has seen: no model, vocabulary, vector or adapter.

python benchmarks/held_out_prompts.py DATA OUTPUT    # DATA holds feedback-prize-effectiveness and persuade
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from persuade import KAGGLE, graded, persuade_essays, report_agreement, with_cached_states

import argscore
from argscore.api.runs import configured_task
from argscore.classroom.assessment.assessor import Assessor
from argscore.essays.network.segmentation.scoring import count_matches, f1_scores, true_elements
from argscore.evaluation.metrics import class_frequencies, log_loss

# Every third prompt in the alphabet.
NEW_PROMPTS = [
    "A Cowboy Who Rode the Waves",
    "Community service",
    "Driverless cars",
    "Grades for extracurricular activities",
    "Seeking multiple opinions",
]

if __name__ == "__main__":
    data, output = map(Path, sys.argv[1:])
    task, essays = configured_task("pretrained"), persuade_essays(data)
    table = pd.read_csv(data / KAGGLE / "train.csv", dtype=object, keep_default_na=False)
    table["full_text"] = [(data / KAGGLE / "train" / f"{id_}.txt").read_text("utf-8") for id_ in table["essay_id"]]
    is_new = table["essay_id"].map(essays["prompt_name"]).isin(NEW_PROMPTS)
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in (("known", table[~is_new]), ("new", table[is_new])):
        rows.to_csv(output / f"{name}.csv", index=False)
    known, new = (task.read_training(output / f"{name}.csv") for name in ("known", "new"))
    batch, frequencies = new.content, np.tile(class_frequencies(known.labels, 3), (len(new.labels), 1))
    print(f"{len(batch.essay_ids):,} essays. Class frequencies: {log_loss(new.labels, frequencies):.4f}")
    further = {"further_essays": str(data / "persuade"), "adaptation.without_prompts": NEW_PROMPTS}
    for preset, settings in (("fast", {}), ("pretrained", further)):
        run = with_cached_states(argscore.train(preset, output / "known.csv", output / preset, overrides=settings).path)
        probabilities = run.probabilities(batch)
        prompts = pd.Series(new.groups).map(essays["prompt_name"])
        by_prompt = {
            name: round(log_loss(new.labels[at], probabilities[at]), 3)
            for name, at in prompts.groupby(prompts).indices.items()
        }
        print(f"{preset}: log loss {log_loss(new.labels, probabilities):.4f}; {by_prompt}")
    texts = pd.Series(batch.essay_texts, batch.essay_ids)
    found = enumerate(Assessor(run).rate_plain(texts.to_dict()))
    counts = sum(count_matches(each.text, each.elements, true_elements(batch, essay)) for essay, each in found)
    print(f"Segmenter's F1: {f1_scores(counts)['f1']:.3f}")
    report_agreement(graded(run, texts).join(essays))
