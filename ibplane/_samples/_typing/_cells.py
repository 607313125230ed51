"""A column as a file or a frame gives it, before it has a type."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples._target import is_missing
from ibplane._samples._typing._numbers import MISSING, Numeral, number
from ibplane._samples._vectors import as_array
from ibplane._types import Floats

_SAMPLED = 300  # cells, by which a column is typed
_MOST_CELLS = 200_000_000  # of a sparse matrix that is to become a table

# A list of numbers, as Python, NumPy or PyTorch prints it, or as at least four numbers side by side.
_BRACKETED = re.compile(
    r"\s*(?:array\(|tensor\()?[\[({]+\s*([-+\d.][^\[\](){}]*)[\])}]+(?:,\s*\w+=\S+)*\)?\s*"
)
_BARE = re.compile(r"\s*((?:[-+]?\d[\d.eE+-]*+[\s,;]++){3,}+[-+]?\d[\d.eE+-]*)\s*")
_TYPED = re.compile(r"(?:np\.|numpy\.|tensor|Decimal)\w*\('?([-+\w.]+)'?\)")  # as np.float32(0.5)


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


def as_vector(cell: Any) -> NDArray[Any] | None:
    """A list of numbers, also as a CSV file spells it; None for anything else."""
    if isinstance(cell, str):
        match = _BRACKETED.fullmatch(_TYPED.sub(r"\1", cell) if "(" in cell else cell) or _BARE.fullmatch(
            cell
        )
        cell = match and re.sub("[,;]", " ", match[1]).split()
    if isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf":
        return cell.ravel()
    with suppress(ValueError, TypeError):
        if isinstance(cell, list | tuple) and cell:
            return np.array(cell, np.float64).ravel()
    return None


@dataclass(eq=False)
class Cells:
    """`values` are an array of numbers, or a list of strings or of any other values."""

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
        if values.dtype.kind not in "biuf" or values.ndim > 1:
            values = list(values) if values.ndim > 1 else values.tolist()
        return cls(name, values, stored.startswith(("categor", "enum", "dictionary")))

    def take(self, rows: list[int]) -> "Cells":
        values = self.values[rows] if isinstance(self.values, np.ndarray) else [self.values[i] for i in rows]
        return Cells(self.name, values, self.declared)

    @cached_property
    def texts(self) -> list[str]:
        if set(map(type, self.values)) == {str}:
            return self.values
        return list(map(cell_text, self.values))

    @cached_property
    def counts(self) -> Counter[str]:
        """The rows of each value that is not missing."""
        every = Counter(self.texts)
        return Counter({text: rows for text, rows in every.items() if text.strip().lower() not in MISSING})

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

    def numbers(self, decimal: str | None = ".") -> Floats:
        """NaN stands for a missing value, and infinity for a cell that is no number."""
        if self.floats is not None and (decimal != "," or isinstance(self.values, np.ndarray)):
            return self.floats
        found = {text: number(text, decimal) for text in set(self.texts)}
        return np.array([np.inf if found[text] is None else found[text] for text in self.texts], np.float64)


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
    if sparse.issparse(given) and np.prod(given.shape, dtype=float) > _MOST_CELLS:
        raise ValueError(
            f"a sparse matrix of shape {given.shape} is too large for a table; keep it as vectors"
        )
    if sparse.issparse(given) or hasattr(given, "detach"):
        given = given.toarray() if sparse.issparse(given) else as_array(given)
    array = given if isinstance(given, np.ndarray) else np.array(given, object)
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(f"a table needs rows and columns, not the shape {array.shape}; give a data frame")
    return [Cells.of("", values) for values in np.asarray(array).T]


def recur(counts: Counter[str]) -> bool:
    """Whether nearly all rows repeat a value. By Good and Turing, a new row then brings no new one."""
    rows, once = counts.total(), list(counts.values()).count(1)
    return len(counts) < rows and once <= max(min(3, rows // 2), rows / 10)
