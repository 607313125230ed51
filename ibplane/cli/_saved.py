"""What `plot` and `table` share: their arguments, and the author's names for what they hold."""

from pathlib import Path
from typing import Annotated

import typer

Saved = Annotated[
    list[Path],
    typer.Argument(metavar="DIR...", help="Folders that hold results, or their result.json files."),
]
Names = Annotated[
    list[str] | None,
    typer.Option(metavar="SCHEME=TEXT", help="Show a scheme or a dataset under another name. Repeatable."),
]
Math = Annotated[bool, typer.Option("--math", help="Typeset what you wrote between dollar signs.")]


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    parts = [pair.partition("=") for pair in given or ()]
    for name, sign, _ in parts:
        if not sign:
            raise ValueError(f"{option} {name} lacks an =; give the scheme, =, and then its {option[2:]}")
    return {name: value for name, _, value in parts}
