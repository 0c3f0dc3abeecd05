import zipfile

import pandas as pd
import pytest

from argscore.core import tables
from argscore.core.errors import InputError
from argscore.core.tables import Columns, read_blocks, read_table, write_table

COLUMNS = Columns(required=("id", "text"), optional=("label",), aliases={"text": ["body"]})
CELLS = {"id": ["007", "1e6"], "text": ["NA", 'a, b; "c"\nsí']}


def write(folder, content, name="t.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_cells_stay_as_typed(tmp_path, separator, mark, line_end):
    text = pd.DataFrame(CELLS).to_csv(index=False, sep=separator, lineterminator="\n")
    file = write(tmp_path, mark + text.replace("\n", line_end))
    assert read_table(file, COLUMNS).to_dict("list") == CELLS


def test_every_kind_of_source_gives_the_same_cells(tmp_path):
    frame = pd.DataFrame(CELLS)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    write_table(tmp_path / "t.csv", frame)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.write(tmp_path / "t.csv", "t.csv")
    files = [tmp_path / name for name in ("t.xlsx", "t.parquet", "t.csv")]
    for source in (*files, zipfile.Path(tmp_path / "t.zip", "t.csv"), frame, frame.set_index("id")):
        assert read_table(source, COLUMNS).to_dict("list") == CELLS


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    file = write(tmp_path, 'My export\n\n Body ,extra,ID\n"two\nlines",x,1\n,,\nb,x,2,\n')
    assert read_table(file, COLUMNS).to_dict("index") == {
        4: {"id": "1", "text": "two\nlines"},
        6: {"id": "2", "text": "b"},
    }


def test_an_alias_yields_to_the_columns_own_name(tmp_path):
    assert read_table(write(tmp_path, "id,body,text\n1,a,b"), COLUMNS)["text"].tolist() == ["b"]


def test_repeatable_columns_are_numbered(tmp_path):
    table = read_table(write(tmp_path, "to,to,to.2\na,b,c"), Columns(required=("to",), repeatable=("to",)))
    assert table.to_dict("records") == [{"to": "a", "to.1": "b", "to.2": "c"}]


def test_blocks_cover_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 2)
    blocks = read_blocks(write(tmp_path, "id,text\n1,a\n2,b\n3,c"), COLUMNS)
    assert [list(block.index) for block in blocks] == [[2, 3], [4]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "the file is empty"),
        ("t.csv", "id,text\n", "a header but no rows"),
        ("t.csv", "id,txt\n1,a", 'no column text. Expected id, text; found "id", "txt"'),
        ("t.csv", "id,text,Text\n1,a,b", "2 columns are named text"),
        ("t.csv", "id,text\n1,a,b", "row 2: 3 cells under a header of 2"),
        ("t.csv", "id,text\n1,a\n2", "row 3: 1 cells under a header of 2"),
        ("t.csv", 'id,text\n1,"a\n2,b', "row 2: cannot be split into cells"),
        ("t.csv", "id,text\n1,sí".encode("cp1252"), "not UTF-8"),
        ("t.csv", "id,text\n1,a".encode("utf-16-le"), "not UTF-8"),
        ("t.xlsx", "id,text", "not an Excel workbook"),
        ("t.parquet", "id,text", "not a Parquet file"),
        ("t.xls", "id,text", "Save it as .xlsx or .csv"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(write(tmp_path, content, name), COLUMNS)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv", COLUMNS)


def test_two_sheets_with_the_table_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        for title in ("old", "new"):
            pd.DataFrame(CELLS).to_excel(workbook, sheet_name=title)
    with pytest.raises(InputError, match='sheets "old", "new"'):
        read_table(tmp_path / "t.xlsx", COLUMNS)
