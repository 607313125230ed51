"""The ordered rules that type a column, and the reading of a column as its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._typing._categories import Column, categories, compact
from ibplane._samples._typing._cells import Cells, as_vector, cell_text, recur
from ibplane._samples._typing._dates import is_day_first, seconds
from ibplane._samples._typing._names import HEADING_NAMES, TEXT_NAMES, TIME_NAMES, ends_with, name_words
from ibplane._samples._typing._numbers import GAPS, decimal_evidence, find_markers, number, readings

FEW_VALUES = 20  # so many numbers are always classes, as ratings are: a scale to 10 in half steps has 19

# fmt: off
_ID_NAMES = {
    "id", "idx", "index", "key", "row", "rowname", "code", "number", "no", "nr", "num", "serial", "ref",
    "patient", "subject", "customer", "user", "case", "sample", "record", "account", "participant", "obs",
}
# fmt: on
_NEARLY_DISTINCT = 0.85  # of the rows; UCI's breast-cancer table repeats 8% of its ids
_FEWEST_UNNAMED = 30  # rows, to show an id that has no telling name
_LONGEST_CATEGORY = 50  # characters, on average
_LONGEST_NAME = 6  # words, on average
_MOST_TOKENS = 16  # so few whole numbers in a cell may be a text of numbered tokens, or a row's labels
# Thai, Chinese and Japanese have no spaces: there, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\d\u0e00-\u0eff\u3040-\u9fff]{2,}\S*")


def _holds_lists(cells: Cells) -> bool:
    some = [cell for cell in cells.values[:30] if cell is not None]
    lists = [as_vector(cell.replace("...", "") if isinstance(cell, str) else cell) for cell in some]
    sizes = [len(one) for one in lists if one is not None and len(one) > 1]
    if 2 * len(sizes) <= len(some):
        return False
    bare = all(isinstance(cell, str) and re.fullmatch(r"[\d\s,;]*", cell) for cell in some)
    return not (bare and (len(set(sizes)) > 2 or max(sizes) <= _MOST_TOKENS))


def _holds_numbers(cells: Cells) -> bool:
    """Whether the cells are meant as numbers, though one may be faulty. "2, 3, 4, more" are categories."""
    if cells.floats is not None:
        return True
    values = [cell.strip() for cell in cells.sample if cell.strip().lower() not in GAPS]
    numerals = [cell for cell in values if number(cell) is not None]
    if 2 * len(numerals) <= len(values):
        return False
    if len(numerals) == len(values) or not all(cell.lstrip("-").isdecimal() for cell in numerals):
        return True
    few = len(cells.counts) <= FEW_VALUES and recur(cells.counts)
    return not few and len(values) - len(numerals) <= max(1, len(values) / 10)


def _whole_numbers(cells: Cells) -> NDArray[Any]:
    """The numbers of a column, or none unless they are all whole."""
    values = cells.numbers() if _holds_numbers(cells) else np.empty(0)
    values = values[np.isfinite(values)]
    return values[:0] if (values % 1).any() else values


def _numbers_the_rows(cells: Cells) -> bool:
    """Whether whole numbers only tell the rows apart: they count them, or their name suggests ids."""
    values = _whole_numbers(cells)
    if len(values) < 2:
        return False
    if ends_with(cells.name, TIME_NAMES) and values.min() > max(
        1e7, np.ptp(values)
    ):  # 20240131, or seconds since 1970
        return True
    share, words = len(np.unique(values)) / len(values), name_words(cells.name) or [""]
    if ends_with(cells.name, _ID_NAMES) or words[0] in ("id", "index", "unnamed"):
        return share >= (0.5 if "id" in words else _NEARLY_DISTINCT)
    if len(values) >= _FEWEST_UNNAMED and share == 1 and np.ptp(values) < 1.5 * len(values):
        return True  # a numbering, whose rows may have been shuffled or filtered
    return len(values) > 4 and bool((np.diff(values) == 1).all())


def _numbers_categories(cells: Cells) -> bool:
    """Recurring numbers such as a store_id name things, and are no amounts."""
    return ends_with(cells.name, {"id"}) and len(_whole_numbers(cells)) > 0


def _holds_dates(cells: Cells) -> bool:
    values = [cell.strip() for cell in cells.sample[:30] if cell.strip().lower() not in GAPS]
    return sum(seconds(cell) is not None for cell in values) > 0.8 * len(values)


def _is_named_text(cells: Cells) -> bool:
    """Under the name of a text, cells need only have spaces. Addresses under "email" have none."""
    return ends_with(cells.name, TEXT_NAMES) and fmean(" " in cell.strip() for cell in cells.sample) > 0.25


def is_prose(cells: Cells) -> bool:
    """Whether the cells have several words, and are not the names of people, places or things."""
    joined = " ".join(cell[:200] for cell in cells.sample)
    words = _WORD.findall(joined)
    length = len(words) / max(len(cells.sample), 1)
    if length < 2.5 or sum(map(str.isdigit, joined)) > len(joined) / 3:
        return False
    capitals = fmean(word.lstrip("(\"'").istitle() for word in words)
    names = ends_with(cells.name, {"name", "address"}) or (
        capitals > 0.8 and not ends_with(cells.name, HEADING_NAMES)
    )
    return not (names and length <= _LONGEST_NAME)


def _holds_categories(cells: Cells) -> bool:
    """Whether the values recur. Prose must be the few answers of a form, since texts can have copies too."""
    if fmean(map(len, cells.sample)) > _LONGEST_CATEGORY and len(set(cells.sample)) > FEW_VALUES:
        return False
    distinct, rows = len(cells.counts), cells.counts.total()
    if distinct > max(FEW_VALUES, rows / 10) and is_prose(cells):
        return False
    return 2 * distinct <= rows or recur(cells.counts)


# The first rule that a column meets gives its kind. What meets none, such as a name or an address, is an id.
_RULES: list[tuple[str, Callable[[Cells], Any]]] = [
    ("vector", _holds_lists),
    ("empty", lambda cells: not cells.sample if cells.floats is None else np.isnan(cells.floats).all()),
    ("category", lambda cells: cells.declared and not _holds_dates(cells)),
    ("id", _numbers_the_rows),
    ("category", _numbers_categories),
    ("number", _holds_numbers),
    ("date", _holds_dates),
    ("text", _is_named_text),
    ("category", _holds_categories),
    ("text", is_prose),
]


def kind_of_cells(cells: Cells) -> str:
    return next((kind for kind, rule in _RULES if rule(cells)), "id")


class CellError(ValueError):
    """A cell cannot be read as its column's type. The reader of files adds the line and the remedy."""

    def __init__(self, cells: Cells, row: int, fault: str) -> None:
        text = cell_text(cells.values[row])
        self.row, self.fault = row, fault
        self.two_readings = len(set(readings(text).values())) > 1
        self.start = f"{cells.title!r} is {repr(text)[:40] if text.strip() else 'empty'}"
        super().__init__(f"{self.start} in row {row + 1}, which {fault}; mend it, or leave the column out")


@dataclass(frozen=True)
class ColumnType:
    """What was decided of a column. A model stores it, so that later rows are read as the fitted ones."""

    kind: str  # "number", "date", "category" or "vector"
    decimal: str | None = None  # None if nothing showed the mark
    day_first: bool = False
    markers: tuple[float, ...] = ()  # the numbers that stand for a missing one

    def read(self, cells: Cells) -> Column:
        if self.kind == "category":
            return categories(cells.title, cells.texts)
        if self.kind == "vector":
            return Column(cells.title, _stacked(cells))
        values = dates(cells, self.day_first) if self.kind == "date" else self._numbers(cells)
        if np.isinf(values).any():
            raise CellError(cells, int(np.isinf(values).argmax()), f"is no {self.kind}")
        return Column(
            cells.title, np.where(np.isin(values, self.markers), np.nan, values) if self.markers else values
        )

    def _numbers(self, cells: Cells) -> NDArray[Any]:
        if self.decimal == "," or (self.decimal and cells.floats is None):
            needed, ambiguous = decimal_evidence(cells.sample)
            if ambiguous and needed - {self.decimal} and not isinstance(cells.values, np.ndarray):
                raise CellError(cells, cells.texts.index(ambiguous), "could be two numbers")
        return cells.numbers(self.decimal)


def dates(cells: Cells, day_first: bool) -> NDArray[Any]:
    """Seconds since 1970. NaN stands for a missing value, and infinity for a cell that is no date."""
    found = {text: seconds(text.strip(), day_first) for text in set(cells.texts)}
    for text in [text for text, value in found.items() if value is None]:
        found[text] = np.nan if text.strip().lower() in GAPS else np.inf
    return np.array([found[text] for text in cells.texts], np.float64)


def _stacked(cells: Cells) -> NDArray[Any]:
    vectors: list[Any] = list(map(as_vector, cells.values))
    for row, vector in enumerate(vectors):
        if vector is None:
            cut = "..." in cell_text(cells.values[row])
            raise CellError(cells, row, "was cut short by '...'" if cut else "is no list of numbers")
        if len(vector) != len(vectors[0]):
            raise CellError(
                cells, row, f"has {len(vector):,} numbers where the first has {len(vectors[0]):,}"
            )
    values = np.array(vectors)
    return compact(values) if values.dtype == np.float64 else values


def decimal_marks(columns: Sequence[Cells], usual: str | None) -> list[str | None]:
    """Each column's decimal mark: as its own cells show, else as the other columns do, else the usual one."""
    some = [cells.sample[: 20_000 // len(columns) + 10] if len(columns) < 2_000 else [] for cells in columns]
    needed = [decimal_evidence(own)[0] for own in some]
    shown = set().union(*needed)
    marks = []
    for cells, own in zip(some, needed, strict=True):
        if len(own or shown) == 1:
            marks.append(min(own or shown))
        else:  # A point in every cell is a decimal point, as programs write it.
            marks.append("." if cells and all("." in cell for cell in cells) else usual)
    return marks


def column_type(cells: Cells, kind: str, decimal: str | None) -> ColumnType:
    """How a column of this kind is read as a feature. Ids and texts can only be numbers or categories."""
    if kind == "date":
        return ColumnType(kind, day_first=is_day_first(cells.counts))
    if kind in ("number", "empty") or (kind == "id" and _holds_numbers(cells)):
        return ColumnType("number", decimal, markers=find_markers(cells.numbers(decimal)))
    return ColumnType("vector" if kind == "vector" else "category")
