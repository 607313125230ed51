"""The examples of the README, the manual and the notebooks run."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from typer.main import get_command

from ibplane.cli._app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    plt.close("all")
    assert names.keys() - {"__name__", "__builtins__"}


def test_command_examples_parse():
    program = get_command(app)
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    examples = [shlex.split(line, comments=True) for line in lines if line.startswith("ibplane ")]
    assert examples
    for _, name, *arguments in examples:
        program.commands[name].make_context(
            name, arguments[: arguments.index(">") if ">" in arguments else None]
        )


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    commands = get_command(app).commands.values()
    flags = {
        flag
        for command in commands
        for option in command.params
        for flag in option.opts
        if flag.startswith("--")
    }
    assert [flag for flag in sorted(flags) if flag not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
