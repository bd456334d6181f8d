"""Run the manual: every Python block, and every `interplay` line of a shell block."""

import re
import shlex
import shutil

import pytest

from interplay.cli.main import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run_and_links_resolve(page, interplay, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "sample"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in re.findall(r"^interplay (.*)", code.replace("\\\n", ""), re.MULTILINE):
                status, _, errors = interplay(*shlex.split(line, comments=True))
                assert status == 0, f"interplay {line}\n{errors}"
    links = re.findall(r"\]\((?!http)([\w./-]+\.\w+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("verb", [command.name for command in app.registered_commands])
def test_help_ends_with_an_example_that_works(verb, interplay, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    example = interplay(verb, "--help")[1].rpartition("Example: interplay ")[2]
    status, output, errors = interplay(*shlex.split(example))
    assert example.startswith(verb)
    assert status == 0, errors
    assert output
