from itertools import pairwise, product

import numpy as np
import pytest

import argscore
from argscore.essays.migrate.tagger import best_tags, elements_of
from argscore.essays.network.segmentation.clauses import (
    BEGINS,
    CONTINUES,
    TAGS,
    Element,
    cut_clauses,
    true_tags,
)
from argscore.essays.network.segmentation.scoring import count_matches, f1_scores, matches
from tests.essay_texts import ESSAY


def test_clauses_cover_every_visible_character_once():
    random = np.random.default_rng(0)
    for _ in range(200):
        text = "".join(random.choice(["word", " ", ".", ",", "\n", "Next", '?"', "\xa0", " because "], 30))
        assert "".join("".join(text[start:end].split()) for start, end in cut_clauses(text)) == "".join(text.split())


def test_true_tags_decode_to_the_true_elements():
    text = "Title\nI agree. It is cheap, and quick. Bye. It is fun."
    elements = [Element(6, 14, 1), Element(15, 38, 2), Element(44, 54, 2)]
    clauses = cut_clauses(text)
    assert elements_of(clauses, true_tags(clauses, elements)) == elements


def test_decoding_finds_the_best_legal_tags():
    def is_legal(tags):
        return all(b < CONTINUES or a in (b, b - CONTINUES + BEGINS) for a, b in pairwise((0, *tags)))

    legal = list(filter(is_legal, product(range(TAGS), repeat=3)))
    for scores in np.random.default_rng(0).normal(size=(20, 3, TAGS)):
        assert tuple(best_tags(scores)) == max(legal, key=lambda tags: scores[range(3), tags].sum())


@pytest.mark.parametrize(
    ("found", "pairs"),
    [
        ([Element(0, 3, 2)], [(0, 0)]),
        ([Element(0, 1, 2)], []),
        ([Element(0, 15, 2)], [(0, 0)]),
        ([Element(0, 17, 2)], []),
        ([Element(0, 7, 5)], []),
        ([Element(0, 3, 2), Element(4, 7, 2)], [(0, 0)]),
    ],
)
def test_a_match_needs_the_type_and_half_of_both(found, pairs):
    assert matches("a b c d e f g h i", found, [Element(0, 7, 2)]) == pairs


def test_f1_is_averaged_over_all_seven_types():
    counts = count_matches("a b c d", [Element(0, 3, 2), Element(4, 7, 2)], [Element(0, 3, 2), Element(-1, -1, 5)])
    assert f1_scores(counts)["f1"] == pytest.approx(2 / 3 / 7)


def test_the_light_segmenter_learns_from_the_sample(default_run):
    assert argscore.load(default_run).metrics["segmenter"]["f1"] > 0.15


def test_a_word_or_two_is_no_element(default_run):
    table = argscore.load(default_run).grade(ESSAY.replace(". ", ". Lastly, well, "))
    assert table["discourse_text"].str.split().str.len().min() >= 3
