"""The Hugging Face encoders of one run."""

from pathlib import Path
from typing import TYPE_CHECKING

from argscore.core.files import digest
from argscore.encoders.config import EncoderConfig

if TYPE_CHECKING:
    from argscore.encoders.frozen import FrozenEncoder

# An adapted encoder, and the adapters that made it.
ADAPTED, ADAPTERS = "adapted", "adapters"


class EncoderStore:
    """They lie in the run's shared folder. Models that name the same one share what it has read.

    Where the run has adapted an encoder, that stands in for the one it was made from. The encoders are imported on
    use, because a run that has none must not load torch.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: dict[tuple[Path, int, bool], FrozenEncoder] = {}

    def prepare(self, settings: EncoderConfig) -> None:
        """Refuse an encoder that cannot work, and store it for all folds."""
        from argscore.encoders.frozen import checked_network, store_frozen
        from argscore.encoders.loading import open_tokenizer

        if not (folder := self._frozen_folder(settings)).exists():
            store_frozen(checked_network(settings).encoder, open_tokenizer(settings.encoder), folder)

    def frozen(self, settings: EncoderConfig) -> "FrozenEncoder":
        from argscore.encoders.frozen import FrozenEncoder

        key = self._frozen_folder(settings), settings.window, settings.int8
        if key not in self._opened:
            self._opened[key] = FrozenEncoder(key[0], settings)
        return self._opened[key]

    def _frozen_folder(self, settings: EncoderConfig) -> Path:
        from argscore.encoders.adapters import Base

        adapters = self._folder / ADAPTERS
        if adapters.exists() and Base.of(adapters)[:2] == (settings.encoder, settings.layers):
            return self._folder / ADAPTED
        return self._folder / f"frozen-{digest([settings.encoder, settings.layers])[:8]}"
