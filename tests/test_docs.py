"""Run the manual: every Python and shell block, every link, and the example in each verb's help."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

import interplay as ip
from interplay.cli.app import app
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
VERBS = [command.name for command in app.registered_commands]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A line, with its here-document if it has one.
COMMAND = re.compile(r"^.*<<'(\w+)'\n(?s:.*?)^\1$|^.+", re.MULTILINE)
# These install the project, or run its tests or benchmarks, which a test cannot do in its turn.
DEVELOPMENT = re.compile(r"venv|pip install|pytest|\.ci/run|-m benchmarks")


def named(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def shell(interplay, monkeypatch):
    """Run a shell block. `interplay` runs in this process, which spares it a start each time."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(block):
        for command in (found[0] for found in COMMAND.finditer(block.replace("\\\n", ""))):
            if command.startswith("interplay "):
                arguments, file = re.fullmatch(r"(.*?)(?: > ([\w.-]+))?", command).groups()
                status, output, errors = interplay(*shlex.split(arguments, comments=True)[1:])
                assert status == 0, f"{command}\n{errors}"
                assert output, command
                if file:
                    Path(file).write_text(output, encoding="utf-8")
            elif not DEVELOPMENT.search(command):
                subprocess.run(["sh", "-ec", command], check=True)

    yield run
    pyplot.close("all")


def run_samples(page, shell):
    namespace = {"__name__": "sample"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            shell(code)
        else:
            assert language in ("text", "json"), "Mark a block as python, sh, text or json."
    return namespace


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_samples_run(page, shell, tmp_path):
    if page.parent.name != "guides":  # a walk-through needs nothing but the package
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_samples(page, shell)


def test_our_calls_in_the_migration_tables_run(shell):
    page = DOCS / "migrating.md"
    namespace = run_samples(page, shell)
    calls = re.findall(r"`(ip\.[^`]+)`", page.read_text(encoding="utf-8"))
    assert calls
    for call in calls:
        eval(call, namespace)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    titles = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    titles = [re.sub(r"\]\(.*?\)|[^\w -]", "", title) for title in titles]
    return {title.replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("verb", VERBS)
def test_help_ends_with_an_example_that_works_in_an_empty_folder(verb, interplay, shell):
    example = " ".join(interplay(verb, "--help")[1].rpartition("Example: ")[2].split())
    assert example.startswith(f"interplay {verb} ")
    shell(example)


def first_column(text):
    """The names in code type in the first column of the tables."""
    cells = re.findall(r"^\|([^|]*)", text, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def test_the_command_page_lists_every_verb():
    assert first_column(prose(DOCS / "command.md")) == set(VERBS)


def test_the_api_page_lists_every_public_name():
    top, rules, plot = re.split(r"## `(?:rules|plot)`", prose(DOCS / "api.md"))
    assert first_column(top) | {"rules", "plot"} == set(ip.__all__)
    assert first_column(rules) == set(ip.rules.__all__)
    assert first_column(plot) == set(ip.plot.__all__)
