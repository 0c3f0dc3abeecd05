"""Pages for teachers and coaches."""

from collections.abc import Iterator
from pathlib import Path

from argscore.api.runs import predictor
from argscore.core.console import log
from argscore.core.errors import InputError
from argscore.core.locations import open_input, tables_in
from argscore.core.tables import SUFFIXES
from argscore.debates.collection import read_debates
from argscore.essays.documents import holds_documents, read_documents
from argscore.essays.grading import Grader
from argscore.learning.run import Predictor
from argscore.reports.class_page import write_class
from argscore.reports.debate_page import write_debate_page
from argscore.reports.pages import PageNames

SAMPLE_NOTICE = "This model was trained on a small model-written sample, so its numbers mean little."


def grade(source: Path, model: Path, output: Path) -> Path:
    """Write a class's pages, and return its index."""
    run, location = predictor(model), open_input(source)
    grader, notices = Grader(run), _start(run, output)
    if holds_documents(location) or not (location.is_dir() or location.name.lower().endswith(SUFFIXES)):
        texts, grader.problems = read_documents(location)
        essays = grader.rate_plain(texts)
    elif location.is_dir() and not tables_in(location, lambda _: True):
        raise InputError(f"{source}: there is no essay here. Expected .txt or .docx files, or a table of elements.")
    else:
        essays = (essay for chunk in run.task.read_chunks(location) for essay in grader.rate(chunk.content))
    count = write_class(output, essays, grader.problems, notices)
    for problem in grader.problems:
        log.warning("Not graded: %s", problem)
    log.info("Graded %d essays; %d not graded.", count, len(grader.problems))
    return output / "index.html"


def judge(source: Path, model: Path, output: Path) -> Iterator[Path]:
    """Write a page for a debate, or for each in a folder, and yield its file."""
    run = predictor(model)
    if run.task.config.task != "debates":
        raise InputError(f"{model} is an essay run. A debate needs one trained with --config debates.")
    notices, language, names = _start(run, output), run.task.config.language, PageNames()
    debates = read_debates(open_input(source), language)
    for debate, probabilities in zip(debates, run.probabilities(debates).tolist(), strict=True):
        is_known = debate.id in set(run.folder.table[run.task.id_column])
        known = ["The model was trained on a debate of this name, so it may already know the result."] * is_known
        file = output / names.new(debate.id)
        write_debate_page(file, debate, language, probabilities, run.summary and run.summary[1], notices + known)
        yield file


def _start(run: Predictor, output: Path) -> list[str]:
    """Refuse early what cannot work, and return what every page must say about the run."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder for the pages.")
    run.announce()
    return [SAMPLE_NOTICE] * run.folder.header["sample"]
