"""All that knows what earlier releases stored. Whatever opens a run passes it through here, and sees today's format.

Nothing is rewritten on disk, since a run may lie on a read-only mount, and its parts are sealed by checksums.
Features that only stored models read need their task's code, so they lie in that task's own `migrate`.
"""

import re
from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import yaml

from argscore.core.errors import InputError
from argscore.core.files import file_digest, read_json, read_text
from argscore.core.output_folder import Written
from argscore.evaluation.stack import CONTEXT, load_context

T = TypeVar("T")

FORMAT = 2
# By task and format, the class that computes features as those runs' models learnt them.
STORED_TASKS = {
    ("debates", 1): "argscore.debates.migrate:Format1Task",
    ("essays", 1): "argscore.essays.migrate.task:Format1Task",
}
# Format 1's names for a network's layers.
LAYERS = {
    r"^reader\.": "token_layer.",
    r"^padding\.": "filler.",
    r"(?<=\d\.)join\.1\.": "others.1.",
    r"(?<=\d\.)join\.2\.": "norm.",
}
# Where an unfinished run of format 1 keeps a pretrained encoder.
WORK_ENTRY = "pretraining"


def refuse_newer(header: Path) -> None:
    try:
        version = int(read_json(header)["format"])
    except (OSError, ValueError, KeyError, TypeError):
        return  # reading it as a sealed file names the damage
    if version > FORMAT:
        raise InputError(
            f"{header.parent} has run format {version}; this argscore reads up to {FORMAT}. Upgrade argscore."
        )


@cache
def unstored_settings() -> dict[str, Any]:
    return yaml.safe_load(read_text(Path(__file__).with_name("unstored_settings.yaml")))


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Give a run the settings that did not exist when it was made, at the values that it was in effect trained with."""

    def merged(below: Any, above: Any) -> Any:
        if not (isinstance(below, dict) and isinstance(above, dict)):
            return above
        return below | {key: merged(below.get(key), value) for key, value in above.items()}

    known = unstored_settings().get(stored["task"], {})
    whole = merged(known, stored)
    if stored["task"] == "essays":
        # The keys that are gone concern only training, or are read from the file by the networks of format 1.
        whole |= {name: {key: whole[name][key] for key in known[name]} for name in ("transformer", "segmenter")}
        whole["segmenter"]["kind"] = whole["segmenter"]["kind"].replace("encoder", "light")
    return whole


def score_head(today: Path) -> Path:
    """Format 1 keeps it in a folder of its own, beside the adapters'."""
    earlier = today.parents[1] / "score_head" / "weights.safetensors"
    return earlier if earlier.exists() else today


def weights(stored: Mapping[str, T]) -> dict[str, T]:
    def renamed(name: str, old: str) -> str:
        return re.sub(old, LAYERS[old], name)

    return {reduce(renamed, LAYERS, name): value for name, value in stored.items()}


def summary(stored: dict[str, Any], out_of_fold: Path) -> dict[str, Any]:
    """The first runs kept no checksum of oof.csv, and today's blend would not give its numbers again."""
    return stored if "oof" in stored or not out_of_fold.is_file() else stored | {"oof": file_digest(out_of_fold)}


def component_scores(stored: Any) -> dict[str, Any]:
    """The first segmenters counted only their matches, and not how often their statements were true."""
    no_statements = {"essays": 0, "counts": {}, "true_gaps": {}}
    return {"matches": stored, "statements": no_statements} if isinstance(stored, list) else stored


def traits(shared: Path, settings: dict[str, Any]) -> pd.DataFrame | None:
    """The first runs have no traits.csv. Essay runs with a stack have the same columns in its context."""
    if settings["task"] != "essays" or not (shared / CONTEXT).exists():
        return None
    context = load_context(shared)[["kind", "words"]].astype(int)
    return pd.DataFrame({"type": np.array(settings["corpus"]["types"])[context["kind"]], "length": context["words"]})


def bundle_files(marker: Path, editable: tuple[str, ...]) -> list[Written]:
    """A bundle of format 1 lists its files in its marker, but for that itself and those that users edit."""
    try:
        listed = dict(read_json(marker)["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [
        Written(name, "bundle", checksum) for name, checksum in (dict.fromkeys(editable, "edited") | listed).items()
    ]
