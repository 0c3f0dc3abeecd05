"""How well ten marks put the other essays of a prompt on a teacher's scale. PERSUADE's raters stand in for her.

python benchmarks/marks.py DATA RUN    # the prompt that the encoder has not seen, and the others' set-aside essays
"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from persuade import (
    CLASS_SIZE,
    KAGGLE,
    NEW_PROMPT,
    agreement,
    graded,
    learnt_and_set_aside,
    persuade_essays,
    with_cached_states,
)
from sklearn.metrics import cohen_kappa_score

from argscore import InputError
from argscore.classroom.assessment.marks import on_her_scale
from argscore.essays.data.further import further_essays
from argscore.essays.data.further_files import ID

ESSAYS, MARKS, DRAWS = 200, 10, 200


def kappa(truth: pd.Series, estimates: pd.Series) -> float:
    return cohen_kappa_score(truth, estimates.round().clip(1, 6), weights="quadratic", labels=range(1, 7))


def measured(essays: pd.DataFrame) -> pd.Series:
    rows = []
    for seed in range(DRAWS):
        marked = essays.sample(MARKS, random_state=seed)
        # Ten equal marks are refused.
        with suppress(InputError):
            marks = on_her_scale(essays["score"].to_dict(), marked["truth"].to_dict())
            others = essays.drop(marked.index)
            estimates = others.index.to_series().map(marks.by_id)
            rows.append(
                [kappa(others["truth"], estimates), (estimates - others["truth"]).pow(2).mean() ** 0.5, marks.error]
            )
    means = [*np.mean(rows, axis=0), kappa(essays["truth"], essays["score"]), essays["truth"].std()]
    return pd.Series(means, ["kappa", "error", "stated error", "kappa of the score", "raters' spread"])


if __name__ == "__main__":
    data, run = Path(sys.argv[1]), with_cached_states(sys.argv[2])
    essays, training = persuade_essays(data).dropna(subset="truth"), run.task.read_training(data / KAGGLE).content
    set_aside = learnt_and_set_aside(further_essays(training, str(data / "persuade")))[1]
    new = essays[(essays["prompt_name"] == NEW_PROMPT) & ~essays.index.isin(training.essay_ids)]
    for chosen in (new.sample(ESSAYS, random_state=0), essays[essays.index.isin(set_aside[ID])]):
        scored = graded(run, chosen["full_text"]).join(chosen[["truth", "prompt_name"]]).dropna(subset="score")
        table = pd.DataFrame(
            {name: measured(own) for name, own in scored.groupby("prompt_name") if len(own) >= CLASS_SIZE}
        )
        print(agreement(scored), table.assign(mean=table.mean(axis=1)).T.round(2).to_string(), sep="\n")
        print(f"A notice of filler: {scored['notices'].str.contains('Filler').mean():.1%}")
