"""Classroom probabilities, and essays with filler."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.classroom.assessment import assessor
from argscore.classroom.assessment.filler import Cut, longest_part, without_filler
from argscore.classroom.assessment.remarks import feedback_on
from argscore.core.sentences import cut_sentences
from argscore.essays.data import selection
from argscore.essays.data.preparation import prepare
from tests.essay_texts import ESSAY, PARAGRAPHS, RECIPE
from tests.support import LABELS, QUICK, SAMPLE, cli, read_text_table


def test_only_a_run_on_kaggles_selection_grades_otherwise_than_it_infers(tmp_path, sample_copy, monkeypatch):
    monkeypatch.setattr(selection, "FEWEST_ESSAYS", 20)
    table, shares = read_text_table(SAMPLE / "train.csv"), {}
    table.loc[~table["essay_id"].duplicated(), "discourse_effectiveness"] = "Ineffective"
    one_plain_essay = table["discourse_effectiveness"].mask(table["essay_id"] == table["essay_id"][0], "Adequate")
    for name, labels in (("selected", table["discourse_effectiveness"]), ("fair", one_plain_essay)):
        table.assign(discourse_effectiveness=labels).to_csv(sample_copy / "train.csv", index=False)
        run = argscore.train("fast", sample_copy, tmp_path / name, fold=0, overrides=QUICK)
        cli("grade", SAMPLE / "test.csv", "--model", run.path, "--output", tmp_path / "pages")
        graded = pd.read_csv(tmp_path / "pages/elements.csv")[LABELS]
        np.testing.assert_allclose(graded.sum(axis=1), 1)
        shares[name] = graded["Ineffective"].mean() / run.predict(SAMPLE)["Ineffective"].mean()
    assert shares["selected"] < 0.8
    assert shares["fair"] == pytest.approx(1)


def test_the_folds_correct_a_score_as_far_as_the_essay_is_like_their_selection(adapted_run, monkeypatch):
    run, scores = argscore.load(adapted_run), []
    corrected = run.assess(ESSAY).score
    monkeypatch.setitem(run.predictor.folder.header, "selected", True)
    for chance in (0, 0.25, 1):
        monkeypatch.setattr(assessor, "chance_selected", lambda _, chance=chance: chance)
        scores.append(run.assess(ESSAY).score)
    assert abs(scores[0] - corrected) > 0.01
    assert scores[1:] == pytest.approx([0.75 * scores[0] + 0.25 * corrected, corrected])


@pytest.mark.parametrize(
    ("ratings", "lowest", "highest"),
    [
        ([0.1, 0.65, 0.25], [0.01, 0.8, 0.08], [0.03, 0.9, 0.15]),
        ([0.7, 0.3, 0], [0.65, 0.3, 0], [0.7, 0.35, 0.01]),
        ([0, 0.05, 0.95], [0, 0.05, 0.75], [0.01, 0.25, 0.95]),
    ],
)
def test_a_middling_essay_is_likely_adequate_and_a_weak_or_strong_one_stays_so(ratings, lowest, highest):
    converted = selection.in_a_classroom(np.tile(ratings, (9, 1)))
    assert (converted >= lowest).all()
    assert (converted <= highest).all()


def test_repeats_are_marked_unrated_and_the_first_thing_to_cut(default_run):
    run, text = argscore.load(default_run), "\n\n".join(f"{paragraph} {paragraph}" for paragraph in PARAGRAPHS)
    plain, doubled = run.assess(ESSAY), run.assess(text)
    pd.testing.assert_frame_equal(*(each.elements.drop(columns=["start", "end"]) for each in (plain, doubled)))
    assert [text[cut.start : cut.end] for cut in doubled.essay.cuts] == list(PARAGRAPHS)
    first = doubled.remarks.query("kind == 'change'").iloc[0]
    assert first["remark"].startswith("This repeats")
    assert (first["start"], first["end"], True) in doubled.essay.cuts
    assert doubled._repr_html_().count("Repeated · not rated") == len(PARAGRAPHS)


def sentences_of(text):
    return [text[start:end] for start, end in cut_sentences(text)]


@pytest.mark.parametrize("place", range(len(PARAGRAPHS) + 1))
def test_filler_comes_out_wherever_it_stands(place):
    aside = " ".join(RECIPE.split())
    text = "\n\n".join([*PARAGRAPHS[:place], aside, *PARAGRAPHS[place:]])
    own, (cut,) = without_filler(prepare(text), sentences_of(aside))
    assert (own.text, text[cut.start : cut.end], cut.is_repeat) == (ESSAY, aside, False)
    assert [text[slice(*own.original_span(*span))] for span in cut_sentences(own.text)] == sentences_of(ESSAY)


def test_a_little_is_left_alone_and_so_is_nearly_all():
    text = f"{ESSAY} {sentences_of(ESSAY)[1]}"
    for filler in (sentences_of(text)[2:3], sentences_of(text)[1:]):
        own, cuts = without_filler(prepare(text), filler)
        assert (own.text, cuts) == (text, [])


def test_an_element_never_covers_a_cut():
    assert longest_part("One. Cut. Two and more.", 0, 23, [Cut(5, 9, False)]) == (10, 23)


def test_filler_does_not_hide_the_repeats_beside_it():
    asides = [f"Aside number {number} is about nothing that matters here." for number in range(60)]
    text = "\n\n".join([ESSAY, PARAGRAPHS[1], " ".join(asides)])
    own, cuts = without_filler(prepare(text), asides)
    assert (own.text, [cut.is_repeat for cut in cuts]) == (ESSAY, [True, False])


@pytest.mark.parametrize("stops", ["", "."], ids=["no full stop", "none at the end"])
def test_pasted_text_comes_out_of_the_middle_of_a_sentence(stops):
    paragraphs = [paragraph.rstrip(".").replace(".", stops) for paragraph in PARAGRAPHS[1:3]]
    own, cuts = without_filler(prepare("\n\n".join(" ".join([each] * 3) for each in paragraphs)), [])
    assert (own.text, [cut.is_repeat for cut in cuts]) == ("\n\n".join(paragraphs), [True, True])


@pytest.mark.parametrize(("word", "is_cut"), [("because", False), ("Then", True)])
def test_a_sentence_that_goes_on_after_repeated_words_keeps_its_start(word, is_cut):
    repeated = PARAGRAPHS[1].replace(".", "")
    text = f"{repeated}.\n\n{PARAGRAPHS[2]}\n\n{repeated} {word} we would all have far more time left for other things."
    assert bool(without_filler(prepare(text), [])[1]) == is_cut


def test_an_abbreviation_does_not_break_a_cut():
    aside = f"{RECIPE} Mrs. Green cooks it like that."
    filler = [sentence for sentence in sentences_of(aside) if sentence != "Mrs."]
    assert without_filler(prepare(f"{ESSAY}\n\n{aside}"), filler)[0].text == ESSAY


def test_the_words_to_build_on_are_those_that_are_not_cut(default_run):
    essay = argscore.load(default_run).assess(f"{ESSAY}\n\n{ESSAY}").essay
    bare = replace(essay, elements=[], texts=[], probabilities=essay.probabilities[:0], type_beliefs=[], findings=[])
    assert feedback_on(bare).praise.title == f"You have {len(ESSAY.split())} words to build on"
