"""What `plot` and `table` share: finding saved results, and the author's names for what they hold."""

import re
from pathlib import Path
from typing import Annotated

import typer

_RESULT = "result.json"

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


def _in_folder(folder: Path) -> list[Path]:
    """Its own result; or those of its subfolders, in the order in which the run's overview has them."""
    if (folder / _RESULT).exists():
        return [folder / _RESULT]
    overview = folder / "overview.csv"
    lines = overview.read_text("utf-8", "replace").splitlines()[1:] if overview.is_file() else []
    places = {line.partition(",")[0]: place for place, line in enumerate(lines)}

    def place(path: Path) -> int:
        return places.get(re.sub(r"-seed-\d+$", "", path.parent.name), len(places))

    if not (found := sorted(sorted(folder.glob(f"*/{_RESULT}")), key=place)):
        raise ValueError(f"{folder} holds no {_RESULT}; give the --out folder of compare, analyze or search")
    return found


def result_files(paths: list[Path]) -> list[Path]:
    """A result that is named twice counts once."""
    found = [file for path in paths for file in (_in_folder(path) if path.is_dir() else [path])]
    return list({file.resolve(): file for file in found}.values())
