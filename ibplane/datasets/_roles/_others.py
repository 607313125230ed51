"""Which columns hold the split, the groups and the time."""

import numpy as np

from ibplane._samples import (
    FEW_VALUES,
    TIME_NAMES,
    Cells,
    ColumnType,
    ends_with,
    find_groups,
    is_named,
    words,
)
from ibplane.datasets._clues import has_word, split_name
from ibplane.datasets._roles._samples import numbered_block
from ibplane.datasets._table import of_kind, only
from ibplane.datasets._words import option

_FEWEST_COORDINATES = 8  # so many numbered columns are measurements, and none of them is the groups


def split_column(free: list[Cells]) -> Cells | None:
    found = []
    for cells in of_kind(free, "category", "id"):
        parts = set(map(split_name, cells.sample))
        if any(parts) if is_named(cells.name, {"split"}) else all(parts) and cells.size > 1:
            found.append(cells)
    return only(found, "split", option("split_column")) if found else None


def group_column(free: list[Cells], label: Cells) -> Cells | None:
    block = set(numbered_block(free)[1])
    candidates = {
        cells.title: cells
        for cells in of_kind(free, "number", "category", "id")
        if cells.size < len(cells.values) and not (cells in block and len(block) >= _FEWEST_COORDINATES)
    }
    if not candidates:
        return None
    columns = (
        (title, np.nan_to_num(cells.numbers(), nan=np.nan), None)
        if cells.kind == "number"
        else ColumnType("category").read(cells)
        for title, cells in candidates.items()
    )
    is_number = label.kind == "number" and label.size > FEW_VALUES
    labels = np.nan_to_num(label.numbers()) if is_number else ColumnType("category").read(label).values
    return candidates.get(find_groups(columns, labels) or "")


def is_birth_date(cells: Cells) -> bool:
    """Such a date is a feature, as an age is. It does not say when the row arose."""
    return cells.kind == "date" and has_word(cells.name, words("birth birthday birthdate born dob"))


def time_column(free: list[Cells]) -> Cells | None:
    """A column of dates, or else one of numbers that is named as a time and never falls."""
    found = [cells for cells in of_kind(free, "date") if not is_birth_date(cells)]
    for cells in free:
        if cells.floats is not None and ends_with(cells.name, TIME_NAMES):
            found += [cells] if cells.kind == "id" or (np.diff(cells.floats) >= 0).all() else []
    return next(iter(found), None)
