"""The names of a run's files."""

from typing import Final, Literal

HEADER, CONFIG, FOLDS_TABLE = "run.json", "config.yaml", "folds.csv"
SHARED, FOLDS, MEMBERS = "shared", "folds", "members"
SECOND_LEVEL, OUT_OF_FOLD, METRICS = SUMMARIES = "blend.json", "oof.csv", "metrics.json"
# Checkpoints, locks and parts that are still being written.
WORK = ".work"
# All that a run owns. Any other file in its folder is the user's.
ENTRIES = (CONFIG, FOLDS_TABLE, SHARED, FOLDS, MEMBERS, WORK, *SUMMARIES, HEADER)

# A replacement is trained in STAGED, and is renamed READY when it is about to take the run's place.
STAGED, READY, LOCK = ".next", ".ready", ".lock"
# In READY: the old run is gone.
CLEARED = ".cleared"
# In WORK: `--overwrite` began this run, so it is the new one and not one to replace.
FRESH = "fresh"

# In each part.
MANIFEST, HELD_OUT, TRAINING_LOG = "manifest.json", "held_out.safetensors", "training.json"
# In SHARED: what a report groups the training rows by.
TRAITS = "traits.csv"
# Beside a user's model: fingerprints of the texts that it learnt from.
TEXT_PRINTS = "text_prints.json"
# What a component reports of its held-out rows.
COMPONENT_SCORES = "held_out.json"

# The "fold" that holds nothing out.
FULL: Final = "full"
# In a header: whether the training rows are known to be a selection, and no fair sample.
SELECTED = "selected"

Fold = int | Literal["full"]


def outside_title(member: str) -> str:
    """The name of outside predictions among a blend's models."""
    return f"{member}.outside"


def part_name(model: str) -> str:
    """A user's model is named `module:Class`, and Windows allows no colon in a folder's name."""
    return model.replace(":", "-")
