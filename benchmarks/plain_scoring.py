"""The baseline for inference: word 1-2-gram tf-idf and logistic regression on the elements.

python benchmarks/plain_scoring.py fit TRAIN_CSV MODEL
python benchmarks/plain_scoring.py score TEST_CSV MODEL
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

if __name__ == "__main__":
    action, table, file = sys.argv[1], pd.read_csv(sys.argv[2], keep_default_na=False), Path(sys.argv[3])
    if action == "fit":
        model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True), LogisticRegression())
        file.write_bytes(pickle.dumps(model.fit(table["discourse_text"], table["discourse_effectiveness"])))
    else:
        model = pickle.loads(file.read_bytes())
        probabilities = model.predict_proba(table["discourse_text"])
        pd.DataFrame(probabilities, table["discourse_id"], model.classes_).to_csv(file.with_suffix(".csv"))
