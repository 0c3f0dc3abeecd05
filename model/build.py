"""Train the shipped model again, and write model/pretrained.zip. A killed build resumes.

python model/build.py    # reads input/feedback-prize-effectiveness and the further essays in input/persuade
"""

from pathlib import Path

from argscore.api.runs import train
from argscore.cli.command import command, run_alone
from argscore.reports.scores import score_table
from argscore.runs.published import ARCHIVE, PRETRAINED, publish

# The run stores this path, so it is a relative one.
ADAPTERS = "model/adapters"
# Never learnt from, so that the figures for an ordinary class and a new prompt are of this very encoder.
SET_ASIDE = {"adaptation.set_aside": 600, "adaptation.without_prompts": ["A Cowboy Who Rode the Waves"]}


@command
def build(
    input: Path = Path("input/feedback-prize-effectiveness"),
    further_essays: Path = Path("input/persuade"),
    output: Path = ARCHIVE,
    adapt: bool = False,
) -> None:
    """Train the preset `pretrained` into outputs/pretrained, and pack its full fit without its training rows.

    It starts from model/adapters, unless --adapt trains those anew.
    """
    settings = {"further_essays": further_essays.as_posix(), "adaptation.adapters": None if adapt else ADAPTERS}
    for fold in ("all", "full"):
        run = train(PRETRAINED, input, fold=fold, overrides=SET_ASIDE | settings).predictor
    print(score_table(run))
    publish(run.folder, output)
    print(f"Wrote {output}: {output.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    run_alone(build)
