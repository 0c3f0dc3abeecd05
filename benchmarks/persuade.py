"""What the benchmarks of grading share: PERSUADE's columns, the essays that were set aside, agreement with raters."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from argscore.api.runs import predictor
from argscore.classroom.assessment.assessor import Assessor
from argscore.classroom.assessment.essay import RatedEssay
from argscore.essays.config import AdaptationConfig
from argscore.essays.data.further import FurtherEssays
from argscore.runs.predictor import Predictor

KAGGLE = "feedback-prize-effectiveness"
# As in model/build.py.
NEW_PROMPT, SET_ASIDE = "A Cowboy Who Rode the Waves", 600
CLASS_SIZE = 25


def persuade_essays(data: Path) -> pd.DataFrame:
    essays = pd.read_parquet(data / "persuade" / "essays.parquet").set_index("essay_id_comp")
    return essays.assign(truth=essays["holistic_essay_score"].astype(float))


def learnt_and_set_aside(further: FurtherEssays) -> tuple[pd.DataFrame, pd.DataFrame]:
    known, learnt = (further.kept(AdaptationConfig(without_prompts=(NEW_PROMPT,), set_aside=n)) for n in (0, SET_ASIDE))
    return learnt, known.drop(learnt.index)


def classes(prompts: pd.Series, draws: int = 20) -> list[pd.Index]:
    """Draw classes of essays on one prompt, from each prompt that has enough."""
    groups = (own for _, own in prompts.groupby(prompts) if len(own) >= CLASS_SIZE)
    return [own.sample(CLASS_SIZE, random_state=seed).index for own in groups for seed in range(draws)]


def with_cached_states(path: str | Path, folds: list[int] | None = None) -> Predictor:
    """Open a run whose encoders keep their states on disk, as in training, so that no essay is read twice."""
    run = predictor(path, folds)
    member = run.members[""]
    for settings in member.task.config.pooled.each() if member.task.config.reads_pooled_states else ():
        member.shared.encoders.frozen(settings).read([], training=True)
    return run


def scores_of(essays: Iterable[RatedEssay]) -> pd.DataFrame:
    """Return what `grade` writes of each essay. One that gets no score has NaN."""
    rows = {each.id: [*(each.score or [np.nan] * 3), each.words, " ".join(each.notices.messages)] for each in essays}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["score", "low", "high", "words", "notices"])


def graded(run: Predictor, texts: pd.Series) -> pd.DataFrame:
    return scores_of(Assessor(run).rate_plain(texts.to_dict()))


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
        f"{len(essays):,} essays, raters' spread {essays['truth'].std():.2f}: kappa {kappa:.3f}, "
        f"Spearman {score:.3f} (counting words {words:.3f}), "
        f"error {np.sqrt((errors**2).mean()):.3f}, bias {errors.mean():+.3f}, in range {in_range.mean():.1%}"
    )


def report_agreement(essays: pd.DataFrame) -> None:
    print(f"All: {agreement(essays)}")
    for status, name in (("Yes", "English-language learners"), ("No", "The rest")):
        print(f"{name}: {agreement(essays[essays['ell_status'] == status])}")
    print(f"No score: {essays['score'].isna().mean():.2%}")
    print(f"A notice of filler: {essays['notices'].str.contains('Filler').mean():.2%}")
