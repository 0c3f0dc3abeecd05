"""The log loss of `fast` on prompts that it never saw. The data names no prompts, so the essays are clustered.

python benchmarks/held_out_topics.py DATA OUTPUT
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import normalize

import argscore
from argscore.api.runs import configured_task

CLUSTERS = 15
# Clusters whose words are closer than this are one prompt, which k-means split for its size.
SAME_PROMPT = 0.3
FOLDS = 5

if __name__ == "__main__":
    source, output = map(Path, sys.argv[1:])
    data = configured_task("fast").read_training(source)
    words = TfidfVectorizer(stop_words="english", min_df=5, sublinear_tf=True)
    bags = words.fit_transform(data.content.essay_texts)
    vectors = normalize(TruncatedSVD(2 * CLUSTERS, random_state=0).fit_transform(bags))
    clusters = KMeans(CLUSTERS, n_init=20, random_state=0).fit_predict(vectors)
    centres = [bags[clusters == cluster].mean(axis=0).A1 for cluster in range(CLUSTERS)]
    merging = AgglomerativeClustering(None, metric="cosine", linkage="single", distance_threshold=SAME_PROMPT)
    topics = merging.fit_predict(centres)[clusters]
    folds = np.empty(len(topics), int)
    for fold, (_, essays) in enumerate(GroupKFold(FOLDS).split(topics, groups=topics)):
        folds[essays] = fold
    for topic in np.unique(topics):
        typical = words.get_feature_names_out()[np.argsort(-bags[topics == topic].mean(axis=0).A1)[:4]]
        print(f"fold {folds[topics == topic][0]}: {(topics == topic).sum():4} essays on {', '.join(typical)}")
    output.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"discourse_id": data.ids, "fold": folds[data.content.essay]}).to_csv(
        output / "topics.csv", index=False
    )
    settings = {"folds_file": str(output / "topics.csv"), "segmenter.kind": "none"}
    metrics = argscore.train("fast", source, output / "run", overrides=settings).metrics
    print(f"Log loss {metrics['log_loss']:.4f}, by fold {np.round(metrics['fold_log_loss'], 3)}")
    print(f"Before calibration {metrics['models']['lightgbm']['log_loss']:.4f}")
    print(f"Class frequencies {metrics['baseline']['log_loss']:.4f}")
