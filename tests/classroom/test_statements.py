import json
from dataclasses import replace

import numpy as np
import pytest

from argscore.classroom.assessment.advice import ADVICE
from argscore.classroom.assessment.essay import Finding, RatedEssay
from argscore.classroom.assessment.filler import Cut
from argscore.classroom.assessment.notices import Notices
from argscore.classroom.assessment.remarks import feedback_on
from argscore.classroom.assessment.result import Assessment
from argscore.classroom.assessment.revision import revision_of
from argscore.classroom.assessment.signs import SIGNS, signs_in
from argscore.classroom.pages.essay_page import passages, shown_elements
from argscore.classroom.pages.priorities import needing_help, to_teach
from argscore.essays.network.segmentation.calibration import BINS, GIVEN, Belief, Calibration, Tally
from argscore.essays.network.segmentation.clauses import Element, cut_clauses
from argscore.essays.network.segmentation.confidence import Segmentation
from argscore.essays.network.segmentation.gaps import Gap, find_gaps
from argscore.essays.schema import Kind
from argscore.runs import migrate

LETTERS, SENTENCE = "LPCKREZ", "Here are six words of mine."


def outlined(outline):
    """A sentence for each letter of LETTERS (K is a Counterclaim, Z the conclusion); a space starts a paragraph."""
    text, elements = "", []
    for letter in outline:
        if letter in LETTERS:
            elements.append(Element(len(text), len(text) + len(SENTENCE), LETTERS.index(letter)))
        text += "\n" if letter == " " else f"{SENTENCE} "
    return text, elements


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        ("LPCC CE CE KR Z", []),
        ("PCCCECEZ", []),
        ("P C E EC Z", []),
        ("P C CE Z", [("Claim without Evidence", 1)]),
        ("PCECZ", [("Claim without Evidence", 3)]),
        ("P CE KR K Z", [("Unanswered Counterclaim", 5)]),
        ("P CE K KER Z", [("Unanswered Counterclaim", 3)]),
        ("P CE RK Z", [("Unanswered Counterclaim", 4)]),
        ("L C C", [("No Position", None), ("No Evidence", None), ("No Concluding Statement", None)]),
    ],
)
def test_what_an_outline_lacks(outline, expected):
    assert [(gap.name, gap.element) for gap in find_gaps(*outlined(outline))] == expected


def segmentation(outline, doubt=None):
    """Each clause is surely of its element's kind, but for `doubt`: a clause, another kind and its probability."""
    text, elements = outlined(outline)
    probabilities = np.eye(len(Kind))[[element.kind for element in elements]]
    if doubt:
        probabilities[doubt[0]] *= 1 - doubt[2]
        probabilities[doubt[:2]] = doubt[2]
    return Segmentation(text, cut_clauses(text), probabilities[None], elements, 1 - probabilities.max(axis=0))


def test_scores_and_places_follow_the_probabilities_and_not_the_best_tags():
    found = segmentation("P CE KE", (2, Kind.CONCLUDING_STATEMENT, 0.4))
    assert [found.gap_score(gap) for gap in found.gaps] == pytest.approx([0.6, 1])
    assert found.likeliest_place(Kind.CONCLUDING_STATEMENT) == found.elements[2][:2]
    assert found.type_score(2) == pytest.approx(0.6)
    assert segmentation("P CE KE", (4, Kind.REBUTTAL, 0.3)).gap_score(Gap(Kind.REBUTTAL, 3)) == pytest.approx(0.7)


def test_a_tally_counts_what_the_raters_confirm_and_adds_up_over_folds():
    tally = Tally()
    for true in ("P CE KE", "P CE KR", "P CE EZ"):
        tally.add(segmentation("P CE KE"), outlined(true)[1])
    total = Tally.of_folds([json.loads(json.dumps({"statements": tally.as_json()}))] * 2)
    wrong_and_right = {name: counts[:, -1].tolist() for name, counts in total.counts.items()}
    assert wrong_and_right["No Concluding Statement"] == wrong_and_right["Counterclaim"] == [2, 4]
    assert wrong_and_right["Unanswered Counterclaim"] == [4, 2]
    assert total.essays == 6


def simulated(generator, count, reliability):
    scores = generator.random(count)
    return scores, generator.random(count) < reliability * scores


@pytest.mark.parametrize(
    ("reliability", "essays", "cases", "has_facts"),
    [(1, 50_000, 3000, True), (1, 1000, 1000, True), (0.8, 50_000, 3000, False), (1, 1000, 25, False)],
)
def test_facts_hold_on_new_cases_or_none_is_stated(reliability, essays, cases, has_facts):
    generator, tally = np.random.default_rng(0), Tally()
    scores, holds = simulated(generator, cases, reliability)
    tally.essays = essays
    np.add.at(tally.counts["No Position"], (holds.astype(int), (scores * BINS).astype(int)), 1)
    calibration = Calibration(tally)
    scores, holds = simulated(generator, 10_000, reliability)
    is_fact = np.array([calibration.belief("No Position", score).is_fact for score in scores])
    assert is_fact.any() == has_facts
    assert holds[is_fact].sum() >= 0.85 * is_fact.sum()
    assert (is_fact & ~holds).mean() * cases <= 0.02 * essays


def test_an_older_run_only_asks():
    assert Calibration(Tally.of_folds([migrate.component_scores([[1] * 7] * 3)])).belief("No Position", 1.0) == (
        1.0,
        False,
    )


def test_training_stores_what_grading_calibrates_on(default_run):
    from argscore.runs.folder import RunFolder

    tally = Tally.of_folds(RunFolder(default_run).component_scores("segmenter"))
    assert tally.essays == 40
    assert tally.counts["Evidence"][1].sum() > 10


def rated(outline, ratings, belief=GIVEN, gap_belief=GIVEN, texts=None):
    text, elements = outlined(outline)
    places = {None: elements[0][:2]}
    findings = [Finding(gap, gap_belief, places.get(gap.element)) for gap in find_gaps(text, elements)]
    beliefs = belief if isinstance(belief, list) else [belief] * len(elements)
    texts = texts or [SENTENCE] * len(elements)
    return RatedEssay(
        "e", text, (0, len(text)), 99, Notices([], False), elements, texts, np.array(ratings), beliefs, findings
    )


RATINGS = [[0, 0.1, 0.9], [0.8, 0.1, 0.1], [0.1, 0.5, 0.4], [0, 0.3, 0.7]]


def test_the_weakest_passage_comes_first_with_its_words_and_then_what_is_surely_missing():
    essay = rated("CE CK", RATINGS)
    praise, changes, checks, missing = feedback_on(essay)
    assert (praise.title, praise.element) == ("This Claim is effective", 0)
    assert [each.title for each in changes[1:]] == ["No Position found", "No Concluding Statement found"]
    assert changes[0].text.startswith(f"This Evidence has only 6 words: “{SENTENCE}” Add a detail")
    assert (len(missing), essay.missing) == (4, ["Position", "Rebuttal", "Evidence", "Concluding Statement"])
    assert [each.quote for each in missing] == ["", "", SENTENCE, SENTENCE]
    assert [element.runner_up for element in shown_elements(essay)] == [None, None, "Effective", None]
    assert not checks


def test_a_strong_essay_has_a_weakest_passage_too_and_filler_comes_before_it():
    essay = rated("PCEZ", [GOOD, GOOD, GOOD, [0, 0.15, 0.85]])
    assert [change.element for change in feedback_on(essay).changes] == [3]
    first, second = feedback_on(replace(essay, cuts=[Cut(0, 4, True), Cut(9, 18, False)])).changes
    assert (first.name, first.place, first.quote, second.element) == ("Filler", (9, 18), "six words", 3)


@pytest.mark.parametrize(
    ("is_repeat", "quote"), [(True, "Hi. Dear Ms. Reed, hello."), (False, "Dear Ms. Reed, hello.")]
)
def test_a_repeat_is_quoted_from_its_start_and_filler_from_a_sentence_within(is_repeat, quote):
    essay = replace(rated("P", [GOOD]), text="Hi. Dear Ms. Reed, hello.", cuts=[Cut(0, 25, is_repeat)])
    assert feedback_on(essay).changes[0].quote == quote


@pytest.mark.parametrize(("outline", "is_brief"), [("LLPE", False), ("ZPEZ", False), ("LPCE", True), ("CCPE", True)])
def test_a_part_of_the_opening_or_ending_is_not_called_brief(outline, is_brief):
    assert ("has only" in feedback_on(rated(outline, [RATINGS[1], GOOD, GOOD, GOOD])).changes[0].title) == is_brief


def test_the_table_quotes_what_is_praised_or_asked_about():
    remarks = Assessment(rated("PCEKZ", [GOOD] * 5, gap_belief=Belief(0.6, False))).remarks.set_index("kind")["remark"]
    assert remarks["praise"].endswith(f": “{SENTENCE}”")
    assert remarks["question"].startswith(f"“{SENTENCE}” If this is the other side's view")


def test_a_doubtful_gap_is_a_question_with_a_place_and_an_unlikely_one_is_nothing():
    essay = rated("CE CK", RATINGS, gap_belief=Belief(0.6, False))
    feedback = feedback_on(essay)
    assert ([change.element for change in feedback.changes], feedback.missing, essay.missing) == ([1], [], [])
    assert len(feedback.checks) == 2
    assert feedback.checks[0].advice.startswith("Check that one sentence")
    parts = [part for passage in passages(essay, [feedback.checks[0].place]) for part in passage.parts]
    assert [part for part in parts if part[1] is not None] == [(SENTENCE, 0)]
    assert not feedback_on(rated("CE CK", RATINGS, gap_belief=Belief(0.05, False))).checks


def test_no_remark_points_at_a_fragment_and_there_is_always_praise():
    generator = np.random.default_rng(0)
    for _ in range(300):
        outline = "P" + "".join(generator.choice([*LETTERS, " "], 8))
        count = len(outline.replace(" ", ""))
        texts = generator.choice([SENTENCE, "however,"], count).tolist()
        beliefs = [Belief(chance, chance > 0.9) for chance in generator.random(count) ** 0.2]
        gap_belief = Belief(0.9, generator.random() < 0.5)
        essay = rated(outline, generator.dirichlet([0.4] * 3, count), beliefs, gap_belief, texts)
        praise, changes, checks, _ = feedback_on(essay)
        about = [remark.element for remark in (*changes, *checks) if remark.element is not None]
        assert praise.title
        assert all(change.is_fact for change in changes)
        assert praise.element not in about
        assert all(number is None or texts[number] == SENTENCE for number in (praise.element, *about))
        if SENTENCE in texts:
            assert essay.strengths[changes[0].element] == essay.strengths[np.equal(texts, SENTENCE)].min()


WEAK, GOOD = [0.9, 0.1, 0], [0, 0.1, 0.9]
DOUBTFUL = Belief(0.6, False)
MORE = " People like it. They ride it a lot. It is good."


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("People like it.", ["brief", "no reason", "adrift", "nothing concrete"]),
        (f"A bus is cheap.{MORE}", ["no reason", "nothing concrete"]),
        (f"That is so.{MORE}", ["adrift", "nothing concrete"]),
        *(
            (f"Buses pay, because of {what}.{MORE}", [])
            for what in ("2020", "Leeds", "ten towns", '"the fares"', "my trips", "this example")
        ),
    ],
)
def test_a_sign_is_named_only_where_it_can_be_seen(text, signs):
    assert list(signs_in(text, Kind.EVIDENCE, "The bus should be free.")) == signs
    assert "adrift" not in signs_in(text, Kind.EVIDENCE, "")


def test_a_part_of_a_sentence_is_not_blamed_for_what_the_rest_has():
    text = "So buses must be free because fares keep the poor at home. They are cheap to run."
    spans = [(0, 21, Kind.POSITION), (22, 58, Kind.CLAIM), (59, 81, Kind.CLAIM)]
    parts = {"text": text, "elements": list(map(Element._make, spans)), "texts": [text[a:b] for a, b, _ in spans]}
    for ratings, title in (
        ([WEAK, GOOD, GOOD], "This Position could do more"),
        ([GOOD, WEAK, [0, 1, 0]], "This Claim has only 5 words"),
    ):
        essay = replace(rated("PCC", ratings), **parts, findings=[])
        assert feedback_on(essay).changes[0].title == title


def test_an_unanswered_counterclaim_is_asked_about_though_it_is_the_weakest_passage():
    feedback = feedback_on(rated("PE KZ", [GOOD, GOOD, WEAK, GOOD], gap_belief=Belief(0.2, False)))
    assert feedback.changes[0].element == 2
    assert ("Unanswered Counterclaim", 2) in [(check.name, check.element) for check in feedback.checks]


def test_praise_for_evidence_says_what_it_gives():
    essay = rated("CE", [WEAK, GOOD], texts=[SENTENCE, "For example, my town did it."])
    assert feedback_on(essay).praise.title == "This Evidence is effective, and gives an example"


def test_each_sign_has_advice_of_its_own():
    assert {kind: set(own) for kind, own in ADVICE.items()} == {kind: {*own, None} for kind, own in SIGNS.items()}
    wordings = [advice for own in ADVICE.values() for advice in own.values()]
    assert len(set(wordings)) == len(wordings)


def test_the_class_is_told_of_its_weakest_fifth_and_its_commonest_changes():
    outlines = ["PCEZ"] * 6 + ["PCE"] * 3 + ["CEZ"]
    essays = [
        rated(each, [GOOD] * (len(each) - 1) + [[0, number / 9, 1 - number / 9]])
        for number, each in enumerate(outlines)
    ]
    essays = [Assessment(replace(essay, id=number)) for number, essay in enumerate(essays)]
    assert [each.essay.id for each in needing_help(essays)] == [9, 8]
    scored = [Assessment(replace(each.essay, score=(1 + each.essay.id / 2, 1, 6))) for each in essays]
    assert [each.essay.id for each in needing_help(scored)] == [0, 1]
    assert not needing_help(essays[:3])
    assert [(topic.name, [id_ for id_, _ in topic.cases]) for topic in to_teach(essays[1:])] == [
        ("Concluding Statement that is brief", [1, 2, 3, 4, 5, 9]),
        ("No Concluding Statement", [6, 7, 8]),
        ("Evidence that is brief", [6, 7, 8]),
    ]


def test_a_likely_gap_is_asked_about_before_a_graver_one_that_is_unlikely():
    essay = rated("CE", [GOOD] * 2)
    chances = {"No Position": 0.2, "No Concluding Statement": 0.8}
    findings = [each._replace(belief=Belief(chances[each.gap.name], False)) for each in essay.findings]
    checks = feedback_on(replace(essay, findings=findings)).checks
    assert [check.name for check in checks] == ["No Concluding Statement", "No Position"]


def test_advice_takes_no_doubtful_type_for_granted():
    sure, unsure = (feedback_on(rated("C", [WEAK], belief)).changes[0] for belief in (GIVEN, DOUBTFUL))
    assert (unsure.title, unsure.advice) == ("This passage has only 6 words", f"If it is your Claim: {sure.advice}")


@pytest.mark.parametrize(
    ("rating", "belief", "title"),
    [
        (GOOD, GIVEN, "This Claim is effective"),
        ([0, 0.3, 0.7], GIVEN, "This Claim does its job"),
        (GOOD, Belief(0.9, True), "This Claim does its job"),
        ([0.3, 0.1, 0.6], GIVEN, "Your Claim is easy to find"),
        (GOOD, Belief(0.99, False), "The model rates this passage Effective"),
        ([0.8, 0.1, 0.1], GIVEN, "You have 99 words to build on"),
    ],
)
def test_praise_says_no_more_than_is_sure(rating, belief, title):
    """Only the weaker Claim is criticised, which leaves the other."""
    assert feedback_on(rated("CCE", [rating, [1, 0, 0], WEAK], [belief, GIVEN, GIVEN])).praise.title == title


def test_the_best_element_is_praised():
    assert feedback_on(rated("PCEZ", [GOOD, GOOD, [0, 0, 1], GOOD])).praise.element == 2


def withheld(essay):
    return replace(essay, notices=Notices(["Not assessed"], True))


def test_nothing_is_said_of_a_text_that_is_not_assessed():
    assessment = Assessment(withheld(rated("CE CK", RATINGS)))
    assert assessment.remarks.empty
    assert assessment.elements.empty


def test_the_table_has_every_gap_once_and_the_place_of_each_remark_that_has_one():
    essay = rated("CE CK", RATINGS)
    _, changes, _, missing = feedback_on(essay)
    remarks = Assessment(essay).remarks.query("kind == 'change'")
    assert sorted(remarks["remark"]) == sorted({remark.text for remark in changes + missing})
    assert remarks["start"].isna().tolist() == [False, True, True, False, False]
    question = Assessment(rated("CE CK", RATINGS, gap_belief=DOUBTFUL)).remarks.query("kind == 'question'").iloc[0]
    assert (question["start"], question["end"]) == (0, len(SENTENCE))


def test_an_element_that_the_text_lacks_has_no_offsets():
    essay = rated("CE", [GOOD, WEAK])
    assessment = Assessment(replace(essay, elements=[essay.elements[0], Element(-1, -1, Kind.EVIDENCE)]))
    assert [row[1:3] for row in assessment.element_rows()] == [[0, len(SENTENCE)], [None, None]]


def test_a_draft_is_credited_only_with_what_was_surely_absent_and_is_surely_there():
    # It has some Evidence, but not for its last Claim.
    earlier, later = rated("CE C", [GOOD] * 3), rated("PCEZ", [GOOD] * 4, [GIVEN] * 3 + [DOUBTFUL])
    assert earlier.missing == ["Position", "Evidence", "Concluding Statement"]
    assert revision_of(earlier, later).supplied == ["Position"]
    assert revision_of(earlier, withheld(later)).supplied == []
    assert revision_of(rated("CE C", [GOOD] * 3, gap_belief=DOUBTFUL), later).supplied == []


def test_a_new_heading_is_no_revision():
    earlier, heading = rated("CE", [GOOD] * 2), "Second draft\n"
    later = replace(earlier, text=heading + earlier.text, body=(len(heading), len(heading + earlier.text)))
    assert [change.kind for change in revision_of(earlier, later).changes] == ["kept"]
