import html
import re
import shutil
import unicodedata

import pandas as pd
import pytest

import argscore
from argscore.api.runs import predictor
from argscore.classroom.assessment import assessor as grading
from argscore.classroom.assessment.assessor import Assessor
from argscore.classroom.pages.class_page import CLASS_FILES
from argscore.core.errors import InputError
from argscore.core.text import canonical
from argscore.documents.text import Document
from argscore.training.hardware import requested_hardware
from tests import essay_texts
from tests.support import LABELS, ROOT, SAMPLE, cli, read_text_table, refusal, snapshot
from tests.word_files import paragraph, run, write_docx

ESSAY = "=Caf\xe9s are d\xe9j\xe0 vu. " + sorted((SAMPLE / "test").iterdir())[0].read_text().replace("ate ", "at\xe9 ")
DECOMPOSED = unicodedata.normalize("NFD", ESSAY)


@pytest.fixture(scope="module")
def grader(default_run):
    return argscore.load(default_run)


def test_grading_again_into_the_class_folder_removes_only_the_stale_page(tmp_path, default_run):
    for name in ("Ana.txt", "Ben.txt"):
        (tmp_path / name).write_text(ESSAY, encoding="utf-8")
    cli("grade", tmp_path, "--model", default_run, "--output", tmp_path)
    (tmp_path / "Ben.txt").unlink()
    assert "1 essay; 0 not graded" in cli("grade", tmp_path, "--model", default_run, "--output", tmp_path).stderr
    assert {file.name for file in tmp_path.glob("[!.]*")} == {"Ana.txt", "Ana.html", *CLASS_FILES}


@pytest.mark.parametrize("name", ["index.html", "Ana.html", "elements.csv", "essays.csv"])
def test_a_users_file_is_refused_before_any_essay_is_rated(tmp_path, default_run, monkeypatch, name):
    monkeypatch.setattr(Assessor, "_rate_texts", None)
    for each in ("Ana.txt", name):
        (tmp_path / each).write_text(ESSAY, encoding="utf-8")
    before = snapshot(tmp_path)
    assert name in refusal("grade", tmp_path / "Ana.txt", "--model", default_run, "--output", tmp_path)
    assert snapshot(tmp_path) == before


def test_the_input_table_is_never_replaced(tmp_path, fast_run):
    table = shutil.copy(SAMPLE / "test.csv", tmp_path / "elements.csv")
    assert "is this command's input" in refusal("grade", table, "--model", fast_run, "--output", tmp_path)


def test_a_zipped_class_is_graded_alike_however_each_essay_was_saved(tmp_path, default_run, grader):
    folder = tmp_path / "class"
    folder.mkdir()
    (folder / "apart.txt").write_text(DECOMPOSED, encoding="utf-8", newline="\r")
    padding = run(" For example, a study shows it.", '<w:color w:val="FFFFFF"/>')
    write_docx(folder / "white.docx", "".join(paragraph(run(line), padding) for line in ESSAY.split("\n")))
    (folder / "corrupt.docx").write_bytes((folder / "white.docx").read_bytes()[:-300])
    archive = shutil.make_archive(tmp_path / "class", "zip", folder)
    result = cli("grade", archive, "--model", default_run, "--output", tmp_path)
    assert "corrupt.docx: this Word document is damaged" in result.stderr
    for text in (result.stderr, *((tmp_path / name).read_text("utf-8") for name in ("white.html", "index.html"))):
        assert "white or tiny type" in text
    table = read_text_table(tmp_path / "elements.csv").astype({"start": int, "end": int} | dict.fromkeys(LABELS, float))
    for id_, text in (("apart", DECOMPOSED), ("white", ESSAY)):
        columns = ["start", "end", "discourse_type", *LABELS]
        written = table.loc[table["essay_id"] == id_, columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(written, grader.grade(text)[columns], atol=1e-5, check_dtype=False)


@pytest.mark.parametrize("text", [DECOMPOSED.replace("\n", "\r\n"), ESSAY.replace("\n", "\u2029")], ids=["crlf", "ps"])
def test_a_string_is_rated_alike_in_any_spelling_with_offsets_into_it_as_given(grader, text):
    clean, table = grader.grade(ESSAY), grader.grade(text)
    assert list(table) == ["essay_id", "start", "end", "discourse_type", "discourse_text", *LABELS]
    assert len(table) > 1
    assert [text[row.start : row.end] for row in table.itertuples()] == list(table["discourse_text"])
    assert list(map(canonical, table["discourse_text"])) == list(clean["discourse_text"])
    pd.testing.assert_frame_equal(table[["discourse_type", *LABELS]], clean[["discourse_type", *LABELS]])


def test_a_string_that_cannot_be_graded_is_refused(grader, monkeypatch):
    cases = {" \n": "no text", "a" * 100_001: "the limit", b"a": "not bytes", None: "string", "\ud800": "surrogate"}
    for text, message in cases.items():
        with pytest.raises(InputError, match=message):
            grader.grade(text)
    monkeypatch.setattr(grading, "MAX_ELEMENTS", 1)
    with pytest.raises(InputError, match="elements; the limit is 1"):
        grader.grade(ESSAY)
    (assessment,) = Assessor(predictor(grader)).assess_plain({"Ana": Document(ESSAY, [])})
    assert assessment.elements.empty
    assert "the limit is 1" in assessment.notices[0]


def test_a_class_gets_a_row_for_each_essay_with_its_notices(tmp_path, default_run):
    texts = {
        "Ana/draft 1": "\n\n".join(essay_texts.PARAGRAPHS[:4]),
        "Ana/draft 2": essay_texts.ESSAY,
        "Ben": "Ben Ito\n3 May\n" + essay_texts.ESSAY.replace("\n\n", " "),
        "Cy": essay_texts.RECIPE,
        "Di": essay_texts.PROMPT + essay_texts.PARAGRAPHS[0] + essay_texts.PARAGRAPHS[4],
    }
    (tmp_path / "Ana").mkdir()
    for id_, text in (texts | {"prompt": essay_texts.PROMPT}).items():
        (tmp_path / f"{id_}.txt").write_text(text)
    output = tmp_path / "pages"
    for _ in range(2):
        result = cli("grade", tmp_path, "--model", default_run, "--output", output, "--prompt", tmp_path / "prompt.txt")
    assert "Graded 5 essays; 0 not graded. Of the 5, 1 got only a notice." in result.stderr
    essays, elements = (read_text_table(output / name).set_index("essay_id") for name in ("essays.csv", "elements.csv"))
    assert (list(essays.index), list(essays)) == (
        list(texts),
        ["words", "score", "missing", "notices", "score_low", "score_high"],
    )
    assert set(essays["score"]) == {""}
    assert [notice.partition(":")[0] for notice in essays["notices"]] == ["", "", "", "Not assessed", "Copying"]
    assert essays.loc["Ben", "words"] == str(len(essay_texts.ESSAY.split()))
    compared = (
        elements.loc[id_, ["discourse_type", *LABELS]].set_index("discourse_type") for id_ in ("Ben", "Ana/draft 2")
    )
    pd.testing.assert_frame_equal(*(table.astype(float) for table in compared))
    recipe, revised, index = ((output / f"{name}.html").read_text("utf-8") for name in ("Cy", "Ana-draft-2", "index"))
    assert "list of instructions" in recipe
    assert "Cy" not in elements.index
    assert "<h2>Changes" not in recipe
    assert f"<ins>{essay_texts.PARAGRAPHS[4]}" in revised
    assert "This leaves out 2 of the texts" in index
    assert re.findall(r'href="([\w-]+).html#e\d+"', index)[:2] == ["Ana-draft-2", "Ben"]


def test_a_form_is_graded_on_the_device_that_is_asked_for(tmp_path, default_run, monkeypatch):
    from argscore.essays.network.segmentation import segmenter

    asked, segment = [], segmenter.segment
    monkeypatch.setattr(segmenter, "segment", lambda *given: asked.append(requested_hardware()) or segment(*given))
    pd.DataFrame({"Pupil": ["Ana"], "Work": [ESSAY]}).to_csv(tmp_path / "form.csv", index=False)
    options = "--text-column", "Work", "--id-column", "Pupil", "--device", "cpu", "--precision", "fp32"
    cli("grade", tmp_path / "form.csv", "--model", default_run, "--output", tmp_path, *options)
    assert list(read_text_table(tmp_path / "essays.csv")["essay_id"]) == ["Ana"]
    assert [(hardware.device, hardware.precision) for hardware in asked] == [("cpu", "fp32")]


def test_a_split_tables_second_counterclaim_is_stated_to_be_unanswered(tmp_path, fast_run):
    types = ["Position", "Claim", "Evidence", "Counterclaim", "Rebuttal", "Counterclaim"]
    rows = {"discourse_id": list("abcdef"), "essay_id": "Ana", "discourse_type": types}
    pd.DataFrame(rows | {"discourse_text": essay_texts.ESSAY.split(". ")[:6]}).to_csv(tmp_path / "split.csv")
    cli("grade", tmp_path / "split.csv", "--model", fast_run, "--output", tmp_path)
    assert list(read_text_table(tmp_path / "essays.csv")["missing"]) == ["Rebuttal;Concluding Statement"]
    assert 'Unanswered Counterclaim: <a href="#e6">' in (tmp_path / "Ana.html").read_text("utf-8")


def test_a_run_from_the_first_release_grades_but_only_asks(tmp_path):
    (tmp_path / "Ana.txt").write_text("\n\n".join(essay_texts.PARAGRAPHS[1:4]))
    run = ROOT / "tests/fixtures/format-1/essays"
    assert "pages only ask" in cli("grade", tmp_path, "--model", run, "--output", tmp_path).stderr
    page = (tmp_path / "Ana.html").read_text("utf-8")
    assert 'id="checks"' in page
    assert "If it is your" in page
    assert read_text_table(tmp_path / "essays.csv").loc[0, "missing"] == ""


def test_an_assessment_is_what_the_page_and_the_tables_say(tmp_path, default_run, grader):
    text = essay_texts.PROMPT + essay_texts.PARAGRAPHS[0] + "\n\n" + essay_texts.PARAGRAPHS[4]
    (tmp_path / "essay.txt").write_text(text, "utf-8")
    cli("grade", tmp_path / "essay.txt", "--model", default_run, "--output", tmp_path, "--prompt", essay_texts.PROMPT)
    assessment, page = grader.assess(text, essay_texts.PROMPT), (tmp_path / "essay.html").read_text("utf-8")
    for name in ("elements", "remarks"):
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / f"{name}.csv"), getattr(assessment, name), check_dtype=False
        )
    assert (assessment.score, assessment.notices[0][:8]) == (None, "Copying:")
    assert not grader.assess(text).notices
    remarks = assessment.remarks
    assert remarks["kind"][0] == "praise"
    assert set(remarks["kind"]) <= {"praise", "change", "question"}
    places = [html.unescape(page).index(remark[-25:]) for remark in remarks["remark"][1:]]
    assert places == sorted(places)
    assert all(text[row.start : row.end].strip() for row in remarks.dropna().itertuples())
    shown = html.unescape(re.search('srcdoc="([^"]*)"', assessment._repr_html_())[1])
    assert shown.partition("<h1>")[2] == page.partition("<h1>")[2]
    assert "index.html" not in shown
