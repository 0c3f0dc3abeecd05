import numpy as np
import pandas as pd
import pytest

import argscore
from argscore.api.runs import configured_task
from argscore.core.errors import InputError
from argscore.essays.config import AdaptationConfig
from argscore.essays.data.further import further_essays, labelled
from argscore.essays.data.further_files import ELEMENTS, ID, PROMPT, SCORE, TEXT, read_further
from tests.essay_texts import ESSAY, RECIPE
from tests.support import QUICK, SAMPLE, pooled, tiny


@pytest.fixture(scope="module")
def training():
    return configured_task("fast").read_training(SAMPLE).content


def test_a_training_essay_is_known_by_its_text_or_its_id_and_only_its_text_gives_a_score(tmp_path, training):
    first, second, third = training.essay_texts[:3]
    rows = [
        ["1.51E+11", first.upper().replace(" THE ", " GENERIC_NAME ", 2), 5],
        [training.essay_ids[1], RECIPE, 2],
        ["quotes the third", f"{ESSAY} {third[: len(third) // 3]}", 3],
        ["new", second[::-1], None],
    ]
    pd.DataFrame(rows, columns=[ID, TEXT, SCORE]).to_csv(tmp_path / "more.csv", index=False)
    further = further_essays(training, str(tmp_path / "more.csv"))
    assert further.others[ID].tolist() == ["quotes the third", "new"]
    assert labelled(further.kept(AdaptationConfig()))[SCORE].tolist() == [3]
    np.testing.assert_equal(further.training_scores, [5] + [np.nan] * (len(training.essay_ids) - 1))


def test_prompts_can_be_left_out_however_they_are_typed(training, further_table):
    further = further_essays(training, str(further_table))
    assert set(labelled(further.kept(AdaptationConfig()))[PROMPT]) == {"Buses", "Parks"}
    assert set(further.kept(AdaptationConfig(without_prompts=['"PARKS"']))[PROMPT]) == {"Buses"}


def test_the_essays_that_are_set_aside_do_not_depend_on_the_rows_order_or_ids(tmp_path, training, further_table):
    table = pd.read_csv(further_table)[::-1]
    table.assign(**{ID: table[ID].str[::-1]}).to_csv(tmp_path / "other.csv", index=False)
    kept, other = (
        further_essays(training, str(file)).kept(AdaptationConfig(set_aside=7))
        for file in (further_table, tmp_path / "other.csv")
    )
    assert len(kept) == 13
    assert set(kept[TEXT]) == set(other[TEXT])


TWO = "Buses are good. Well. So I ride one. Buses are good."
SPANS = pd.DataFrame(
    [["a", 0, 15, "position"], ["a", 22, 36, "Evidence"], ["a", 37, 52, "CONCLUDING STATEMENT"]],
    columns=[ID, "discourse_start", "discourse_end", "discourse_type"],
)
WORDS = ["Buses are good. ", "So I ride one.", "Buses are good."]


def beside_a_table_of_essays(folder):
    SPANS[::-1].to_parquet(folder / "elements.parquet")
    pd.DataFrame({ID: ["a", "b"], TEXT: [TWO, ESSAY], SCORE: [2, 4]}).to_parquet(folder / "essays.parquet")


def as_in_the_first_feedback_prize(folder):
    """Its offsets are floats, and some are a little off."""
    table = SPANS.assign(discourse_start=[0.0, 24.0, 37.0], discourse_text=WORDS).rename(columns={ID: "id"})
    table.to_csv(folder / "train.csv", index=False)
    (folder / "sample_submission.csv").write_text("id,class,predictionstring\nc,,\n")
    for name, text in {"train/a": TWO, "train/b": ESSAY, "test/c": RECIPE}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.txt").write_text(text)


def as_in_persuade(folder):
    """A spreadsheet has rounded both ids alike, and the scores are in another table."""
    rows = SPANS.assign(**{TEXT: TWO}, discourse_text=WORDS).to_dict("records")
    rows += [{TEXT: text, "discourse_type": "Unannotated", "discourse_text": "Well."} for text in (TWO, ESSAY)]
    pd.DataFrame(rows).assign(**{ID: "1.51E+11"}).to_csv(folder / "corpus.csv", sep=";", index=False)
    pd.DataFrame({ID: "1.51E+11", TEXT: [TWO, ESSAY], SCORE: [2, 4]}).to_excel(folder / "scores.xlsx", index=False)


@pytest.mark.parametrize("write", [beside_a_table_of_essays, as_in_the_first_feedback_prize, as_in_persuade])
def test_spans_are_read_in_each_form_that_users_have(tmp_path, write):
    write(tmp_path)
    essays = read_further(tmp_path)
    assert essays[TEXT].tolist() == [TWO, ESSAY]
    assert essays[ELEMENTS].tolist() == [((0, 15, 1), (22, 36, 5), (37, 52, 6)), ()]
    assert write is as_in_the_first_feedback_prize or essays[SCORE].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"discourse_type": "Thesis"}, "row 2: discourse_type is .Thesis"),
        ({"discourse_start": [0, 22, 370], "discourse_end": [15, 36, 520]}, "row 4: .* which has 52"),
        ({ID: "z"}, "none of its essays, such as z, has a text"),
    ],
)
def test_spans_that_cannot_be_placed_are_refused(tmp_path, change, cause):
    SPANS.assign(**change).to_csv(tmp_path / "spans.csv", index=False)
    with pytest.raises(InputError, match="no essay's text"):
        read_further(tmp_path)
    (tmp_path / "a.txt").write_text(TWO)
    with pytest.raises(InputError, match=cause):
        read_further(tmp_path)


def test_a_folder_of_plain_essays_and_a_table_with_a_row_for_each_element_are_read(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "Ana.txt").write_text(ESSAY)
    plain = read_further(tmp_path / "plain")
    assert (plain[[ID, TEXT]].to_numpy().tolist(), plain[SCORE].isna().all()) == ([["Ana", ESSAY]], True)
    rows = {"Essay ID": "a", "Full Text": ESSAY, SCORE: "3,5", "discourse_type": ["Lead", "Claim"]}
    pd.DataFrame(rows).to_csv(tmp_path / "elements.csv", sep=";", index=False)
    assert read_further(tmp_path)[[ID, SCORE]].to_numpy().tolist() == [["a", 3.5]]


@pytest.mark.parametrize(
    ("score", "text", "cause"), [(7, ESSAY, "1 to 6"), ("B+", ESSAY, "a number"), (3, " ", "no text")]
)
def test_a_bad_cell_is_named(tmp_path, score, text, cause):
    pd.DataFrame({TEXT: [RECIPE, text], SCORE: [1, score]}).to_csv(tmp_path / "more.csv", index=False)
    with pytest.raises(InputError, match=f"row 3.*{cause}"):
        read_further(tmp_path / "more.csv")


def test_a_run_does_not_resume_with_other_further_essays(tmp_path, further_table, caplog):
    table, settings = pd.read_csv(further_table), QUICK | {"further_essays": str(tmp_path / "more.csv")}
    table.to_csv(tmp_path / "more.csv", index=False)
    argscore.train("fast", SAMPLE, tmp_path / "run", fold=0, overrides=settings)
    assert "Nothing learns from further_essays" in caplog.text
    table[table[ID] != "made-0"].to_csv(tmp_path / "more.csv", index=False)
    with pytest.raises(InputError, match="other further essays"):
        argscore.train("fast", SAMPLE, tmp_path / "run", fold=1, overrides=settings)


@pytest.mark.parametrize("preset", ["best", "large"])
def test_a_preset_trains_without_further_essays_and_grades_with_no_score(tmp_path, encoder, preset):
    settings = pooled(encoder) | tiny(encoder) | {"pooled.encoders": [f"{encoder}:2", f"{encoder}:1"]}
    run = argscore.train(preset, SAMPLE, tmp_path / "run", fold=0, overrides=settings)
    # `large` has adapted its first encoder, to masked spans of the training essays.
    assert len(list((run.path / "shared").glob("frozen-*"))) == {"best": 2, "large": 1}[preset]
    assert not list(run.path.glob("folds/0/scorer"))
    assert len(run.grade(ESSAY))
