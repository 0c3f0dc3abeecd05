"""A run on an ordinary class: 600 further essays that were set aside, and Kaggle's essays out of fold.

python benchmarks/classroom.py DATA RUN [ESSAYS]    # ESSAYS: fit the constants again on so many further ones

The classroom mix weighs Kaggle's essays 27% and the further ones 73%, and takes it that no further essay has an
Ineffective element.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from persuade import KAGGLE, agreement, classes, learnt_and_set_aside, scores_of, with_cached_states
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from argscore.classroom.assessment.assessor import Assessor
from argscore.classroom.assessment.result import Assessment
from argscore.classroom.pages.priorities import needing_help
from argscore.essays.data.batch import EssayBatch
from argscore.essays.data.further import as_essays, further_essays, labelled
from argscore.essays.data.further_files import ELEMENTS, PROMPT, SCORE, TEXT
from argscore.essays.data.selection import EFFECTIVE, INEFFECTIVE, if_unselected, in_a_classroom, selection_terms
from argscore.essays.schema import LABELS

# From the corpus's published counts: the share of the essays that are selected, and of the others' Effective elements.
SELECTED, UNSELECTED_EFFECTIVE = 0.27, 0.14


def rated(essays: pd.DataFrame) -> list[np.ndarray]:
    batch = EssayBatch(*as_essays(essays[essays[ELEMENTS].map(bool)]))
    probabilities = run.probabilities(batch)
    return [probabilities[rows] for rows in batch.rows]


def mix(selected: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    """Return each essay's weight."""
    return np.repeat([SELECTED / len(selected), (1 - SELECTED) / len(others)], [len(selected), len(others)])


def fit(selected: list[np.ndarray], others: list[np.ndarray]) -> None:
    terms, weights = list(map(selection_terms, selected + others)), mix(selected, others)
    model = LogisticRegression(C=1e4, fit_intercept=False, max_iter=2000)
    model.fit(terms, np.arange(len(terms)) < len(selected), weights * len(terms))

    def excess(odds: float) -> float:
        held = np.concatenate([if_unselected(essay * [1, 1, odds]) for essay in others])
        return held[:, EFFECTIVE].mean() - UNSELECTED_EFFECTIVE

    print(f"SELECTION {model.coef_[0].round(2).tolist()}, UNSELECTED_ODDS {brentq(excess, 0.01, 1, xtol=0.005):.2f}")


def report_plain(essays: pd.DataFrame) -> None:
    """What `grade` says of the essays' plain texts, and whom it names as needing help."""
    assessed = dict(
        zip(essays.index, map(Assessment, Assessor(run).rate_plain(essays[TEXT].rename(str).to_dict())), strict=True)
    )
    rows = np.concatenate([each.essay.probabilities for each in assessed.values()])
    print(
        f"grade, on the spans that it finds: mean {rows.mean(axis=0).round(3).tolist()}, "
        f"and Ineffective likeliest for {(rows.argmax(axis=1) == INEFFECTIVE).mean():.1%}"
    )
    scored = scores_of([each.essay for each in assessed.values()]).set_axis(essays.index)
    scored = scored.assign(truth=essays[SCORE], prompt_name=essays[PROMPT]).dropna(subset=["truth", "score"])
    if scored.empty:
        return
    print(f"The overall score, {agreement(scored)}")
    hits = []
    for ids in classes(scored["prompt_name"]):
        named, own = [int(each.essay.id) for each in needing_help([assessed[id_] for id_ in ids])], scored.loc[ids]
        is_low = own["truth"] <= own["truth"].nsmallest(len(named)).max()
        hits.append([is_low[named].mean(), is_low[own["words"].nsmallest(len(named)).index].mean(), is_low.mean()])
    print("Who needs help: {:.0%} are of the lowest; the shortest {:.0%}; chance {:.0%}".format(*np.mean(hits, axis=0)))


if __name__ == "__main__":
    data, run = Path(sys.argv[1]), with_cached_states(sys.argv[2])
    training = run.task.read_training(data / KAGGLE)
    batch, further = training.content, further_essays(training.content, str(data / "persuade"))
    oof = pd.read_csv(run.folder.path / "oof.csv", dtype={"discourse_id": str}, index_col="discourse_id")
    table = oof.loc[training.ids, list(LABELS)].to_numpy()
    kaggles = [table[rows] for rows in batch.rows]
    learnt, set_aside = learnt_and_set_aside(further)
    aside = rated(set_aside)
    if sys.argv[3:]:
        fit(kaggles, rated(labelled(learnt).sample(int(sys.argv[3]), random_state=0)))
    weights = np.repeat(mix(kaggles, aside), list(map(len, kaggles + aside)))
    is_weak = np.pad(training.labels[np.concatenate(batch.rows)] == INEFFECTIVE, (0, len(weights) - len(batch)))
    base_rate = np.full(len(weights), np.average(is_weak, weights=weights))
    print(f"The base rate has a log loss of {log_loss(is_weak, base_rate, sample_weight=weights):.3f}")
    for name, convert in (("infer", np.asarray), ("grade", in_a_classroom)):
        rows = np.concatenate(list(map(convert, kaggles + aside)))
        weak, ordinary = rows[:, INEFFECTIVE], rows[len(batch) :]
        print(
            f"{name}: set aside, mean {ordinary.mean(axis=0).round(3).tolist()}, and Ineffective likeliest for "
            f"{(ordinary.argmax(axis=1) == INEFFECTIVE).mean():.1%}; the mix, log loss "
            f"{log_loss(is_weak, weak, sample_weight=weights):.3f}; truly Ineffective, mean {weak[is_weak].mean():.2f}"
        )
    report_plain(set_aside)
