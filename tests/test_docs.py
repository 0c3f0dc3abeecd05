import doctest
import inspect
import re
import shlex

import pytest

import argscore
from argscore.core.config import setting_keys
from argscore.debates.config import DebateConfig
from argscore.essays.config import EssayConfig
from tests.support import QUICK, QUICK_DEBATES, ROOT, SAMPLE, cli, python, sets

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A working folder like a reader's. A small stored run stands in for the shipped model, which needs a download."""
    (tmp_path / "input").mkdir()
    (tmp_path / "input" / "sample").symlink_to(SAMPLE)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "pretrained").symlink_to(ROOT / "tests/fixtures/format-1/essays")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("reader", ["competitor", "researcher", "teacher"])
def test_a_tutorials_commands_run_and_write_what_it_names(clone, encoder, reader):
    page = (ROOT / "docs" / f"tutorial-{reader}.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    assert lines
    for program, *arguments in map(shlex.split, lines):
        if program == "python" and arguments[0] not in ("train.py", "infer.py"):
            python(*arguments)
            continue
        command = arguments.pop(0).removesuffix(".py")
        quick = QUICK_DEBATES | {"encoder": encoder} if "debates" in arguments else QUICK
        one_process = ["--workers", 1] * (command == "reproduce")
        cli(command, *arguments, *one_process, *sets(quick) * (command in ("train", "reproduce")))
    named = re.findall(r"`(outputs/[\w-]+|[\w/-]+\.(?:html|xlsx|csv))`", page)
    assert named
    assert [name for name in named if not (clone / name).exists()] == []


@pytest.mark.parametrize("name", [page.name for page in PAGES if ">>> " in page.read_text()])
def test_examples_run(clone, name):
    result = doctest.testfile(str(ROOT / "docs" / name), module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.attempted
    assert not result.failed


def test_every_public_name_and_config_key_is_documented():
    interface, configuration = ((ROOT / "docs" / name).read_text() for name in ("python.md", "configuration.md"))
    assert [
        name for name in argscore.__all__ if f"argscore.{name}" not in interface or not getattr(argscore, name)
    ] == []
    keys = {*setting_keys(EssayConfig), *setting_keys(DebateConfig)}
    assert sorted(key for key in keys if f"`{key}`" not in configuration) == []


@pytest.mark.parametrize("name", sorted(set(argscore.__all__) - {"InputError"}))
def test_every_public_parameter_is_described(name):
    text = "".join((ROOT / "docs" / page).read_text() for page in ("python.md", "graphs.md"))
    assert [each for each in inspect.signature(getattr(argscore, name)).parameters if f"`{each}`" not in text] == []


def test_every_source_path_in_the_developers_page_exists():
    paths = re.findall(r"[`|, ]((?:\w+/)+\w+\.py)", (ROOT / "docs/development.md").read_text())
    assert paths
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "src/argscore" / path).exists())] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("examples/*/README.md")], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page_and_the_source_names_no_other():
    pages, named = {page.name for page in PAGES[1:]}, re.compile(r"docs/([\w-]+\.md)").findall
    source = "".join(file.read_text() for file in (ROOT / "src").rglob("*.py"))
    assert set(named(source)) <= pages <= set(named(PAGES[0].read_text()))
