"""The manual's code blocks are run, and those that need more than a store are checked."""

import ast
import doctest
import json
import re
import shlex
import subprocess
import tomllib
from importlib import import_module

import pytest
import typer
from markdown_it import MarkdownIt

import keepwell
from keepwell.cli.app import build_app
from keepwell.cli.settings import NAMES

from support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
RUN = ["README.md", "agents.md", "application.md", "chatbot.md", "journal.md"]


def blocks(page, *languages):
    tokens = MarkdownIt().parse(page.read_text())
    return [token for token in tokens if token.type == "fence" and token.info in languages]


def pages_with(*languages, among=PAGES):
    pages = [page for page in among if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def run_console(text, cli):
    """Run each `$` line. What follows it is its output, where `...` stands for anything."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
        program, *arguments = shlex.split(command, comments=True)
        result = cli(*arguments)
        assert (program, result.status) == ("keepwell", 0), result.err
        matches = doctest.OutputChecker().check_output(shown or "...", result.out, doctest.ELLIPSIS)
        assert matches, f"{command} printed:\n{result.out}"


def run_pycon(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "block", None, 0)
    report = []
    doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, out=report.append, clear_globs=0)
    assert not report, "".join(report)
    names.update(test.globs)


@pages_with("python", "pycon", "console", among=[page for page in PAGES if page.name in RUN])
def test_a_pages_examples_run_in_order(page, cli, store, mem, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    names = {"keepwell": keepwell, "store": store, "mem": mem}
    for block in blocks(page, "python", "pycon", "console"):
        if block.info == "console":
            run_console(block.content, cli)
        elif block.info == "pycon":
            run_pycon(block.content, names)
        else:
            exec(block.content, names)
    names["store"].close()


def test_the_examples_of_conflicts_have_their_outcomes(store):
    page = (ROOT / "docs/explanation/conflicts.md").read_text()
    rows = re.findall(r"^\| ([^|]+) \| ([^|]+) \| `(\w+)` \|$", page, re.MULTILINE)
    found = []
    for number, (earlier, later, _) in enumerate(rows):
        memory = store.scope(user=str(number))
        memory.remember(earlier)
        found.append((earlier, later, memory.remember(later).outcome))
    assert found == rows != []


@pages_with("python")
def test_what_an_example_imports_exists(page):
    for block in blocks(page, "python"):
        for node in ast.walk(ast.parse(block.content)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("keepwell"):
                module = import_module(node.module)
                assert [one.name for one in node.names if not hasattr(module, one.name)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_and_option_that_a_page_names_exists(page):
    shell = "\n".join(block.content for block in blocks(page, "sh", "console"))
    lines = re.findall(r"^(?:\$ )?(?:\w+=\S+ )*keepwell ([^#|&\n]*)", shell, re.MULTILINE)
    lines += re.findall(r"`keepwell\s([^`]*)`", page.read_text())
    root = typer.main.get_command(build_app())
    for line in lines:
        command, words = root, re.sub(r'"[^"]*"', "TEXT", line).split()
        while words and hasattr(command, "commands") and words[0][0].islower():
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", " ".join(words))) <= {*options, "--help"}, line


@pages_with("toml", "json")
def test_data_in_a_page_is_well_formed(page):
    for block in blocks(page, "toml", "json"):
        (tomllib if block.info == "toml" else json).loads(block.content)


def test_every_link_leads_to_a_file():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []


def test_the_settings_reference_lists_what_the_source_reads():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r"\bKEEPWELL_[A-Z_]*[A-Z]\b", source)) <= set(NAMES)
