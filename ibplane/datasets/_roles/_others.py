"""Which columns hold the split, the groups and the time."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import (
    FEW_VALUES,
    TIME_NAMES,
    Cells,
    ColumnType,
    ends_with,
    find_groups,
    is_named,
    name_key,
    time_blocks,
    words,
)
from ibplane._types import Floats
from ibplane.datasets._clues import has_word, split_name
from ibplane.datasets._roles._samples import numbered_block
from ibplane.datasets._table import of_kind, only, titles
from ibplane.datasets._words import option

_FEWEST_COORDINATES = 8  # so many numbered columns are measurements, and none of them is the groups
_TIME_WORDS = words("time timestamp utc unix elapsed seconds")  # wherever they stand, as in "Time (s)"
_CLOCK = re.compile(r"\d\d?:\d\d[:.\d]*(?: ?[AaPp][Mm])?")
_EARLIEST_STAMP = 9e8  # seconds since 1970, which is in 1998; no duration is so long
_FEWEST_TIMES = 10  # two for each of five folds
# Only the order of the times matters, so every month may have 31 days.
_SECONDS = {"year": 372 * 86_400, "month": 31 * 86_400, "day": 86_400, "hour": 3600, "minute": 60}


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
    return candidates.get(find_groups(columns, _labels(label)) or "")


def _labels(label: Cells) -> NDArray[Any]:
    """Floats for a numeric label. Classes are numbered, and a missing one is -1."""
    is_number = label.kind == "number" and label.size > FEW_VALUES
    return np.nan_to_num(label.numbers()) if is_number else ColumnType("category").read(label).values


def is_birth_date(cells: Cells) -> bool:
    """Such a date is a feature, as an age is. It does not say when the row arose."""
    return cells.kind == "date" and has_word(cells.name, words("birth birthday birthdate born dob"))


def time_column(free: list[Cells], label: Cells) -> Cells | None:
    """A column of dates, or else one that is named as a time and by which the rows are sorted.

    Of several, it is the first along which the labels drift.
    """
    found = [cells for cells in of_kind(free, "date") if not is_birth_date(cells)]
    for cells in free:
        named = ends_with(cells.name, TIME_NAMES) or has_word(cells.name, _TIME_WORDS)
        if named and (cells.floats is not None or _is_clock(cells)):
            times = _own_times(cells, cells)
            steps = np.diff(times[~np.isnan(times)])
            are_stamps = cells.floats is not None and (cells.kind == "id" or times.min() > _EARLIEST_STAMP)
            found += [cells] if are_stamps or (steps >= 0).all() or (steps <= 0).all() else []
    if len(found) > 1:
        labels = _labels(label)
        classes = (labels > np.median(labels)).astype(np.int64) if labels.dtype.kind == "f" else labels + 1
        for cells in found:
            if time_blocks(row_times(free, cells, cells), classes, np.arange(len(classes))) is not None:
                return cells
    return next(iter(found), None)


def _is_clock(cells: Cells) -> bool:
    return cells.floats is None and bool(cells.sample) and all(map(_CLOCK.fullmatch, cells.sample))


def _own_times(cells: Cells, first: Cells) -> Floats:
    own = ColumnType.of(first)
    if _is_clock(first):
        values = Cells("", [text and f"1970-01-01 {text}" for text in cells.texts]).dates(day_first=False)
    elif own.kind == "date":
        values = cells.dates(own.day_first)
    elif own.kind == "number" or first.floats is not None:
        values = cells.numbers()
    else:
        raise ValueError(f"{titles([first])} holds no dates or numbers; give another {option('time_column')}")
    return np.where(np.isinf(values), np.nan, values)


def row_times(columns: list[Cells], cells: Cells, first: Cells) -> Floats:
    """The times of `cells`. `first` is the same column in the first table, and shows how they are written.

    A few years or days are too few to deal, so finer columns, such as the month or the clock, are added.
    """
    times, is_year = _own_times(cells, first), is_named(first.name, {"year"})
    if first.size >= _FEWEST_TIMES or not (is_year or first.kind == "date"):
        return times
    times = times * _SECONDS["year"] if is_year else times
    for finer in columns:
        unit = name_key(finer.name)
        if unit == "time" and _is_clock(finer):
            times = times + _own_times(finer, finer)
        elif unit in ("hour", "minute", *(("month", "day") if is_year else ())) and finer.floats is not None:
            times = times + _SECONDS[unit] * finer.floats
    return times
