"""The commands for teachers and coaches."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from argscore.cli.command import command

Model = Annotated[Path, Option(metavar="RUN", help="A trained run folder.")]
Output = Annotated[Path, Option(metavar="DIR", help="Where the pages go.")]


@command
def grade(
    source: Annotated[Path, Argument(metavar="FILE|FOLDER", help="Essays (.txt, .docx), or a table of elements.")],
    model: Model,
    output: Output,
) -> None:
    """Find and rate the elements of essays, and write a page for each and one for the class."""
    from argscore.api import pages

    print(pages.grade(source, model, output))


@command
def judge(
    file: Annotated[Path, Argument(help="An annotated debate, or a folder of them.")], model: Model, output: Output
) -> None:
    """Write a page on who wins a debate, which arguments stand, and what went unanswered."""
    from argscore.api import pages

    for page in pages.judge(file, model, output):
        print(page)
