"""Tables as samples: named columns of numbers in any unit and of categories, with missing values."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._protocol import Kind, Samples, numbered
from ibplane._samples._shifts import shifted_columns
from ibplane._samples._table_scores import TableScores
from ibplane._samples._typing._categories import Column, compact, merged, with_levels
from ibplane._samples._typing._cells import array_cells, frame_cells, is_frame
from ibplane._samples._typing._types import ColumnType
from ibplane._types import Floats, Longs

_BLOCK_ROWS = 50_000
_BASIS_ROWS = 100_000  # place a quantile to within 0.3% of the rows; each task holds a copy of them


class DataTable(Samples):
    """The numeric columns are side by side in `numbers`, with NaN for a missing value; booleans are 0 and 1.

    The columns of categories are side by side in `codes`, as indices into their `levels`, with -1 for a
    missing value. Either array may be the caller's: never write to it.
    """

    kind = "tables"
    noun = "row"
    variable = "X"
    numeric = True

    def __init__(
        self,
        names: Sequence[str],
        levels: Sequence[tuple[str, ...] | None],  # None for a numeric column
        numbers: NDArray[Any],
        codes: NDArray[Any],
        basis: "DataTable | None" = None,  # the rows on which the vectors view is fitted, if not these
    ) -> None:
        self.names, self.levels, self.numbers, self.codes = tuple(names), tuple(levels), numbers, codes
        self._basis = basis

    @classmethod
    def accepts(cls, given: Any) -> bool:
        """A frame of plain numbers, or of one column of lists, is left to `Vectors`."""
        if not is_frame(given) or not len(given) or given.shape[1] < 2:
            return False
        return any(cells.floats is None or np.isnan(cells.floats).any() for cells in frame_cells(given))

    @classmethod
    def of(cls, given: Any) -> "DataTable":
        """Every column of a pandas, Polars or Arrow frame, or of an array."""
        if isinstance(given, DataTable):
            return given
        columns = []
        for number, cells in enumerate(frame_cells(given) if is_frame(given) else array_cells(given), 1):
            cells.title = cells.name or f"column {number}"
            columns.append(merged(ColumnType.of(cells).read(cells)))
        return cls.from_columns(columns)

    @classmethod
    def from_columns(cls, columns: Sequence[Column]) -> Self:
        names, rows = [column.name for column in columns], len(columns[0].values)
        if len(set(names)) < len(names) or any(column.values.ndim > 1 for column in columns):
            raise ValueError(
                "each column of a table needs a name of its own, and a single value in each cell"
            )
        numbers = [compact(column.values) for column in columns if column.levels is None]
        codes = [column.values for column in columns if column.levels is not None]
        blocks = [np.column_stack(own) if own else np.empty((rows, 0), np.int8) for own in (numbers, codes)]
        return cls(names, [column.levels for column in columns], blocks[0], blocks[1])

    @classmethod
    def joined(cls, parts: Sequence["DataTable"]) -> "DataTable":
        """Columns are matched by name. A column has the categories of all parts, in one spelling each."""
        columns = []
        for name, levels in zip(parts[0].names, parts[0].levels, strict=True):
            own = [part.named(name) for part in parts]
            if levels is not None:
                levels = tuple(sorted({level for column in own for level in column.levels or ()}))
                own = [with_levels(column, levels) for column in own]
            columns.append(merged(Column(name, np.concatenate([column.values for column in own]), levels)))
        return cls.from_columns(columns)

    @property
    def dimensions(self) -> int:
        return len(self.names)

    def __len__(self) -> int:
        return len(self.numbers)

    def __repr__(self) -> str:
        return f"<DataTable: {len(self):,} rows, {self.dimensions:,} columns>"

    @cached_property
    def _columns(self) -> dict[str, Column]:
        numbers, codes = iter(self.numbers.T), iter(self.codes.T)
        return {
            name: Column(name, next(numbers if levels is None else codes), levels)
            for name, levels in zip(self.names, self.levels, strict=True)
        }

    def named(self, name: str) -> Column:
        if name not in self._columns:
            raise ValueError(f"the table has no column {name!r}; give it the columns that were fitted")
        return self._columns[name]

    def column(self, index: int) -> Floats:
        """A column's numbers, or for categories their indices in `levels`. NaN is a missing value."""
        _, values, levels = self._columns[self.names[index]]
        return values.astype(np.float64) if levels is None else np.where(values < 0, np.nan, values)

    def aligned(self, names: Sequence[str], levels: Sequence[tuple[str, ...] | None]) -> "DataTable":
        """These columns with these categories. Any other category is one past the last of its `levels`."""
        if (self.names, self.levels) == (tuple(names), tuple(levels)):
            return self
        return DataTable.from_columns(list(map(self._with_levels, names, levels)))

    def _with_levels(self, name: str, levels: tuple[str, ...] | None) -> Column:
        column = self.named(name)
        if (column.levels is None) != (levels is None):
            raise ValueError(
                f"{name!r} must hold {'numbers' if levels is None else 'categories'}, as in fitting"
            )
        return column if levels is None else with_levels(column, levels)

    def take(self, rows: Longs | slice) -> "DataTable":
        basis = self if self._basis is None else self._basis
        return DataTable(self.names, self.levels, self.numbers[rows], self.codes[rows], basis)

    __getitem__ = take

    def fitted_on(self, rows: Longs) -> "DataTable":
        """The same table, whose vectors view is fitted on these rows alone."""
        if len(rows) > _BASIS_ROWS:
            rows = np.random.default_rng(0).choice(rows, _BASIS_ROWS, replace=False)
        basis = DataTable(self.names, self.levels, self.numbers[rows], self.codes[rows])
        return DataTable(self.names, self.levels, self.numbers, self.codes, basis)

    @property
    def scores(self) -> TableScores:
        """What makes the vectors view. Rows taken from one table share it, so their vectors agree."""
        basis = self if self._basis is None else self._basis
        return basis.shared("scores", lambda: TableScores.fit(basis))

    def views(self) -> Mapping[Kind, Samples]:
        return _Views(self)

    @property
    def is_array(self) -> bool:
        """Whether it holds only numbers, in columns without names of their own."""
        return self.names == tuple(f"column {place + 1}" for place in range(self.numbers.shape[1]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """The values of `column`, side by side."""
        return np.column_stack([self.column(index) for index in range(self.dimensions)]).astype(dtype)

    def keys(self) -> list[bytes]:
        return self.shared("keys", self._keys)

    def _keys(self) -> list[bytes]:
        """Hashes of the values, and not of the codes, so that they agree between tables."""
        hashes = [
            np.frombuffer(
                b"".join(_hash(level.encode(errors="surrogatepass"))[:8] for level in (*own, "")), "<u8"
            )
            for own in self.levels
            if own is not None
        ]
        keys: list[bytes] = []
        for first in range(0, len(self), _BLOCK_ROWS):
            numbers, codes = (block[first : first + _BLOCK_ROWS] for block in (self.numbers, self.codes))
            numbers = np.where(np.isnan(numbers), np.inf, numbers.astype(np.float64) + 0.0)  # -0.0 is 0.0
            cells = [numbers.view("<u8"), *(own[column] for own, column in zip(hashes, codes.T, strict=True))]
            keys += (_hash(row.tobytes()) for row in np.column_stack(cells))
        return keys

    def near_copies(self) -> Longs:
        return self.shared("near copies", self._near_copies)

    def _near_copies(self) -> Longs:
        """Near copies have the same categories. The vectors cannot see to that, as rare ones are all 0."""
        families = self.scores(self).near_copies()
        return numbered(zip(families.tolist(), map(np.ndarray.tobytes, self.codes), strict=True))

    def shift(self, later: Self) -> str | None:
        names, parts = self.scores.coordinates, []
        for table in self, later:
            parts.append(self.scores(table).values)
            for name, values, levels in table._columns.values():
                if levels is None:  # A number keeps its own unit, which the message quotes.
                    parts[-1][:, names.index(name)] = values
        return shifted_columns(parts[0], parts[1], names)

    def content(self) -> Iterator[bytes]:
        yield json.dumps(self.names).encode()
        yield from self.keys()

    def previews(self, rows: Longs) -> list[str]:
        columns = self._columns.values()
        return [", ".join(f"{own.name}={own.spelt(row)}" for own in columns) for row in rows.tolist()]


class _Views(Mapping[Kind, Samples]):
    """The vectors are made only when asked for, since they can be ten times the table's size."""

    _KINDS = "tables", "vectors"

    def __init__(self, table: DataTable) -> None:
        self._table = table

    def __getitem__(self, kind: Kind) -> Samples:
        table = self._table
        if kind not in self:
            raise KeyError(kind)
        return table if kind == table.kind else table.shared("vectors", lambda: table.scores(table))

    def __contains__(self, kind: object) -> bool:
        return kind in self._KINDS

    def __iter__(self) -> Iterator[Kind]:
        return iter(self._KINDS)

    def __len__(self) -> int:
        return len(self._KINDS)


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
