"""The columns of a table: how they come out of a data frame, and when they are an embedding instead."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples._target import is_missing
from ibplane._samples._vectors import as_array

MISSING_MARKS = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}

_EMBEDDING_STEM = re.compile(r"[\W_]*(e|emb\w*|vec\w*|dim\w*|\w+_(emb|embedding|vec|vector|dim))[\W_]*")
_EMBEDDING_COLUMNS = 64  # the smallest usual embedding; a table's numbered indicators are seldom so many
_MOST_COLUMNS = 1_000  # more columns of numbers are measurements of one kind, such as genes or word counts
_MOST_CELLS = 200_000_000  # of a sparse matrix that is to become a table


class Column(NamedTuple):
    name: str
    values: NDArray[Any]  # numbers with NaN, or else indices into `levels` with -1
    levels: tuple[str, ...] | None = None

    def spelt(self, row: int) -> str:
        value = self.values[row]
        if self.levels is not None:
            return self.levels[value] if 0 <= value < len(self.levels) else "?"
        return "?" if np.isnan(value) else f"{value:.7g}"


def is_embedding(numeric: Sequence[str], n_categories: int, has_gaps: Callable[[], bool]) -> bool:
    """The one rule that tells an embedding from a table, by the names of the columns of numbers.

    No value's size counts, so that a column's unit cannot change the answer.
    """
    stems = Counter(re.sub(r"\d+", "", name).lower() for name in numeric if re.search(r"\d|^$", name))
    stem, numbered = stems.most_common(1)[0] if stems else ("", 0)
    if _EMBEDDING_STEM.fullmatch(stem) and 2 * numbered > len(numeric) + n_categories:
        return True
    wide = numbered >= _EMBEDDING_COLUMNS or len(numeric) > _MOST_COLUMNS
    return (wide or (numbered == len(numeric) and not n_categories)) and not has_gaps()


def compact(values: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in the smallest usual type that holds them exactly."""
    for kind in np.int8, np.uint8, np.float32:
        with np.errstate(invalid="ignore", over="ignore"):
            if np.array_equal(smaller := values.astype(kind), values, equal_nan=kind is np.float32):
                return smaller
    return values


def categories(name: str, cells: Sequence[Any]) -> Column:
    """A column of any values. Those that differ only by spacing, NULs or Unicode form are one category."""
    spelt = {cell: "" if is_missing(cell) else _spelt(cell) for cell in set(cells)}
    levels = tuple(sorted(set(spelt.values()) - MISSING_MARKS))
    places = {level: index for index, level in enumerate(levels)}
    codes = {cell: places.get(level, -1) for cell, level in spelt.items()}
    return Column(name, np.fromiter(map(codes.__getitem__, cells), _code_type(levels), len(cells)), levels)


def _spelt(cell: Any) -> str:
    """A gap turns a column of whole numbers into floats, whose categories must stay the same."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return " ".join(unicodedata.normalize("NFKC", str(cell)).replace("\0", "").split())


def loosely(category: str) -> str:
    """Equal for categories that may be one, since they differ only by case or a final period."""
    return category.casefold().rstrip(".")


def _code_type(levels: Sequence[str]) -> np.dtype[Any]:
    return np.min_scalar_type(-len(levels) - 1)


def as_categories(column: Column, levels: tuple[str, ...] | None = None) -> Column:
    """The column as categories. With `levels`, any other category is one past the last of them."""
    if column.levels is None:
        column = categories(column.name, column.values.tolist())
    if levels is None:
        return column
    places = {level: index for index, level in enumerate(levels)}
    codes = [places.get(level, len(levels)) for level in column.levels or ()]
    return Column(column.name, np.array([*codes, -1], _code_type(levels))[column.values], levels)


def as_numbers(column: Column) -> Column:
    if column.levels is None:
        return column
    truths = {"true": "1", "false": "0"}
    try:
        numbers = [float(truths.get(level.lower(), level)) for level in column.levels]
    except ValueError as error:
        raise ValueError(f"{column.name!r} must hold numbers ({error}); give NaN for a missing one") from None
    return Column(column.name, compact(np.array([*numbers, np.nan]))[column.values])


def _names(given: Any) -> list[str] | None:
    """The names of a frame's columns; None for anything else."""
    if len(getattr(given, "shape", ())) != 2 or not hasattr(given, "columns"):
        return None
    return [str(name).strip() for name in getattr(given, "column_names", given.columns)]


def _series(frame: Any, index: int) -> Any:
    if hasattr(frame, "iloc"):
        return frame.iloc[:, index]
    return frame.to_series(index) if hasattr(frame, "to_series") else frame.column(index)


def _type_name(series: Any) -> str:
    return str(series.dtype if hasattr(series, "dtype") else series.type).lower()


def _is_numeric(series: Any) -> bool:
    return bool(re.match(r"u?int\d|float|double|halffloat|bool|decimal|sparse", _type_name(series)))


def is_table(given: Any) -> bool:
    """Whether X is a frame, and neither an embedding nor a lone column of texts or of lists."""
    if not (names := _names(given)) or not len(given):
        return False
    series = [_series(given, index) for index in range(len(names))]
    if len(names) == 1 and not _is_numeric(series[0]):
        return False
    worded = {i for i, own in enumerate(series) if not _is_numeric(own) and _column(names[i], own).levels}
    numeric = [index for index in range(len(names)) if index not in worded]

    def has_gaps() -> bool:
        return any(np.isnan(_column(names[index], series[index]).values).any() for index in numeric)

    return not is_embedding([names[index] for index in numeric], len(worded), has_gaps)


def columns_of(given: Any) -> list[Column]:
    """The columns of a frame, or of an array, whose columns are named by their numbers from 1."""
    if names := _names(given):
        return [_column(name, _series(given, index)) for index, name in enumerate(names)]
    if sparse.issparse(given) and np.prod(given.shape, dtype=float) > _MOST_CELLS:
        raise ValueError(
            f"a sparse matrix of shape {given.shape} is too large for a table; keep it as vectors"
        )
    if sparse.issparse(given) or hasattr(given, "detach"):
        given = given.toarray() if sparse.issparse(given) else as_array(given)
    array = given if isinstance(given, np.ndarray) else np.array(given, object)
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(f"a table needs rows and columns, not the shape {array.shape}; give a data frame")
    return [_column(f"column {number}", values) for number, values in enumerate(array.T, 1)]


def _column(name: str, series: Any) -> Column:
    """Declared categories stay categories. Any other column is numeric if all its values are."""
    declared = re.match(r"categor|enum|dictionary", _type_name(series))
    if not declared and (values := np.asarray(series)).dtype.kind in "biufmM" and values.ndim == 1:
        if values.dtype.kind in "mM":  # dates and durations, in seconds
            start = np.datetime64(0, "s") if values.dtype.kind == "M" else np.timedelta64(0, "s")
            values = (values - start) / np.timedelta64(1, "s")
        return Column(name, compact(values.astype(np.float64)))
    cells = next(getattr(series, way) for way in ("to_pylist", "to_list", "tolist") if hasattr(series, way))()
    if any(hasattr(kind, "__len__") and kind not in (str, bytes, np.str_) for kind in set(map(type, cells))):
        raise ValueError(f"{name!r} holds several values in a cell; give that column alone, or leave it out")
    if not declared and all(isinstance(cell, Number) or is_missing(cell) for cell in cells):
        return Column(name, compact(np.array([np.nan if is_missing(c) else c for c in cells], np.float64)))
    if not declared and any(hasattr(cell, "timestamp") for cell in cells[:100]):  # dates with a time zone
        return Column(name, np.array([np.nan if is_missing(cell) else cell.timestamp() for cell in cells]))
    column = categories(name, cells)
    try:
        return column if declared else as_numbers(column)
    except ValueError:
        return column
