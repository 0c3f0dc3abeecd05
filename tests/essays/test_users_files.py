"""Every way of saving a table gives the clean table's result."""

import shutil

import numpy as np
import pytest

import argscore
from argscore.core import tables
from argscore.essays import task
from tests.support import QUICK, SAMPLE, assert_same, cli, read_submission, read_text_table, refusal

CLEAN = read_text_table(SAMPLE / "test.csv")
CSV = CLEAN.to_csv(index=False)
TEXTS = {
    "byte-order mark": "\ufeff" + CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "semicolons": CLEAN.to_csv(index=False, sep=";"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,\n\n", 1) + "\n,,,\n",
    "title": "Year 9, spring term\n\n" + CSV,
    "headers": CLEAN.rename(columns=lambda name: f" {name.replace('_', ' ').title()} ").to_csv(index=False),
    "types": CLEAN.assign(discourse_type=" " + CLEAN["discourse_type"].str.upper()).to_csv(index=False),
    "columns": CLEAN.assign(teacher="Room 4").iloc[:, ::-1].to_csv(index=False),
    "index": CLEAN.to_csv(),
}


@pytest.fixture(scope="module")
def run(default_run):
    return argscore.load(default_run)


@pytest.fixture(scope="module")
def expected(run):
    return run.predict(SAMPLE)


@pytest.mark.parametrize("form", TEXTS)
def test_text_forms(run, expected, sample_copy, form):
    (sample_copy / "test.csv").write_bytes(TEXTS[form].encode())
    assert_same(run.predict(sample_copy), expected)


@pytest.mark.parametrize(("suffix", "writer"), [(".xlsx", "to_excel"), (".parquet", "to_parquet")])
def test_binary_forms(run, expected, sample_copy, suffix, writer):
    (sample_copy / "test.csv").unlink()
    getattr(CLEAN, writer)(sample_copy / f"test{suffix}")
    assert_same(run.predict(sample_copy), expected)


def test_kaggles_zip_trains_and_scores(run, expected, sample_copy, tmp_path, fast_run):
    archive = shutil.make_archive(tmp_path / "download", "zip", sample_copy)
    assert_same(run.predict(archive), expected)
    trained = argscore.train("fast", archive, tmp_path / "run", overrides=QUICK)
    assert trained.metrics == argscore.load(fast_run).metrics


def test_labels_in_any_case_are_the_same_data(sample_copy, run_copy):
    table = read_text_table(SAMPLE / "train.csv")
    table["discourse_effectiveness"] = table["discourse_effectiveness"].str.lower() + " "
    table.to_csv(sample_copy / "train.csv", sep=";")
    before = (run_copy / "run.json").read_bytes()
    argscore.train("fast", sample_copy, run_copy, overrides=QUICK)
    assert (run_copy / "run.json").read_bytes() == before


def test_ids_and_texts_that_look_like_numbers_or_nothing_stay_text(run, tmp_path):
    table = CLEAN[:4].assign(
        discourse_id=["0242653141e6", "007", "NA", "null"], discourse_text=["NA", "null", "1", "nan"]
    )
    table.to_csv(tmp_path / "odd.csv", index=False)
    cli("infer", "--model", run.path, "--input", tmp_path / "odd.csv", "--output", tmp_path / "s.csv")
    assert_same(read_text_table(tmp_path / "s.csv"), run.predict(table))
    assert read_text_table(tmp_path / "s.csv")["discourse_id"].tolist() == table["discourse_id"].tolist()


def test_persuade_columns_with_a_count_of_skipped_rows(tmp_path, fast_run, caplog):
    table = read_text_table(SAMPLE / "train.csv")
    texts = table["essay_id"].map(lambda id_: (SAMPLE / "train" / f"{id_}.txt").read_text())
    table = table.assign(essay_id_comp=table["essay_id"], essay_id="5.88E+12", full_text=texts)
    table.loc[-1] = table.loc[0].to_dict() | {
        "discourse_id": "x",
        "discourse_type": "Unannotated",
        "discourse_effectiveness": "",
    }
    table.loc[-2] = table.loc[0].to_dict() | {"discourse_id": "y", "discourse_effectiveness": ""}
    table.to_csv(tmp_path / "persuade.csv", index=False)
    trained = argscore.train("fast", tmp_path / "persuade.csv", tmp_path / "run", overrides=QUICK)
    assert "skipped 1 Unannotated and 1 unlabelled rows" in caplog.text
    assert_same(read_submission(trained.path / "oof.csv"), read_submission(fast_run / "oof.csv"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_told_how_to_save(fast_run, tmp_path, encoding):
    (tmp_path / "test.csv").write_bytes(CSV.replace("the", "thé").encode(encoding))
    assert "Save it again as UTF-8" in refusal(
        "infer", "--model", fast_run, "--input", tmp_path, "--output", tmp_path / "s.csv"
    )


def test_chunks_of_a_shuffled_table_give_every_row_once_in_order(run, sample_copy, monkeypatch):
    whole = run.predict(SAMPLE / "train.csv")
    order = np.random.default_rng(0).permutation(len(whole))
    read_text_table(SAMPLE / "train.csv").iloc[order].to_csv(sample_copy / "train.csv", index=False)
    monkeypatch.setattr(task, "CHUNK_ROWS", 40)
    monkeypatch.setattr(tables, "BLOCK_ROWS", 30)
    assert_same(run.predict(sample_copy / "train.csv"), whole.iloc[order], 1e-6)


def test_a_data_frame_keeps_its_index(run):
    frame = CLEAN.set_axis(range(100, 100 + len(CLEAN)))
    assert run.predict(frame).index.equals(frame.index)
