"""Run the manual's examples. `python docs/examples.py` writes their outputs into the pages again.

A page's `python` blocks always run, in order and in one namespace. Two comments do the rest:

- `<!-- run -->` before an `sh` block runs its `ibplane` commands too.
- `<!-- output -->` before a `text` block says that it quotes what the last block printed. With numbers, as in
  `<!-- output 2 3 -->`, it quotes only those paragraphs.
"""

import contextlib
import io
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt

from ibplane.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^(?:<!-- (run|output)([\d ]*) -->\n)?```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    mark: str | None
    paragraphs: list[int]
    language: str
    text: str
    span: tuple[int, int]  # of `text` in the page


def blocks(page: Path) -> list[Block]:
    return [
        Block(
            found[1], [int(number) for number in (found[2] or "").split()], found[3], found[4], found.span(4)
        )
        for found in _BLOCK.finditer(page.read_text("utf-8"))
    ]


def commands(block: Block) -> list[list[str]]:
    """The arguments of each `ibplane` command in an `sh` block, without any redirection."""
    lines = block.text.replace("\\\n", "").splitlines()
    return [
        shlex.split(line.partition(" > ")[0], comments=True)[1:]
        for line in lines
        if line.startswith("ibplane ")
    ]


def _printed(block: Block, names: dict[str, Any]) -> str:
    stream = io.TextIOWrapper(buffer := io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(stream):
        if block.language == "python":
            exec(block.text, names)
        else:
            for arguments in commands(block):
                try:
                    main(arguments)
                except SystemExit as stop:
                    if stop.code:
                        raise RuntimeError(f"ibplane {shlex.join(arguments)} failed") from None
    plt.close("all")
    return buffer.getvalue().decode()


def outputs(page: Path) -> Iterator[tuple[Block, str]]:
    """Run a page in a temporary folder. Yields each block that quotes an output, with what it should hold."""
    names, printed = {"__name__": "example"}, ""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for block in blocks(page):
            if block.language == "python" or block.mark == "run":
                printed = _printed(block, names)
            elif block.mark == "output":
                paragraphs = printed.rstrip("\n").split("\n\n")
                chosen = [paragraphs[number - 1] for number in block.paragraphs] or paragraphs
                yield block, "\n\n".join(chosen) + "\n"


def renew(page: Path) -> None:
    text = page.read_text("utf-8")
    for block, printed in reversed(list(outputs(page))):
        text = text[: block.span[0]] + printed + text[block.span[1] :]
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if any(block.mark == "output" for block in blocks(page)):
            renew(page)
