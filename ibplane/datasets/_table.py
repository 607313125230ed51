"""The table that every format gives, and words for messages about it."""

import numbers
import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ibplane.datasets._clues import ID_NAMES, are_labels, are_numbers, filled, name_words
from ibplane.datasets._words import listing

SAMPLE_ROWS = 3_000
_SAMPLE_CELLS = 100_000

Row = Sequence[Any]
Item = TypeVar("Item")


class NoLabel(str):
    """An empty label that knows why it is empty."""

    reason: str

    def __new__(cls, reason: str) -> "NoLabel":
        label = super().__new__(cls)
        label.reason = reason
        return label


@dataclass(kw_only=True)
class RawTable:
    """A file's data rows, or a piece of them. Those of a CSV file may be shorter or longer than `names`."""

    names: list[str]  # "" for a column without a name
    rows: list[Row]
    numbers: Sequence[int]  # where the user finds each row, counted in `unit`
    unit: str
    vectors: Any = None  # a matrix that the file holds as such, with a row for each of `rows`
    indexed: bool = False  # the file gives only the indices that it uses of `vectors`, and not its width
    stated: dict[str, str] = field(default_factory=dict)  # options that the file itself sets
    separator: str | None = None  # with the space that follows it, if one does
    lines: dict[int, str] = field(default_factory=dict)  # by number, those with other spacing than that
    header: Row | None = None
    waiting: list[int] = field(default_factory=list)  # the numbers of empty rows at the end so far
    categorical: Collection[str] = ()  # the columns that the file declares to be categories
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def place(self, index: int) -> str:
        return f"{self.unit} {self.numbers[index]}"

    def title(self, column: int) -> str:
        name = self.names[column]
        return repr(name) if name and self.names.count(name) == 1 else f"column {column + 1}"

    @cached_property
    def sampled_rows(self) -> Sequence[Row]:
        """Some rows, drawn from the whole table since it may be sorted by class."""
        width = len(self.names)
        rows = sample(self.rows, width)
        return [row for row in rows if not any(row[width:])] or rows

    @cached_property
    def samples(self) -> list[list[str]]:
        """Each column's cells in those rows."""
        columns = (column_of(self.sampled_rows, index) for index in range(len(self.names)))
        return [[cell_text(cell) or "" for cell in column] for column in columns]

    def examples(self, columns: Iterable[int]) -> str:
        """These columns' titles, each with a value."""
        values = {index: (filled(self.samples[index]) or [""])[0][:20] for index in columns}
        return listing(
            (self.title(i) + f" (such as {value!r})" * bool(value) for i, value in values.items()), 15
        )

    def only(self, candidates: list[int], role: str, remedy: str) -> int:
        if len(candidates) > 1:
            raise ValueError(
                f"several columns could be the {role}: {self.examples(candidates)}; give {remedy}"
            )
        return candidates[0]

    def has_word(self, column: int, words: set[str]) -> bool:
        return not words.isdisjoint(name_words(self.names[column]))

    def has_classes(self, column: int) -> bool:
        values = filled(self.samples[column])
        return len(values) >= len(self.sampled_rows) / 2 and len(set(values)) > 1 and are_labels(values)

    def worded(self, columns: Iterable[int]) -> list[int]:
        """Those that hold neither numbers nor ids."""
        return [i for i in columns if not are_numbers(self.samples[i]) and not self.has_word(i, ID_NAMES)]


def sample(items: Sequence[Item], width: int = 1) -> Sequence[Item]:
    size = min(SAMPLE_ROWS, max(300, _SAMPLE_CELLS // max(width, 1)))
    return items if len(items) <= size else random.Random(0).sample(items, size)


def column_of(rows: Iterable[Row], index: int) -> list[Any]:
    return [row[index] if index < len(row) else "" for row in rows]


def cell_text(value: Any) -> str | None:
    """A cell as its user sees it: "" if it is empty, None if it holds several values."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict | np.ndarray):
        several = len(value) > 1 or isinstance(value, dict)
        return None if several else cell_text(value[0] if len(value) else None)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value != value:
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return str(value).removesuffix(".0") if value else "0"  # Spreadsheets store 1 as 1.0.
    return str(value)
