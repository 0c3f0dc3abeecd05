"""The settings that every task has."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from argscore.core.config import Settings

T = TypeVar("T")


def _as_list(value: Any) -> Any:
    """Let `--set models=adaboost,lightgbm` stand for a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("name each only once")
    return values


def _not_empty(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values:
        raise ValueError("name at least one")
    return values


Several = Annotated[tuple[T, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]
OneOrMore = Annotated[Several[T], AfterValidator(_not_empty)]
Share = Annotated[float, Field(gt=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class BlendConfig(Settings):
    # A Gaussian prior's precision. It pulls the blend to the class frequencies when examples are few.
    shrinkage: float = Field(default=1.0, gt=0)
    stack: bool = False


class RunConfig(Settings):
    task: str
    models: tuple[str, ...]
    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(default=1, ge=1, le=100)
    folds_file: str | None = None
    seed: int = Field(default=42, ge=0, lt=2**31)
    blend: BlendConfig = BlendConfig()
