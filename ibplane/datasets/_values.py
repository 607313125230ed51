"""The values of a file's chosen columns, as one compact array of vectors or as a table."""

from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets._features import Features
from ibplane.datasets._lists import holds_lists, stacked
from ibplane.datasets._numbers import number, readings
from ibplane.datasets._table import RawTable, cell_text, column_of
from ibplane.datasets._words import option

if TYPE_CHECKING:
    from ibplane._samples import DataTable


def vectors_in(table: RawTable, features: Features, rows: Sequence[int]) -> NDArray[Any]:
    """These rows' vectors, from one column of lists or from columns of numbers."""
    from ibplane._samples import compact

    if len(features.columns) == 1 and holds_lists(table, features.columns[0]):
        return stacked(table, features.columns[0], rows)
    if "," not in features.decimals.values():
        take = itemgetter(*features.columns)
        with suppress(ValueError, TypeError, IndexError):
            values = np.array([take(table.rows[row]) for row in rows], np.float64)
            if np.isfinite(values).all():
                return compact(values.reshape(len(rows), len(features.columns)))
    return compact(np.column_stack([_numbers(table, features, index, rows) for index in features.columns]))


def table_in(table: RawTable, features: Features, rows: Sequence[int]) -> "DataTable":
    from ibplane._samples import Column, DataTable, categories, compact

    columns = []
    for index, name in zip(features.columns, features.names, strict=True):
        if index in features.categories:
            cells = column_of(map(table.rows.__getitem__, rows), index)
            columns.append(categories(name, [c if type(c) is str else cell_text(c) for c in cells]))
        else:
            columns.append(Column(name, compact(_numbers(table, features, index, rows))))
    return DataTable.from_columns(columns)


def _numbers(table: RawTable, features: Features, index: int, rows: Sequence[int]) -> NDArray[np.float64]:
    cells, decimal = column_of(map(table.rows.__getitem__, rows), index), features.decimals.get(index)
    values = None
    with suppress(ValueError, TypeError, OverflowError):
        values = None if decimal == "," else np.array(["nan" if c == "" else c for c in cells], np.float64)
    if values is None or values.ndim != 1:
        texts = [cell_text(cell) for cell in cells]
        known = {text: None if text is None else number(text, decimal) for text in set(texts)}
        values = np.array([np.inf if (value := known[text]) is None else value for text in texts], np.float64)
    if (faulty := np.isinf(values) if features.tabular else ~np.isfinite(values)).any():
        at = int(faulty.argmax())
        text = cell_text(cells[at])
        remedy = f"write a number there, or leave the column out with {option('drop_column')}"
        if np.isnan(values[at]):
            remedy = (
                f"vectors need a number in every cell, so fill it in, or give {option('columns_as', 'table')}"
            )
        elif text and readings(text):
            remedy = (
                f"write all its numbers with one decimal mark, and name the mark with {option('decimal')}"
            )
        shown = "empty" if text is not None and not text.strip() else f"{cells[at]!r:.40}"
        raise ValueError(f"{table.title(index)} is {shown} in {table.place(rows[at])}; {remedy}")
    return values


def check_finite(vectors: Any, table: RawTable, rows: Sequence[int]) -> None:
    if vectors.dtype.kind == "f":
        # A row's sum is finite only if its numbers are, and needs no array of the matrix's size.
        with np.errstate(invalid="ignore"):
            sums = np.ravel(vectors.sum(axis=1, dtype=np.float64))
        if not (finite := np.isfinite(sums)).all():
            raise ValueError(
                f"the vector of {table.place(rows[int(finite.argmin())])} holds NaN or infinity; drop "
                "that row "
                f"or fill it in, or read NaN as missing with {option('columns_as', 'table')}"
            )
