"""What the benchmarks of the overall score share: PERSUADE's columns for Kaggle's essays, and agreement with raters."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from argscore.api.runs import predictor
from argscore.classroom.assessment.assessor import Assessor
from argscore.runs.predictor import Predictor

KAGGLE = "feedback-prize-effectiveness"


def persuade_essays(data: Path) -> pd.DataFrame:
    essays = pd.read_parquet(data / "persuade" / "essays.parquet").set_index("essay_id_comp")
    return essays.assign(truth=essays["holistic_essay_score"].astype(float))


def with_cached_states(path: str | Path, folds: list[int] | None = None) -> Predictor:
    """Open a run whose encoders keep their states on disk, as in training, so that no essay is read twice."""
    run = predictor(path, folds)
    member = run.members[""]
    for settings in member.task.config.pooled.each() if member.task.config.reads_pooled_states else ():
        member.shared.encoders.frozen(settings).read([], training=True)
    return run


def graded(run: Predictor, texts: pd.Series) -> pd.DataFrame:
    """Return what `grade` writes of each essay. One that gets no score has NaN."""
    rows = {
        essay.id: [*(essay.score or [np.nan] * 3), essay.words, " ".join(essay.notices.messages)]
        for essay in Assessor(run).rate_plain(texts.to_dict())
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["score", "low", "high", "words", "notices"])


def agreement(essays: pd.DataFrame) -> str:
    """Spearman's correlations are within each prompt, and averaged by their sizes; over all essays if few."""
    essays = essays.dropna(subset=["score", "truth"])
    prompts = [group for _, group in essays.groupby("prompt_name") if len(group) > 10] or [essays]
    score, words = (
        np.average([spearmanr(each[column], each["truth"])[0] for each in prompts], weights=list(map(len, prompts)))
        for column in ("score", "words")
    )
    kappa = cohen_kappa_score(essays["truth"], essays["score"].round(), weights="quadratic", labels=range(1, 7))
    errors, in_range = essays["score"] - essays["truth"], essays["truth"].between(essays["low"], essays["high"])
    return (
        f"{len(essays):,} essays: kappa {kappa:.3f}, Spearman {score:.3f} (counting words {words:.3f}), "
        f"error {np.sqrt((errors**2).mean()):.3f}, bias {errors.mean():+.3f}, in range {in_range.mean():.1%}"
    )


def report_agreement(essays: pd.DataFrame) -> None:
    print(f"All: {agreement(essays)}")
    for status, name in (("Yes", "English-language learners"), ("No", "The rest")):
        print(f"{name}: {agreement(essays[essays['ell_status'] == status])}")
    print(f"No score: {essays['score'].isna().mean():.2%}")
    print(f"A notice of filler: {essays['notices'].str.contains('Filler').mean():.2%}")
