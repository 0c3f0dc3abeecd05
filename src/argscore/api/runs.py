"""Training and opening runs, and writing and scoring submissions."""

import os
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from argscore.api.run import Data, PathLike, Run, source_of, usual_input
from argscore.core.config import (
    PRESETS,
    find_config,
    flattened,
    on_their_base,
    overridden,
    own_settings,
    read_settings,
    validated,
    warn_of_unread,
)
from argscore.core.console import log
from argscore.core.errors import InputError, quoted, some_of
from argscore.core.files import digest
from argscore.core.locations import default_input, open_input
from argscore.core.tables import Source, has_column
from argscore.evaluation.metrics import log_loss
from argscore.evaluation.scoring import aligned, read_probabilities
from argscore.runs import migrate
from argscore.runs.folder import RunFolder
from argscore.runs.names import CONFIG, FULL, HEADER, Fold
from argscore.runs.predictor import Predictor
from argscore.runs.published import PRETRAINED, shipped_run
from argscore.runs.submissions import submit
from argscore.runs.task import Task
from argscore.runs.user_code import UserCode
from argscore.training.hardware import AUTOMATIC, Hardware

Config = PathLike | Mapping[str, Any]

TASKS = {"essays": "argscore.essays.task:EssayTask", "debates": "argscore.debates.task:DebateTask"}
OUTPUTS = Path("outputs")


def train(
    config: Config = "default",
    input: Data | None = None,
    output: PathLike | None = None,
    *,
    fold: int | str = "all",
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
) -> Run:
    """Train a preset, or the config in a YAML file or a dict, and return the run. Finished folds are kept.

    `overrides` maps dotted keys to values, as `--set` does.
    """
    from argscore.runs.runner import train_run

    task = checked_task(config, overrides)
    source = locate(task, input)
    path = _own_folder(config, task, source) if output is None else Path(output).expanduser()
    trained = train_run(task, source, path, _fold(fold), overwrite=overwrite)
    if trained != path:
        log.warning("%s keeps its old run until every fold of the new one is trained.", path)
    return Run(Predictor(RunFolder(trained), task_of, hardware=task.config))


def checked_task(config: Config, overrides: Mapping[str, Any] | None) -> Task:
    """Return the task, having named the user's settings that nothing in it reads."""
    task = configured_task(config, overrides)
    for name in task.config.own_code():
        UserCode(name).forget_if_edited()
    warn_of_unread(overridden(_users_settings(config, task), overrides or {}), task.config.unread())
    return task


def _own_folder(config: Config, task: Task, source: Source) -> Path:
    """What has no file has no name, so in a notebook each try gets a folder of its own, and the same try resumes."""
    if not isinstance(config, Mapping) and not isinstance(source, pd.DataFrame):
        return default_run(config)
    data = source.to_csv() if isinstance(source, pd.DataFrame) else str(source)
    code = [UserCode(name).fingerprint() for name in task.config.own_code()]
    return OUTPUTS / f"{config_name(config)}-{digest([task.config.model_dump(mode='json'), data, code])[:8]}"


def config_name(config: Config) -> str:
    return str(config.get("base", "run")) if isinstance(config, Mapping) else find_config(os.fspath(config)).stem


def _users_settings(config: Config, task: Task) -> dict[str, Any]:
    """Return what the user wrote in the config. A run's stored config lists every key, as does a copy of it."""
    if isinstance(config, Mapping):
        return flattened(config)
    file = find_config(os.fspath(config))
    if file.parent == PRESETS or _is_a_runs(file):
        return {}
    written = flattened(own_settings(file))
    if not written.keys() >= {"task", "folds", "repeats", "folds_file", "seed"}:
        return written
    presets = map(read_settings, PRESETS.glob("*.yaml"))
    ours = [flattened(each) for each in (task.config_class().model_dump(mode="json"), *presets)]
    return {key: value for key, value in written.items() if value not in (each.get(key) for each in ours)}


def _is_a_runs(config: Path) -> bool:
    return config.name == CONFIG and config.with_name(HEADER).exists()


def _fold(given: int | str) -> Fold | None:
    name = str(given).strip().lower()
    if name not in ("all", FULL) and not name.isdecimal():
        raise InputError(f"fold is {quoted(given)}; expected all, full, or a fold's number, counting from 0.")
    return None if name == "all" else FULL if name == FULL else int(name)


def load(run: PathLike, *, allow_code: bool = False, device: str = "auto", precision: str = "auto") -> Run:
    """Open a run folder, or "pretrained". Its models load when it first predicts."""
    return Run(predictor(run, allow_code=allow_code, hardware=chosen_hardware(device, precision)))


def infer(run: Predictor, input: Path | None, output: Path) -> None:
    submit(run, usual_input(run) if input is None else open_input(input), output)


def score(submission: Path, solution: Path, config: PathLike | None = None) -> float:
    task = configured_task(config or ("debates" if has_column(submission, "debate_id") else "default"))
    probabilities = read_probabilities(submission, task.id_column, task.labels)
    truth = task.read_solution(open_input(solution))
    return log_loss(truth.to_numpy(), aligned(probabilities, truth, submission))


def predictor(
    run: PathLike, folds: list[int] | None = None, *, allow_code: bool = False, hardware: Hardware = AUTOMATIC
) -> Predictor:
    """Every command opens a run through this."""
    # Whoever holds a run has trained it, or allowed its code.
    allow_code, path = allow_code or isinstance(run, Run), Path(run).expanduser()
    folder = RunFolder(shipped_run() if str(path).lower() == PRETRAINED and not path.is_dir() else path)
    if not allow_code:
        folder.refuse_code()
    return Predictor(folder, task_of, folds, hardware)


def chosen_hardware(device: str | None, precision: str | None, config: PathLike | None = None) -> Hardware:
    """Return what the arguments ask for or, where they are silent, what the config does."""
    in_config = read_settings(find_config(os.fspath(config))) if config else {}
    given = {"device": device, "precision": precision}
    chosen = {key: str(value or in_config.get(key, "auto")).lower() for key, value in given.items()}
    return validated(Hardware, chosen, "The hardware")


def default_run(config: PathLike) -> Path:
    return OUTPUTS / config_name(config)


def trained_run(config: PathLike) -> Path:
    """Return the config's default run. If that is absent, point to the runs that are there."""
    path = default_run(config)
    others = sorted(header.parent for header in OUTPUTS.glob(f"*/{HEADER}"))
    if others and not path.exists():
        raise InputError(f"{path}: there is no run here. Train one, or give --model one of {some_of(others)}.")
    return path


def locate(task: Task, input: Data | None) -> Source:
    return default_input(task.slug, task.sample) if input is None else source_of(input)


def task_class(name: str) -> type[Task]:
    return resolve_name(TASKS[name])


def configured_task(config: Config, overrides: Mapping[str, Any] | None = None) -> Task:
    if not isinstance(config, Mapping | str | os.PathLike):
        raise InputError(
            f"Expected a preset's name, a YAML file or a dict as the config; got a {type(config).__name__}."
        )
    if isinstance(config, Mapping):
        settings, origin = on_their_base(config, "The config"), "The config"
    else:
        file, origin = find_config(os.fspath(config)), str(config)
        settings = migrate.settings(read_settings(file)) if _is_a_runs(file) else read_settings(file)
    return _task(overridden(settings, overrides or {}), f"{origin} with its overrides" if overrides else origin)


def task_of(run: RunFolder) -> Task:
    task = _task(run.settings, run.path / CONFIG)
    stored = migrate.STORED_TASKS.get((run.header["task"], run.header["format"]))
    return resolve_name(stored)(task.config) if stored else task


def _task(settings: Mapping[str, Any], origin: object) -> Task:
    name = str(settings.get("task", "essays"))
    if name not in TASKS:
        raise InputError(f"{origin}: task is {quoted(name)}; expected one of {', '.join(TASKS)}.")
    kind = task_class(name)
    return kind(validated(kind.config_class, settings, origin))
