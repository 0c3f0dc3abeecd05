"""Opens what a run of format 1 holds, with today's class where there is one."""

from pathlib import Path
from typing import Any

from safetensors import safe_open

from argscore.essays.features.shared import Shared
from argscore.essays.task import EssayTask


class Format1Task(EssayTask):
    def model(self, name: str) -> Any:
        if name != "transformer":
            return super().model(name)
        from argscore.essays.migrate.transformer import StoredTransformer

        return StoredTransformer()

    def segmenters(self, shared: Shared, folders: list[Path]) -> list[Any]:
        """A later release may have trained some folds' segmenters. The two kinds cannot be averaged."""
        from argscore.essays.migrate.tagger import Tagger

        if newer := [folder for folder in folders if not _is_tagger(folder)]:
            return super().segmenters(shared, newer)
        taggers = [Tagger(self.config, shared) for _ in folders]
        for tagger, folder in zip(taggers, folders, strict=True):
            tagger.load(folder)
        return taggers


def _is_tagger(folder: Path) -> bool:
    with safe_open(folder / "weights.safetensors", "numpy") as weights:
        return "join.0.weight" in set(weights.keys())
