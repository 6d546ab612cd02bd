"""The manual's examples run, in order, beside a copy of the sample photos."""

import inspect
import re
import shlex
import shutil
import subprocess
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import retint
from retint.cli.main import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_line(line):
    words = shlex.split(line.split(" && ")[-1].removeprefix(".venv/bin/"), comments=True)
    if words[0] == "retint":
        assert main(words[1:]) == 0, line
    elif words[0] != "pytest":
        if not shutil.which(words[0]):
            pytest.skip(f"needs {words[0]}")
        subprocess.run(words, check=True, capture_output=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, examples, backbone, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples", ignore=shutil.ignore_patterns("*.*.*"))
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        else:
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_option_and_help_has_an_example(command, capsys):
    assert main([command, "--help"]) == 0
    usage, example = capsys.readouterr().out.split("example:")
    reference = (ROOT / "docs/commands.md").read_text("utf-8")
    assert f"retint {command}" in example
    assert {
        option
        for option in re.findall(r"^  (?:-\w\S* ?\S*, )?(--[a-z-]+)", usage, re.MULTILINE)
        if option not in reference
    } == set()


def test_the_reference_has_every_public_name_and_argument():
    reference = (ROOT / "docs/python.md").read_text("utf-8")
    for name in retint.__all__:
        assert f"`{name}" in reference
        if inspect.isfunction(function := getattr(retint, name)):
            (line,) = re.findall(rf"^\| `{name}\(.*", reference, re.MULTILINE)
            assert [each for each in inspect.signature(function).parameters if each not in line] == []


def test_the_architecture_names_files_and_functions_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    for path in re.findall(r"`(\w+/[\w/.]*)`", page):
        assert (ROOT / "src/retint" / path).exists() or (ROOT / path).exists(), path
    steps = re.findall(r"\| `([\w/]+)\.py` \| (`.*`) \|$", page, re.MULTILINE)
    assert steps
    for path, names in steps:
        for name in re.findall(r"`([\w.]+)`", names):
            assert attrgetter(name)(import_module(f"retint.{path.replace('/', '.')}"))
