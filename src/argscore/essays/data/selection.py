"""Kaggle's essays are a selection from PERSUADE: each has an Ineffective element, or mostly Effective ones.

The further essays are the rest, so we infer that they have neither. Nothing here may touch another corpus.
"""

import numpy as np
import pandas as pd

INEFFECTIVE, ADEQUATE, EFFECTIVE = range(3)
MOSTLY = 0.6
# Fewer essays could all obey the rule by chance.
FEWEST_ESSAYS = 100
# The log odds that an essay is selected, over `selection_terms`. benchmarks/classroom.py fits these two.
SELECTION = np.array([-5.36, 9.12, -3.02, 6.62, 1.26])
# What is left of an element's odds of being Effective in an essay that the rule passed over.
UNSELECTED_ODDS = 0.22


def is_selection(labels: np.ndarray, essays: np.ndarray) -> bool:
    """Whether every essay with these ratings obeys Kaggle's rule."""
    shares = pd.DataFrame(np.eye(3)[labels]).groupby(essays).mean()
    return len(shares) >= FEWEST_ESSAYS and bool(((shares[INEFFECTIVE] > 0) | (shares[EFFECTIVE] > MOSTLY)).all())


def if_unselected(probabilities: np.ndarray) -> np.ndarray:
    """Return one essay's ratings given that the rule passed it over, with its elements taken as independent.

    >>> if_unselected(np.array([[0.2, 0.4, 0.4], [0.0, 0.5, 0.5]])).round(2).tolist()
    [[0.0, 0.67, 0.33], [0.0, 0.67, 0.33]]
    """
    rest = probabilities[:, ADEQUATE:].clip(min=1e-6)
    effective, most = rest[:, 1] / rest.sum(axis=1), int(MOSTLY * len(rest) + 1e-9)
    # For each element, the chances of each number of Effective ones among the others.
    others = np.zeros((len(rest), most + 1))
    others[:, 0] = 1
    for chance in (1 - np.eye(len(rest))) * effective[:, None]:
        shifted = np.pad(others[:, :-1], ((0, 0), (1, 0)))
        others += chance[:, None] * (shifted - others)
        others /= others.sum(axis=1, keepdims=True)
    weights = np.column_stack([np.zeros(len(rest)), 1 - effective, effective * others[:, :most].sum(axis=1)])
    return weights / weights.sum(axis=1, keepdims=True)


def selection_terms(probabilities: np.ndarray) -> np.ndarray:
    """A weak essay is likely to be selected, as is a strong one, and one with many elements."""
    ineffective, _, effective = probabilities.mean(axis=0)
    return np.array([1, ineffective, effective, effective**2, np.log(len(probabilities))])


def chance_selected(probabilities: np.ndarray) -> float:
    return float(1 / (1 + np.exp(-SELECTION @ selection_terms(probabilities))))


def in_a_classroom(probabilities: np.ndarray) -> np.ndarray:
    """Turn one essay's ratings, from a model that took it for selected, into those of any essay."""
    selected = chance_selected(probabilities)
    return selected * probabilities + (1 - selected) * if_unselected(probabilities * [1, 1, UNSELECTED_ODDS])
