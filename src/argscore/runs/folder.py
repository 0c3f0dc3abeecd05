"""Reading a run folder. docs/output.md describes the format."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

from argscore.core.config import parse_yaml
from argscore.core.errors import InputError, quoted
from argscore.core.files import digest, file_digest, read_json, read_text
from argscore.evaluation.folds import Folds
from argscore.runs import migrate
from argscore.runs.names import (
    COMPONENT_SCORES,
    CONFIG,
    FOLDS,
    FOLDS_TABLE,
    FULL,
    HEADER,
    HELD_OUT,
    MANIFEST,
    MEMBERS,
    SHARED,
    STAGED,
    TRAITS,
    Fold,
    outside_title,
    part_name,
)
from argscore.runs.outside import OutsideModel
from argscore.runs.parts import checked_part, damaged, read_sealed, total_seconds
from argscore.runs.replacing import finish_swap


class RunFolder:
    """Read access to a run. Everything is checked against its checksum before it is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        finish_swap(path)
        if not any((path / entry).exists() for entry in (HEADER, FOLDS, SHARED)):
            raise InputError(f"{path}: there is no run here. Train one first, or name another folder.")
        migrate.refuse_newer(path / HEADER)
        self.header = read_sealed(path / HEADER)
        self._manifests: dict[Path, dict[str, Any]] = {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        file = self._existing(CONFIG)
        settings = parse_yaml(read_text(file), file)
        if digest(settings) != self.header["config"]:
            raise damaged(file, "has changed since it was written")
        return migrate.settings(settings)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The training rows: id, group, label and folds."""
        if self.header.get("published"):
            raise InputError(
                f"{self.path.name} comes without its training rows, so it can only score and grade. "
                "Use the run that it was made from, or train one like it."
            )
        file = self._existing(FOLDS_TABLE)
        if file_digest(file) != self.header["folds"]:
            raise damaged(file, "has changed since it was written")
        return pd.read_csv(file, dtype=object, keep_default_na=False)

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.table.filter(regex="^fold").to_numpy(int).T)

    @cached_property
    def scored_table(self) -> pd.DataFrame:
        """The same without the rows that are for training only."""
        return self.table[self.folds.is_scored].reset_index(drop=True)

    @property
    def traits(self) -> pd.DataFrame | None:
        """What a report groups the training rows by."""
        if not (file := self.path / SHARED / TRAITS).exists():
            return migrate.traits(file.parent, self.settings)
        return pd.read_csv(file, dtype={"type": object}, keep_default_na=False)

    @property
    def fold_count(self) -> int:
        return self.settings["folds"] * self.settings["repeats"]

    @cached_property
    def members(self) -> dict[str, "RunFolder"]:
        """The runs that hold the models, by the prefix of their models' names: this one, unless it blends."""
        names = self.header.get("members")
        return {f"{name}.": RunFolder(self.path / MEMBERS / name) for name in names} if names else {"": self}

    @cached_property
    def outside(self) -> dict[str, OutsideModel]:
        """The outside predictions that this run blends, by the name of their folder."""
        return {name: OutsideModel.load(self.path / MEMBERS / name) for name in self._outside_manifests}

    @cached_property
    def _outside_manifests(self) -> dict[str, dict[str, Any]]:
        remedy = "blend again with --overwrite"
        manifests = {name: checked_part(self.path / MEMBERS / name, remedy) for name in self.header.get("outside", ())}
        for name, manifest in manifests.items():
            if manifest["built_on"] != {"run": digest(self.header)}:
                raise damaged(self.path / MEMBERS / name, "comes from another blend", remedy)
        return manifests

    @cached_property
    def identity(self) -> dict[str, str]:
        """What a fold must have been built on to belong here."""
        run = digest(self.header)
        shared = checked_part(self.path / SHARED)
        if shared["built_on"] != {"run": run}:
            raise damaged(self.path / SHARED, "comes from a run with other settings or data")
        return {"run": run, "shared": digest(shared)}

    def model_folder(self, fold: Fold, name: str) -> Path:
        return self.path / FOLDS / str(fold) / part_name(name)

    def has_model(self, fold: Fold, name: str) -> bool:
        """Whether the model is finished. One that is damaged, or from another run, is refused."""
        folder = self.model_folder(fold, name)
        if folder not in self._manifests and folder.exists():
            remedy = f"delete {folder} and train that fold again"
            manifest = checked_part(folder, remedy)
            for key, expected, difference in (
                ("run", self.identity["run"], "with other settings or data than this run's"),
                ("shared", self.identity["shared"], "on another vocabulary or other vectors than this run's"),
                ("fold", str(fold), "as another fold"),
            ):
                if manifest["built_on"][key] != expected:
                    raise InputError(
                        f"{folder} was trained {difference}, so they cannot be combined. Delete it and train "
                        "that fold again, here or in a copy of this run folder."
                    )
            self._manifests[folder] = manifest
        return folder in self._manifests

    def parts(self, name: str) -> list[Path]:
        """The finished folders of one model or component, over the folds."""
        return [self.model_folder(fold, name) for fold in range(self.fold_count) if self.has_model(fold, name)]

    def component_scores(self, name: str) -> list[Any]:
        return [migrate.component_scores(read_json(folder / COMPONENT_SCORES)) for folder in self.parts(name)]

    def finished_folds(self) -> list[int]:
        return [
            fold
            for fold in range(self.fold_count)
            if all([run.has_model(fold, name) for run, name in self.models().values()])  # noqa: C419 (check all)
        ]

    def is_finished(self) -> bool:
        return len(self.finished_folds()) == self.fold_count

    def has_full_fit(self) -> bool:
        """Whether each model was also fitted on all the rows."""
        return all(run.has_model(FULL, name) for run, name in self.models().values())

    def training_times(self) -> dict[str, float] | None:
        """The seconds of each model and component, timed where it was trained. None unless every one has its time."""
        times: dict[str, float] = {}
        for prefix, run in self.members.items():
            times[f"{prefix}preparing for all folds"] = total_seconds([run.path / SHARED]) or 0
            for part in sorted(file.parent for file in run.path.glob(f"{FOLDS}/*/*/{MANIFEST}")):
                if (seconds := total_seconds([part])) is None:
                    return None
                title = prefix + part.name + ", full fit" * (part.parent.name == FULL)
                times[title] = times.get(title, 0) + seconds
        return None if self.outside else times

    def training_seconds(self) -> float | None:
        return sum(times.values()) if (times := self.training_times()) else None

    def user_models(self) -> list[str]:
        return [name for _, name in self.models().values() if ":" in name]

    def refuse_code(self) -> None:
        if names := self.user_models():
            raise InputError(
                f"{self.path} holds the model {quoted(names[0])}, whose Python code "
                "can do anything on this computer. If you trust whoever made the run, add --allow-code "
                "(in Python, allow_code=True)."
            )

    def refuse_outside(self, because: str) -> None:
        if names := self.header.get("outside"):
            raise InputError(
                f"{self.path} blends outside predictions ({', '.join(names)}), {because}. Use a run without them."
            )

    def refuse_if_replaced(self) -> None:
        """Models load on first use, which may be long after the run was opened."""
        if read_sealed(self.path / HEADER) != self.header:
            raise InputError(f"{self.path} has been replaced by another run since it was opened. Open it again.")

    def models(self) -> dict[str, tuple["RunFolder", str]]:
        """Each model's name in this run, with the run that holds it and its name there."""
        return {prefix + name: (run, name) for prefix, run in self.members.items() for name in run.settings["models"]}

    def models_digest(self) -> str:
        """A fingerprint of all the fold models of a finished run."""
        folders = (
            (run, run.model_folder(k, name)) for k in self.finished_folds() for run, name in self.models().values()
        )
        return digest([*(run._manifests[folder] for run, folder in folders), *self._outside_manifests.values()])

    def held_out(self, fold: int) -> dict[str, np.ndarray]:
        """Each model's probabilities for a finished fold's held-out rows."""
        own = {
            title: load_file(run.model_folder(fold, name) / HELD_OUT)["probabilities"]
            for title, (run, name) in self.models().items()
        }
        rows = self.folds.without_training_only().split(fold)[1]
        return own | {outside_title(name): model.held_out[rows] for name, model in self.outside.items()}

    def _existing(self, entry: str) -> Path:
        if not (self.path / entry).is_file():
            raise damaged(self.path / entry, "is missing")
        return self.path / entry


def refuse_sample_over(path: Path) -> None:
    """Call this before a run of the sample takes the place of whatever is at `path`."""
    for folder in (path, path / STAGED):
        try:
            is_real = not read_json(folder / HEADER)["sample"]
        except (OSError, ValueError, KeyError, TypeError):
            continue  # there is no run, or a damaged one
        if is_real and any((folder / entry).exists() for entry in (FOLDS, MEMBERS)):
            raise InputError(
                f"{path} holds a run of real data, which one of the model-written sample never replaces. "
                "Use real data (see --input), or name another --output."
            )
