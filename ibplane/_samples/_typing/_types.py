"""What is decided of a column once, and the reading of its cells by that decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._typing._categories import Column, categories, compact
from ibplane._samples._typing._cells import Cells, cell_text
from ibplane._samples._typing._dates import is_day_first
from ibplane._samples._typing._numbers import as_vector, find_markers, is_ambiguous, needed_marks
from ibplane._samples._typing._rules import holds_numbers


class CellError(ValueError):
    """A cell cannot be read as its column's type. The reader of files gives its line, and the remedy."""

    def __init__(self, cells: Cells, row: Any, fault: str) -> None:
        self.row, self.text = row, cell_text(cells.values[row])
        self.sentence = f"{cells.title!r} is {self.text!r:.40} in {{place}}, which {fault}"
        super().__init__(self.sentence.replace("{place}", f"row {row + 1}") + "; mend it")


@dataclass(frozen=True)
class ColumnType:
    """A model stores one for each column, so that later rows are read as the fitted ones were."""

    kind: str  # "number", "date", "category" or "vector"
    decimal: str | None = None  # None if nothing showed the mark
    day_first: bool = False
    markers: tuple[float, ...] = ()  # the numbers that stand for a missing one
    percent: bool = False  # whether the cells were percentages of at most 100%
    unit: str = ""  # such as "kg", if the cells had one

    @classmethod
    def of(cls, cells: Cells, decimal: str | None = ".") -> Self:
        """How a column is read as a feature. Ids and texts can only be numbers or categories."""
        if cells.kind in ("number", "empty") or (cells.kind == "id" and holds_numbers(cells)):
            values = cells.without(cells.unit).numbers(decimal)
            percent = {cell.strip()[-1:] for cell in cells.sample} == {"%"} and not (abs(values) > 1).any()
            return cls("number", decimal, markers=find_markers(values), percent=percent, unit=cells.unit)
        if cells.kind == "date":
            return cls("date", day_first=is_day_first(cells.counts))
        return cls("vector" if cells.kind == "vector" else "category")

    def read(self, cells: Cells) -> Column:
        if self.kind == "category":
            return categories(cells.title, *cells.coded)
        if self.kind == "vector":
            rows = cells.values if getattr(cells.values, "ndim", 1) == 2 else _stacked(cells)
            return Column(cells.title, compact(rows) if rows.dtype == np.float64 else rows)
        given, cells = cells, cells.without(self.unit)
        values = cells.dates(self.day_first) if self.kind == "date" else self._numbers(cells)
        for row in np.flatnonzero(np.isinf(values)):
            wanted = f"amount in {self.unit!r}" if self.unit else self.kind
            fault = "could be two numbers" if is_ambiguous(cells.texts[row]) else f"is no {wanted}"
            raise CellError(cells, row, fault)
        for row in np.flatnonzero(abs(values) > 1) if self.percent else ():
            if "%" not in cells.texts[row]:
                raise CellError(cells, row, "lacks the % that the fitted rows had")
        for row in np.flatnonzero(abs(values) > 0) if self.unit else ():
            if given.texts[row] == cells.texts[row]:  # Beside 1.2k, a bare 950 is far less.
                raise CellError(cells, row, f"lacks the unit {self.unit!r} of the other rows")
        return Column(cells.title, np.where(np.isin(values, self.markers), np.nan, values))

    def _numbers(self, cells: Cells) -> NDArray[Any]:
        if (self.decimal == "," or cells.floats is None) and needed_marks(cells.sample) - {self.decimal}:
            for text in filter(is_ambiguous, cells.sample):  # Other cells contradict the decimal mark.
                raise CellError(cells, cells.texts.index(text), "could be two numbers")
        return cells.numbers(self.decimal)


def _stacked(cells: Cells) -> NDArray[Any]:
    vectors: list[Any] = list(map(as_vector, cells.values))
    for row, vector in enumerate(vectors):
        if vector is None:
            raise CellError(cells, row, "is no list of numbers, or was cut short by '...'")
        if len(vector) != len(vectors[0]):
            raise CellError(
                cells, row, f"has {len(vector):,} numbers where the first has {len(vectors[0]):,}"
            )
    return np.array(vectors)


def decimal_marks(columns: Sequence[Cells], usual: str | None) -> list[str | None]:
    """Each column's decimal mark: as its own cells show, else as the other columns do, else the usual one."""
    most = 20_000 // (len(columns) + 1) + 3
    samples = [
        cells.without(cells.unit).sample[:most] if cells.kind in ("number", "id") else [] for cells in columns
    ]
    needed = list(map(needed_marks, samples))
    shown, marks = set[str]().union(*needed), []
    for sample, own in zip(samples, needed, strict=True):
        # A point in every cell is a decimal point, as programs write it.
        otherwise = "." if all("." in cell for cell in sample) else usual
        marks.append(min(own or shown) if len(own or shown) == 1 else otherwise)
    return marks
