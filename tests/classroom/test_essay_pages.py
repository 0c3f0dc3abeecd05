import io
import re

import docx
import numpy as np
import pandas as pd
import pypdf
import pytest

import argscore
from argscore.classroom.pages.maps import column_map
from argscore.essays.relations import outline_links
from argscore.essays.schema import Kind
from tests.essay_texts import PARAGRAPHS
from tests.support import DEBATES, LABELS, SAMPLE, cli, read_text_table, refusal

ESSAY = sorted((SAMPLE / "test").iterdir())[0].read_text()
HOSTILE = "=1+1 <script>document.title='run'</script> <img src=x onerror=alert(1)> {{ 7 * 7 }} is my view.\n\n" + ESSAY
# About 560 words, with curly quotes and a character that XML cannot hold.
LONG = "\n\n".join(PARAGRAPHS[number] for number in (0, 1, 2, 1, 2, 1, 2, 1, 2, 1, 3, 4))
LONG = LONG.replace(",", "").replace("asthma", "\u201cwell\u201d\x01")
HOSTILE_NAME = "=<script>alert(1)"


@pytest.fixture(scope="module")
def graded(tmp_path_factory, default_run):
    folder = tmp_path_factory.mktemp("class")
    (folder / "ana.txt").write_text(ESSAY)
    (folder / "windows.TXT").write_bytes(b"\xef\xbb\xbf" + ESSAY.replace("\n", "\r\n").encode())
    (folder / f"{HOSTILE_NAME}.txt").write_text(HOSTILE)
    (folder / "long.txt").write_text(LONG, encoding="utf-8")
    (folder / "index.txt").write_text("No.")
    document = docx.Document()
    for line in ESSAY.split("\n"):
        document.add_paragraph(line)
    document.save(folder / "ana.docx")
    for name, content in (
        ("empty.txt", b" \n"),
        ("latin.txt", b"caf\xe9"),
        ("broken.docx", b"no"),
        ("scan.pdf", b"%PDF"),
    ):
        (folder / name).write_bytes(content)
    output = tmp_path_factory.mktemp("pages")
    return output, cli("grade", folder, "--model", default_run, "--output", output)


def test_bad_files_are_reported_and_do_not_stop_the_class(graded):
    output, result = graded
    assert "Graded 6 essays; 4 not graded" in result.stderr
    for name in ("empty.txt", "latin.txt", "broken.docx", "scan.pdf"):
        assert name in result.stderr
        assert name in (output / "index.html").read_text()


def test_offsets_point_into_the_text_however_it_was_saved(graded):
    table = read_text_table(graded[0] / "elements.csv")
    assert list(table) == ["essay_id", "start", "end", "discourse_type", "discourse_text", *LABELS]
    text, word, windows = (table[table["essay_id"] == id_].iloc[:, 1:5] for id_ in ("ana.txt", "ana.docx", "windows"))
    assert len(text) > 1
    assert text.to_numpy().tolist() == word.to_numpy().tolist() == windows.to_numpy().tolist()
    assert [ESSAY[int(start) : int(end)] for start, end in text[["start", "end"]].to_numpy()] == list(
        text["discourse_text"]
    )


def test_formulas_stay_text_in_the_spreadsheet(graded):
    table = read_text_table(graded[0] / "elements.csv")
    assert f"'{HOSTILE_NAME}" in set(table["essay_id"])
    assert not table.stack().str.startswith("=").any()


def test_a_split_table_gets_infers_probabilities_and_needs_no_segmenter(tmp_path, fast_run):
    cli("grade", SAMPLE / "test.csv", "--model", fast_run, "--output", tmp_path)
    expected = argscore.load(fast_run).predict(SAMPLE)[LABELS]
    np.testing.assert_allclose(read_text_table(tmp_path / "elements.csv")[LABELS].astype(float), expected)
    message = refusal("grade", SAMPLE / "test", "--model", fast_run, "--output", tmp_path)
    assert "has no segmenter" in message
    assert "train a new run" in message


def test_the_wrong_run_or_nothing_to_grade_is_refused(tmp_path, default_run, debate_run):
    assert "is a debate run" in refusal("grade", SAMPLE / "test", "--model", debate_run, "--output", tmp_path)
    assert "is an essay run" in refusal("judge", DEBATES, "--model", default_run, "--output", tmp_path)
    assert "no essay here" in refusal("grade", tmp_path, "--model", default_run, "--output", tmp_path)
    (tmp_path / "a.txt").touch()
    assert "a.txt: there is no text" in refusal("grade", tmp_path, "--model", default_run, "--output", tmp_path)


def test_no_two_targets_share_a_stretch_of_a_lane():
    random = np.random.default_rng(0)
    for kinds in random.integers(len(Kind), size=(100, 14)).tolist():
        links, stretches = outline_links(kinds), {}
        assert len({link.source for link in links}) == len(links)
        for arrow in column_map(len(kinds), links).arrows:
            start, lane, end = map(int, re.fullmatch(r"M\d+,(\d+) H(\d+) V(\d+) H\d+", arrow.path).groups())
            assert 0 < lane < 360
            for y in range(min(start, end), max(start, end)):
                assert stretches.setdefault((lane, y), arrow.target) == arrow.target


def test_a_rebuttal_is_drawn_to_the_counterclaim_before_it():
    kinds = [Kind.CLAIM, Kind.POSITION, Kind.COUNTERCLAIM, Kind.COUNTERCLAIM, Kind.REBUTTAL, Kind.EVIDENCE]
    assert outline_links(kinds) == [(0, 1, False), (2, 1, True), (3, 1, True), (4, 3, True), (5, 4, False)]


def test_the_workbook_has_the_same_tables_as_text_and_the_csv_files_have_no_mark(graded):
    sheets = pd.read_excel(graded[0] / "results.xlsx", sheet_name=None, keep_default_na=False)
    for title, sheet in sheets.items():
        file = graded[0] / f"{title.lower()}.csv"
        assert file.read_bytes().startswith(b"essay_id,")
        assert (list(sheet), len(sheet)) == (list(read_text_table(file)), len(read_text_table(file)))
    assert HOSTILE_NAME in set(sheets["Essays"]["essay_id"])
    assert sheets["Elements"]["discourse_text"].str.contains("\u201cwell\u201d").any()


def test_the_page_shows_the_whole_text_as_text(page, graded):
    page.goto((graded[0] / "index.html").as_uri())
    page.get_by_role("link", name=HOSTILE_NAME).click()
    assert page.title() == HOSTILE_NAME
    assert "".join(page.locator(".essay .words").all_text_contents()) == HOSTILE.rstrip()
    assert "not a grade" in page.inner_text("footer")


def test_map_and_text_link_both_ways(page, graded):
    from playwright.sync_api import expect

    page.goto((graded[0] / "ana-txt.html").as_uri())
    count = page.locator(".node").count()
    assert count > 1
    for number in (1, count):
        page.click(f"#n{number} rect", position={"x": 3, "y": 3})
        expect(page.locator(f"#e{number}:target.chosen")).to_be_in_viewport()
        page.click(f"#e{number} a[href='#n{number}']")
        expect(page.locator(f"#n{number}:target.chosen")).to_be_in_viewport()
        assert all(
            str(number) in arrow.get_attribute("data-ends").split()
            for arrow in page.locator(".arrow:not(.faint)").all()
        )


def test_every_page_fits_a_phone_and_has_no_dead_anchor(page, graded):
    for file in graded[0].glob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, file
        assert page.evaluate("""[...document.querySelectorAll("a[href^='#']")]
            .every(link => document.querySelector(link.getAttribute("href")))""")


def test_the_class_page_leads_to_the_passages(page, graded):
    for section in ("help", "teach"):
        page.goto((graded[0] / "index.html").as_uri())
        page.locator(f"#{section} a[href*='#']").first.click()
        assert page.locator(".essay :target").inner_text()


def test_the_class_sorts_by_number(page, graded):
    page.goto((graded[0] / "index.html").as_uri())
    for is_descending in (False, True):
        page.get_by_role("button", name="Words").click()
        words = list(map(int, page.locator("#essays td:nth-child(3)").all_text_contents()))
        assert words == sorted(words, reverse=is_descending)


def test_the_sort_outlasts_a_visit_to_an_essay(page, graded):
    page.goto((graded[0] / "index.html").as_uri())
    page.get_by_role("button", name="Words").click()
    order = page.locator("#essays td:first-child").all_text_contents()
    page.locator("#essays").get_by_role("link", name="windows").click()
    page.get_by_role("link", name="Class overview").click()
    page.wait_for_selector("th[aria-sort]")
    assert page.locator("#essays td:first-child").all_text_contents() == order != sorted(order)


def test_a_phone_shows_every_cell_of_the_class(page, graded):
    page.goto((graded[0] / "index.html").as_uri())
    assert page.evaluate("""[...document.querySelectorAll("#essays th, #essays td")]
        .every(cell => cell.getBoundingClientRect().right <= 360 && cell.scrollWidth <= cell.clientWidth)""")


def sheets_of(page):
    return [sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf())).pages]


def test_the_class_prints_its_headings_on_every_sheet(page, graded):
    page.goto((graded[0] / "index.html").as_uri())
    page.evaluate("for (let i = 0; i < 70; i++) essays.tBodies[0].append(essays.rows[1].cloneNode(true))")
    assert "Words" in sheets_of(page)[1]


def test_a_long_essay_prints_on_two_sheets_without_screen_instructions(page, graded):
    page.goto((graded[0] / "long.html").as_uri())
    assert "Choose a box" in page.inner_text("main")
    sheets = sheets_of(page)
    assert len(sheets) <= 2
    assert "Choose" not in "".join(sheets)


def test_a_chosen_tag_stays_on_screen_beside_the_map_until_escape_and_never_prints(page, graded):
    from playwright.sync_api import expect

    page.set_viewport_size({"width": 1200, "height": 500})
    page.goto((graded[0] / "long.html").as_uri())
    number = page.locator(".tag").count() // 2
    tag, marked = page.locator(f"#e{number} .tag"), page.locator(f"#e{number}")
    tag.evaluate("tag => tag.scrollIntoView({block: 'center'})")
    place = page.evaluate("scrollY")
    tag.click()
    expect(page.locator(f"#n{number}.chosen")).to_be_in_viewport()
    expect(marked).to_have_css("outline-style", "solid")
    assert page.evaluate("scrollY") == place
    page.emulate_media(media="print")
    expect(marked).to_have_css("outline-style", "none")
    page.emulate_media(media="screen")
    tag.evaluate("tag => tag.scrollIntoView({block: 'center'})")
    page.keyboard.press("Escape")
    expect(page.locator(":target, .chosen, .faint")).to_have_count(0)
    assert page.evaluate("scrollY") == place
