"""The chain's sums against a list of every segmentation of a short essay."""

from collections import defaultdict
from itertools import combinations, product

import numpy as np
import pytest

from argscore.essays.migrate.tagger import elements_of
from argscore.essays.network.segmentation import chain
from argscore.essays.network.segmentation.clauses import CONTINUES, NONE, TAGS
from argscore.essays.schema import Kind

CLAUSES = 4
PLACES = np.column_stack([range(CLAUSES)] * 2)


def random_moves(seed):
    moves = np.exp(np.random.default_rng(seed).normal(0, 2.5, (CLAUSES, chain.STATES, chain.MOVES)))
    moves[:, NONE, chain.GOES_ON] = 0
    return moves / moves.sum(axis=2, keepdims=True)


@pytest.fixture(scope="module")
def segmentations():
    """Each legal sequence of tags, as its states, its moves and its elements by first and last clause."""
    found = []
    for tags in map(np.array, product(range(TAGS), repeat=CLAUSES)):
        before, moves = chain.states_and_moves(tags)
        if (before[tags >= CONTINUES] == tags[tags >= CONTINUES] - CONTINUES + 1).all():
            found.append((before, moves, elements_of(PLACES, tags)))
    return found


@pytest.mark.parametrize("seed", range(3))
def test_the_sums_are_those_over_every_segmentation(segmentations, monkeypatch, seed):
    monkeypatch.setattr(chain, "LEAST_PROBABILITY", 0)
    moves, words = random_moves(seed), np.random.default_rng(seed).integers(1, 9, CLAUSES)
    inside, absent, exact = (
        np.zeros((CLAUSES, len(Kind))),
        np.zeros(len(Kind)),
        defaultdict(lambda: np.zeros(len(Kind))),
    )
    for before, made, elements in segmentations:
        probability = moves[range(CLAUSES), before, made].prod()
        absent += probability * ~np.isin(range(len(Kind)), [element.kind for element in elements])
        for first, last, kind in elements:
            inside[first : last + 1, kind] += probability
            exact[first, last][kind] += probability
    np.testing.assert_allclose(chain.forward(moves)[0], inside)
    np.testing.assert_allclose(chain.absence(moves), absent)
    spans = chain.likely_spans(moves)
    ends = list(zip(spans.first, spans.last, strict=True))
    assert ends == sorted(exact)
    np.testing.assert_allclose(spans.probability, [exact[span] for span in ends])

    def is_match(a, b):
        shared = words[max(a[0], b[0]) : min(a[1], b[1]) + 1].sum()
        return all(2 * shared >= words[first : last + 1].sum() for first, last in (a, b))

    chances = [sum(exact[other] for other in ends if is_match(span, other)) for span in ends]
    np.testing.assert_allclose(chain.match_chances(spans, words), chances)


def test_the_chosen_intervals_are_the_best_that_do_not_overlap():
    random = np.random.default_rng(0)
    for _ in range(100):
        first, gain = random.integers(0, 8, 7), random.normal(0.3, 1, 7)
        last = first + random.integers(0, 3, 7)
        subsets = (each for size in range(8) for each in combinations(np.argsort(first), size))
        disjoint = [list(each) for each in subsets if (last[list(each[:-1])] < first[list(each[1:])]).all()]
        assert chain.best_disjoint(first, last, gain) == max(disjoint, key=lambda each: gain[each].sum())


def test_a_sure_chain_gives_its_elements_but_for_one_of_two_words():
    tags = np.array([1 + Kind.POSITION, 1 + Kind.CLAIM, NONE, 1 + Kind.EVIDENCE, CONTINUES + Kind.EVIDENCE])
    moves = np.eye(chain.MOVES)[chain.states_and_moves(tags)[1], None].repeat(chain.STATES, axis=1)
    assert chain.best_spans(moves, np.array([9, 2, 9, 2, 2]), 3) == [(0, 0, Kind.POSITION), (3, 4, Kind.EVIDENCE)]
