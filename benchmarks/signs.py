"""Whether each sign that a remark names goes with lower ratings, on the raters' own elements.

python benchmarks/signs.py DATA

An element's rating counts 0, 1 or 2, less the mean of the others in its essay. The difference is between the
elements of one type that have the sign and those that do not, so by chance it is 0.
"""

import sys
from pathlib import Path

import pandas as pd
from persuade import KAGGLE
from scipy.stats import ttest_ind

from argscore.api.runs import configured_task
from argscore.classroom.assessment.signs import SIGNS, signs_in
from argscore.essays.network.segmentation.confidence import is_fragment
from argscore.essays.schema import TYPES, Kind

if __name__ == "__main__":
    data = configured_task("fast").read_training(Path(sys.argv[1], KAGGLE))
    batch, rows = data.content, []
    for own in (own for own in batch.rows if len(own) > 1):
        position = " ".join(batch.element_texts[row] for row in own if batch.kind[row] == Kind.POSITION)
        for row in (row for row in own if not is_fragment(batch.element_texts[row])):
            signs = set(signs_in(batch.element_texts[row], Kind(batch.kind[row]), position))
            rows.append((batch.kind[row], signs, data.labels[row] - data.labels[own[own != row]].mean()))
    print("| Type | Sign | Has it | Difference | p |")
    for kind, own in pd.DataFrame(rows, columns=["kind", "signs", "rating"]).groupby("kind"):
        for sign in SIGNS[kind]:
            has = own["signs"].map(lambda signs, sign=sign: sign in signs)
            marked, others = own["rating"][has], own["rating"][~has]
            p = ttest_ind(marked, others, equal_var=False).pvalue
            print(f"| {TYPES[kind]} | {sign} | {has.mean():.0%} | {marked.mean() - others.mean():+.2f} | {p:.1g} |")
