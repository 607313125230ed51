"""The README and the manual: their examples run and print what they quote, and their links lead somewhere."""

import re

import pytest
from typer.main import get_command

from docs.examples import PAGES, blocks, commands, outputs
from ibplane.cli._app import app

NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def quoted(page):
    return [block.text for block in blocks(page) if block.mark == "output"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def numbers(text):
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * bool(quoted(page)))
        for page in PAGES
        if any(block.language == "python" for block in blocks(page))
    ],
)
def test_examples_run_and_print_what_is_quoted(page):
    """Numbers may differ by noise. If more has changed, `python docs/examples.py` renews the pages."""
    found = list(outputs(page))
    assert len(found) == len(quoted(page))
    for block, printed in found:
        assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", block.text).split()
        assert numbers(printed) == pytest.approx(numbers(block.text), rel=0.05, abs=0.02)


@pytest.mark.parametrize("page", [*filter(quoted, PAGES)], ids=lambda page: page.name)
def test_a_number_in_bold_is_in_a_quoted_output(page):
    bold = re.findall(rf"\*\*({NUMBER.pattern})%?\*\*", prose(page))
    assert set(bold) <= set(NUMBER.findall(" ".join(quoted(page))))
    assert all(text.strip() for text in quoted(page))


def test_command_examples_parse():
    shell = [block for page in PAGES for block in blocks(page) if block.language == "sh"]
    examples = [words for block in shell for words in commands(block)]
    assert examples
    for name, *arguments in examples:
        get_command(app).commands[name].make_context(name, arguments)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def test_flags_match_as_whole_words():
    assert flags_in("`--sizes 2`, --keep-column and a--b") == {"--sizes", "--keep-column"}


def test_the_manual_has_every_option_and_no_other():
    options = [option for command in get_command(app).commands.values() for option in command.params]
    flags = flags_in(" ".join(flag for option in options for flag in option.opts + option.secondary_opts))
    assert flags - flags_in("".join(page.read_text("utf-8") for page in PAGES)) == set()
    assert flags_in("".join(map(prose, PAGES))) - flags == {"--help", "--version"}


def anchors(page):
    """As GitHub makes them from the headings. `make docs` checks those of the built site."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
