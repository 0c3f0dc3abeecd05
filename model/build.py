"""Train the shipped model again, and write model/pretrained.zip. A killed build resumes.

python model/build.py    # reads input/feedback-prize-effectiveness and the essay table in input/persuade
"""

from pathlib import Path

from argscore.api.runs import predictor, train
from argscore.cli.command import command, run_alone
from argscore.reports.scores import score_table
from argscore.runs.published import ARCHIVE, PRETRAINED, publish


@command
def build(
    input: Path = Path("input/feedback-prize-effectiveness"),
    further_essays: Path = Path("input/persuade"),
    output: Path = ARCHIVE,
) -> None:
    """Train the preset `pretrained` into outputs/pretrained, and pack it without its training rows."""
    run = predictor(train(PRETRAINED, input, overrides={"further_essays": further_essays.as_posix()}))
    print(score_table(run))
    publish(run.folder, output)
    print(f"Wrote {output}: {output.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    run_alone(build)
