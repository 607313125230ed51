"""Finding the results that a run has saved."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from ibplane.analysis import load_result

RESULT = "result.json"


def _in_folder(folder: Path) -> list[Path]:
    """Its own result; or those of its subfolders, in the order in which the run's overview has them."""
    if (folder / RESULT).exists():
        return [folder / RESULT]
    overview = folder / "overview.csv"
    lines = overview.read_text("utf-8", "replace").splitlines()[1:] if overview.is_file() else []
    places = {line.partition(",")[0]: place for place, line in enumerate(lines)}

    def place(path: Path) -> int:
        return places.get(re.sub(r"-seed-\d+$", "", path.parent.name), len(places))

    if not (found := sorted(sorted(folder.glob(f"*/{RESULT}")), key=place)):
        raise ValueError(f"{folder} holds no {RESULT}; give the --out folder of compare, analyze or search")
    return found


def result_files(paths: list[Path]) -> list[Path]:
    """A result that is named twice counts once."""
    found = [file for path in paths for file in (_in_folder(path) if path.is_dir() else [path])]
    return list({file.resolve(): file for file in found}.values())


def listed_results(given: Any) -> list[Any]:
    """One result or many as a list, with each file or folder replaced by the results that it holds."""
    results: list[Any] = []
    for one in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        results += map(load_result, result_files([Path(one)])) if isinstance(one, str | PathLike) else [one]
    return results
