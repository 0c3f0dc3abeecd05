import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.classroom.assessment.marks import Marks, on_her_scale, read_marks
from tests.essay_texts import RECIPE
from tests.support import SAMPLE, cli, refusal

SCORES = {f"e{number}": score for number, score in enumerate([1.5, 2, 3, 4, 5, 2.5, 4.5, 1, 6])}
IDS = ["period 1/Ana Diaz", "period 1/Ben", "period 2/Ben", "Cy", "7", "Eve.txt", "Eve.docx"]


@pytest.mark.parametrize(
    ("start", "step", "ends"),
    [(0, 1, (1, 5)), (45, 10, (50, 100)), (7, -1, (1, 6)), (2, 7, (10, 40)), (0, 200, (100, 1000)), (-3, 1, (-1.5, 5))],
    ids=["same", "percent", "low is good", "out of 40", "large", "negative"],
)
def test_the_others_follow_her_scale_up_to_where_scales_end(start, step, ends):
    marks = on_her_scale(SCORES, {id_: start + step * SCORES[id_] for id_ in list(SCORES)[:5]})
    assert marks.by_id == pytest.approx({id_: np.clip(start + step * score, *ends) for id_, score in SCORES.items()})
    assert ("low mark is taken to be good" in marks.trust) == (step < 0)
    assert "do not use" not in marks.trust


def test_the_error_is_of_marks_that_were_left_out():
    given = dict(zip(SCORES, [2, 2, 3, 5, 4, 3], strict=False))
    marks = on_her_scale(SCORES, given)
    rests = {id_: {other: mark for other, mark in given.items() if other != id_} for id_ in given}
    missed = [on_her_scale(SCORES, rest).by_id[id_] - given[id_] for id_, rest in rests.items()]
    assert marks.error == pytest.approx(np.sqrt(np.mean(np.square(missed))))
    assert f"The estimate for {list(given)[np.abs(missed).argmax()]} was furthest" in marks.trust
    assert "e+" not in on_her_scale(SCORES, {id_: 1000 * mark for id_, mark in given.items()}).trust
    assert marks.by_id.items() >= given.items()
    assert "do not use the estimates" in on_her_scale(SCORES, dict(zip(SCORES, [5, 1, 4, 1, 4], strict=False))).trust


def test_marks_are_read_as_a_teacher_types_them(tmp_path):
    rows = "Week 3\n\nPupil;Grade (out of 100)\nana  diaz;7,5\nperiod 2/Ben;80 %\n"
    rows += "Cy.docx;3/100\n7.0;4 out of 100\nEve.txt;5\nEve.docx;\nperiod 1/Ben;Absent\n"
    (tmp_path / "marks.csv").write_text(rows)
    assert read_marks(tmp_path / "marks.csv", IDS) == {IDS[0]: 7.5, "period 2/Ben": 80, "Cy": 3, "7": 4, "Eve.txt": 5}


def test_the_headings_total_is_the_scale():
    table = pd.DataFrame({"name": IDS[:5], "Mark out of 40": ["80%", "14/20", "33/40", "21", "42"]})
    assert list(read_marks(table, IDS).values()) == [32, 28, 33, 21, 42]
    with pytest.raises(argscore.InputError, match=r"row 4: .* far more than its total"):
        read_marks(table.replace("21", "277"), IDS)
    assert list(read_marks(table.assign(mark=[f"{n}0%" for n in range(5, 10)]), IDS).values()) == [50, 60, 70, 80, 90]


def test_errors_that_read_the_same_are_a_reason_not_to_use_the_estimates():
    assert "do not use the estimates" in Marks({}, {}, 19.6, 20.2, False, "Cy").trust


@pytest.mark.parametrize(
    ("ids", "marks", "cause"),
    [
        (IDS[:4], [1, 2, 3, 4], "too few marks: 4"),
        (IDS[:5], [3] * 5, "only marks of 3"),
        (["Ana Dias"], [1], 'no essay has that id. The nearest are "period 1/Ana Diaz"'),
        (["Ben"], [1], 'could be several essays. Write one of "period 1/Ben", "period 2/Ben"'),
        (["Cy", "CY"], [1, 2], "so is that of row 1"),
        (["Cy"], ["B+"], "Write letter grades as numbers"),
        (["Cy", "7"], ["3/4", "8/10"], "row 2: .* typed unlike other marks"),
        (IDS[:3], ["14/20", "33/40", "30/40"], "row 1: .* typed unlike other marks"),
        (IDS[:3], ["32", "80%", "21"], "row 2: .* typed unlike other marks"),
        (IDS[:3], ["14/20", "32", "21"], "row 1: .* typed unlike other marks"),
        (["Cy"], ["277/40"], "far more than its total"),
        (["Cy"], ["3/0"], "expected a number"),
        (["Cy"], ["absent"], "too few marks: 0"),
    ],
)
def test_marks_that_show_no_scale_are_refused(ids, marks, cause):
    with pytest.raises(argscore.InputError, match=cause):
        read_marks(pd.DataFrame({"essay_id": ids, "mark": marks}), IDS)


def test_grade_puts_them_in_her_table_and_on_no_students_page(tmp_path, adapted_run, default_run, page):
    files = sorted((SAMPLE / "train").iterdir(), key=lambda file: file.stat().st_size)[::5]
    for name, text in {**{file.stem: file.read_text("utf-8") for file in files}, "recipe": RECIPE}.items():
        (tmp_path / f"{name}.txt").write_text(text, "utf-8")
    given = {files[place].stem: 61.25 + 4 * place for place in (0, 2, 4, 6, 7)}
    pd.Series(given, name="mark").rename_axis("essay_id").to_csv(tmp_path / "marks.csv")
    command = "grade", tmp_path, "--marks", tmp_path / "marks.csv", "--output", tmp_path / "pages"
    assert "gives no overall score" in refusal(*command, "--model", default_run)
    assert "; 0 not graded" in cli(*command, "--model", adapted_run).stderr
    essays = pd.read_csv(tmp_path / "pages/essays.csv", dtype={"essay_id": str}, index_col="essay_id")
    assert essays["mark"].dropna().to_dict() == pytest.approx(
        on_her_scale(essays["score"].dropna().to_dict(), given).by_id
    )
    assert essays["mark"].isna().tolist() == (essays.index == "recipe").tolist()
    sources = {file.stem: "teacher" if file.stem in given else "estimate" for file in files}
    assert essays["mark_source"].dropna().to_dict() == sources
    assert "61.25" not in (tmp_path / f"pages/{files[0].stem}.html").read_text("utf-8")
    page.goto((tmp_path / "pages/index.html").as_uri())
    assert "61.25" in page.locator("#essays b").all_inner_texts()
    assert "left out in turn" in page.inner_text("#marks")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
