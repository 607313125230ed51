"""A column as a file or a frame gives it, before it has a type."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from typing import Any

import numpy as np
import scipy

from ibplane._samples._target import is_missing
from ibplane._samples._typing._dates import seconds
from ibplane._samples._typing._numbers import FEW_VALUES, GAPS, MISSING, Numeral, number, split_unit
from ibplane._samples._typing._rules import RULES
from ibplane._samples._vectors import as_array
from ibplane._types import Floats, Longs

_SAMPLED = 300  # cells, by which a column is typed
_MOST_CELLS = 200_000_000  # of a sparse matrix that is to become a table


def cell_text(value: Any) -> str:
    """A cell as its user sees it: "" if it is empty, and a list as Python prints a list of strings."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | np.ndarray):
        return cell_text(value[0]) if len(value) == 1 else str([str(cell_text(one)) for one in value])
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating):
        return Numeral(str(value + 0).removesuffix(".0"))  # Spreadsheets store 1 as 1.0. -0.0 + 0 is 0.0.
    return str(value)


@dataclass(eq=False)
class Cells:
    """`values` are an array of numbers or of rows of them, or a list of strings or of any other values."""

    name: str  # "" if the column has none
    values: Any
    declared: bool = False  # whether the source says that they are categories

    def __post_init__(self) -> None:
        self.title = self.name  # A table calls it "column 3" if it has no name of its own.

    @classmethod
    def of(cls, name: str, series: Any) -> "Cells":
        """From an array, or from a column of pandas, Polars or Arrow."""
        stored = str(getattr(series, "dtype", None) or series.type).lower()
        values = np.asarray(series)
        if values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        elif values.dtype.kind == "M":
            values = values.astype("datetime64[us]").astype(object)
        values = values if values.dtype.kind in "biuf" else values.tolist()
        return cls(name, values, stored.startswith(("categor", "enum", "dictionary")))

    def take(self, rows: Any) -> "Cells":
        values = self.values[rows] if isinstance(self.values, np.ndarray) else [self.values[i] for i in rows]
        return Cells(self.name, values, self.declared)

    @cached_property
    def kind(self) -> str:
        """What the column holds: "number", "category", "date", "text", "id", "vector" or "empty"."""
        return next((kind for kind, rule in RULES if rule(self)), "id")

    @cached_property
    def size(self) -> int:
        """The number of different values."""
        return len(self.counts if self.floats is None else np.unique(self.floats[~np.isnan(self.floats)]))

    @cached_property
    def texts(self) -> list[str]:
        if set(map(type, self.values)) == {str}:
            return self.values
        return list(map(cell_text, self.values))

    @cached_property
    def coded(self) -> tuple[list[str], Longs]:
        """The different texts, and each row's index among them. Each text is then parsed only once."""
        index: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, self.texts), np.int64)
        return list(index), codes

    @cached_property
    def counts(self) -> Counter[str]:
        """The rows of each value that is not missing."""
        pairs = zip(self.coded[0], np.bincount(self.coded[1]).tolist(), strict=True)
        return Counter({text: rows for text, rows in pairs if text.strip().lower() not in MISSING})

    @cached_property
    def sample(self) -> list[str]:
        """Some cells that are not missing, from the whole column since it may be sorted."""
        step = len(self.values) // _SAMPLED
        spread = chain(self.values[::step] if step > 1 else (), self.values)
        present = (text for text in map(cell_text, spread) if text.strip().lower() not in MISSING)
        return list(islice(present, _SAMPLED))

    @cached_property
    def floats(self) -> Floats | None:
        """The values, if each is a number as programs write them. This is the quick way for most columns."""
        with suppress(ValueError, TypeError, OverflowError, IndexError):
            if np.ndim(self.values[0]) == 0:
                return np.array(self.values, np.float64)
        return None

    @cached_property
    def unit(self) -> str:
        """The one unit of many amounts, such as "13.5 kg". A few, such as "36 months", are categories."""
        units = set()
        for cell in self.sample if self.floats is None else ():
            if cell.strip().lower() not in GAPS and cell != "0":
                units.add(split_unit(cell)[1] if number(cell) is None else "")
            if "" in units or len(units) > 1:
                return ""
        return units.pop() if units and self.size > FEW_VALUES else ""

    def without(self, unit: str) -> "Cells":
        """The cells with this unit taken off. One in another unit stays as it is, and so is no number."""
        if not unit or self.floats is not None:
            return self
        texts, codes = self.coded
        pairs = zip(texts, map(split_unit, texts), strict=True)
        bare = Cells(self.name, [amount if own == unit else text for text, (amount, own) in pairs]).take(
            codes
        )
        bare.title = self.title
        return bare

    def numbers(self, decimal: str | None = ".") -> Floats:
        """NaN stands for a missing value, and infinity for a cell that is no number."""
        if self.floats is not None and (decimal != "," or isinstance(self.values, np.ndarray)):
            return self.floats
        return self._parsed(lambda text: number(text, decimal))

    def dates(self, day_first: bool) -> Floats:
        """Seconds since 1970. NaN stands for a missing value, and infinity for a cell that is no date."""
        return self._parsed(
            lambda text: np.nan if text.strip().lower() in GAPS else seconds(text.strip(), day_first)
        )

    def _parsed(self, parse: Callable[[str], float | None]) -> Floats:
        texts, codes = self.coded
        return np.array([np.inf if value is None else value for value in map(parse, texts)])[codes]


def is_frame(given: Any) -> bool:
    return len(getattr(given, "shape", ())) == 2 and hasattr(given, "columns")


def frame_cells(frame: Any) -> list[Cells]:
    """The columns of a pandas, Polars or Arrow frame. The numbers that pandas gives them are no names."""
    names = list(getattr(frame, "column_names", frame.columns))
    columns = (
        (column for _, column in frame.items()) if hasattr(frame, "items") else map(frame.__getitem__, names)
    )
    named = any(isinstance(name, str) for name in names)
    return [
        Cells.of(str(name).strip() if named else "", own) for name, own in zip(names, columns, strict=True)
    ]


def array_cells(given: Any) -> list[Cells]:
    """The columns of a dense or sparse array, a tensor or nested lists. They have no names."""
    if scipy.sparse.issparse(given):
        if np.prod(given.shape, dtype=float) > _MOST_CELLS:
            raise ValueError(
                f"a sparse matrix of shape {given.shape} is too large for a table; keep it as vectors"
            )
        given = given.toarray()
    given = as_array(given) if hasattr(given, "detach") else given
    array = given if isinstance(given, np.ndarray) else np.array(given, object)
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(f"a table needs rows and columns, not the shape {array.shape}; give a data frame")
    return [Cells.of("", values) for values in np.asarray(array).T]
