"""The commands that make and use runs. Each imports what it needs when it runs, to keep --help quick."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from argscore.cli.command import command
from argscore.core.console import is_main_process, log
from argscore.core.errors import InputError

Input = Annotated[
    Path | None,
    Option(help="A data folder, zip or table. Default: input/, then Kaggle's mount, then the sample."),
]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
# `--set a=1 b=2` leaves its later assignments as arguments.
MoreOverrides = Annotated[list[str] | None, Argument(hidden=True, metavar="")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the run that is already there.")]
AllowCode = Annotated[bool, Option("--allow-code", help="Open a run that holds someone's own model, and run its code.")]
Device = Annotated[str | None, Option(metavar="auto|cpu|cuda|mps", help="Where the networks run.")]
Precision = Annotated[str | None, Option(metavar="auto|fp32|bf16|fp16", help="The encoders' precision.")]


@command
def train(
    config: Annotated[str, Option(metavar="NAME|FILE", help="A preset or a YAML file.")] = "default",
    fold: Annotated[
        str, Option(metavar="all|K|full", help="Every fold; one, counting from 0; or after them a fit on all rows.")
    ] = "all",
    input: Input = None,
    output: Annotated[Path | None, Option(metavar="RUN", help="Default: outputs/<config>.")] = None,
    overwrite: Overwrite = False,
    device: Device = None,
    precision: Precision = None,
    overrides: Overrides = None,
    more_overrides: MoreOverrides = None,
) -> None:
    """Train k-fold models and report their log loss. A killed run resumes."""
    from argscore.api import runs as api
    from argscore.core.config import parse_overrides
    from argscore.reports.scores import score_table

    changes = parse_overrides([*(overrides or []), *(more_overrides or [])])
    changes |= {key: value.lower() for key, value in (("device", device), ("precision", precision)) if value}
    run = api.train(config, input, output, fold=fold, overwrite=overwrite, overrides=changes)
    if is_main_process():
        print(score_table(run.predictor))
        log.info("The run is in %s.", run.path)


@command
def infer(
    config: Annotated[str, Option(metavar="NAME|FILE", help="Use the run in outputs/<config>.")] = "default",
    model: Annotated[Path | None, Option(metavar="RUN", help="Use this run folder, or pretrained.")] = None,
    input: Annotated[
        Path | None,
        Option(help="A data folder, zip or table. Default: input/, Kaggle's mount, or the sample for a run of it."),
    ] = None,
    output: Annotated[Path, Option(help="The CSV file to write.")] = Path("submission.csv"),
    device: Device = None,
    precision: Precision = None,
    allow_code: AllowCode = False,
) -> None:
    """Write a submission with a run's full fit, or else its finished folds."""
    from argscore.api import runs as api

    hardware = api.chosen_hardware(device, precision, None if model else config)
    run = api.predictor(model or api.trained_run(config), allow_code=allow_code, hardware=hardware)
    api.infer(run, input, output)


@command
def score(
    submission: Annotated[Path, Argument(help="Probabilities, as infer writes them.")],
    solution: Annotated[Path, Argument(help="Labels: a training table, or the jury's scores.")],
    config: Annotated[str | None, Option(metavar="FILE", help="The config of a corpus with other labels.")] = None,
) -> None:
    """Print a submission's log loss, the competition's metric."""
    from argscore.api import runs as api

    print(f"{api.score(submission, solution, config):.6f}")


@command
def bundle(
    output: Annotated[Path, Option(metavar="DIR", help="Where dataset/ and kernel/ go.")],
    run: Annotated[list[str] | None, Argument(metavar="[RUN]", help="The run to score with.")] = None,
    train: Annotated[str | None, Option(metavar="CONFIG", help="Train this preset or YAML file on Kaggle.")] = None,
    user: Annotated[str | None, Option(envvar="KAGGLE_USERNAME", help="Your Kaggle user name.")] = None,
    overrides: Overrides = None,
    attach: Annotated[
        list[str] | None, Option(metavar="OWNER/NAME", help="A Kaggle dataset that training reads. May be repeated.")
    ] = None,
    hours: Annotated[float | None, Option(help="Stop training after so long. Default: 8.5.")] = None,
    allow_code: AllowCode = False,
) -> None:
    """Pack a run to score with, or a config to train, as a Kaggle kernel. Print the commands that upload it."""
    from argscore.api import bundling
    from argscore.core.config import parse_overrides

    # As in `train`, `--set a=1 b=2` leaves its later assignments as arguments.
    later = [each for each in run or [] if overrides and "=" in each]
    if len(runs := [each for each in run or [] if each not in later]) > 1:
        raise InputError("A bundle holds one run. Blend these first.")
    changes = parse_overrides([*(overrides or []), *later])
    options: dict[str, Any] = {"user": user, "attach": attach or (), "hours": hours, "allow_code": allow_code}
    print(
        *bundling.bundle(runs[0] if runs else None, output, train=train, overrides=changes, **options).commands,
        sep="\n",
    )
