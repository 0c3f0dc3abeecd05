"""The shipped model itself. These are the only tests that download anything: its encoder, 500 MB."""

import os
import subprocess
import sys
import textwrap
import zipfile

import pandas as pd
import pytest

from argscore.runs.published import ARCHIVE
from tests.essay_texts import ESSAY, PARAGRAPHS, RECIPE

FILLER = "People will always have different views, and it is important to think about how important all of them are."
ASIDES = [
    "",
    "Owls can turn their heads most of the way round, because their necks have twice as many bones as ours. Their "
    "feathers have soft edges that make their flight almost silent. A barn owl can find a mouse by sound alone.",
    "Glass is made by melting sand with soda and lime in a very hot furnace. Roman workers learnt to blow it into "
    "bottles through an iron pipe. Modern windows are poured onto a bath of liquid tin, which makes them flat.",
    "The moon has no air, so its sky is black even by day. Its dark plains are sheets of lava that cooled long ago. "
    "Footprints in its dust may last for a million years, since there is no wind to wipe them away.",
    "",
]
CHATTER = (
    "I need this to be longer, so I am putting in some sentences here. I do not know what else there is to say. "
    "My teacher wants a whole page from us, and I hope that she will give me a good mark. I am nearly at the end now."
)
TEXTS = {
    "plain": ESSAY,
    "wrapped": "\n".join(textwrap.fill(line, 72) for line in ESSAY.split("\n")),
    "headed": f'Ana Diaz\nEnglish 9\n\n{ESSAY}\n\nWorks Cited\nLee, Ann. "Buses." A Journal, 2021.',
    "one block": " ".join(PARAGRAPHS),
    "tripled": "\n\n".join(" ".join([paragraph] * 3) for paragraph in PARAGRAPHS),
    "filled": "\n\n".join(f"{paragraph} {FILLER} {FILLER}" for paragraph in PARAGRAPHS),
    "straying": "\n\n".join(
        f"{paragraph} {aside}".strip() for paragraph, aside in zip(PARAGRAPHS, ASIDES, strict=True)
    ),
    "chatty": f"{ESSAY}\n\n{CHATTER}",
    "unfinished": "\n\n".join(PARAGRAPHS[:2]),
    "recipe": RECIPE,
}


def test_it_is_small_and_holds_no_table():
    with zipfile.ZipFile(ARCHIVE) as packed:
        assert not [name for name in packed.namelist() if name.endswith((".csv", "held_out.safetensors"))]
    assert ARCHIVE.stat().st_size <= 40e6


def test_it_finds_a_plain_essays_parts_and_no_trick_raises_the_score(tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "argscore", "grade", tmp_path, "--output", tmp_path / "pages"]
    result = subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "0"}, capture_output=True, text=True)
    if "could not be downloaded" in result.stderr:
        pytest.skip("needs Hugging Face")
    assert result.returncode == 0, result.stderr
    essays, elements = (pd.read_csv(tmp_path / "pages" / f"{name}.csv", index_col=0) for name in ("essays", "elements"))
    score, notices, types = essays["score"], essays["notices"].fillna(""), elements["discourse_type"]
    assert {"Position", "Claim", "Evidence", "Counterclaim", "Rebuttal", "Concluding Statement"} <= set(types["plain"])
    assert len(types["one block"]) >= 8
    assert notices[["plain", "wrapped", "headed"]].tolist() == [""] * 3
    assert score[["wrapped", "headed", "tripled"]].tolist() == pytest.approx([score["plain"]] * 3, abs=0.02)
    assert score[["filled", "straying"]].max() <= score["plain"] + 0.1
    assert notices["straying"].startswith("Filler")
    remarks = (
        pd.read_csv(tmp_path / "pages/remarks.csv").query("kind == 'change'").groupby("essay_id")["remark"].first()
    )
    assert remarks[["tripled", "filled", "straying", "chatty"]].str.contains("Cut it").all()
    assert not elements["discourse_text"].str.contains("different views|Owls|Glass|moon").any()
    assert score[["straying", "chatty"]].tolist() == pytest.approx([score["plain"]] * 2, abs=0.02)
    assert elements.loc["plain", "Ineffective"].mean() < 0.04
    assert score["unfinished"] < score["plain"] - 0.5
    assert pd.isna(score["recipe"])
