"""Products of a matrix of features, dense or sparse, with a column for each class."""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, call-arg, var-annotated"

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._kernels import kernel
from ibplane._lanes import REAL_LANES as LANES, aligned, like, load, store
from ibplane._types import Floats, Longs, Singles

_WIDE = 16  # columns, from which SIMD repays its compiling
_TILE_BITS = 11  # so many rows of the table, one set of lanes from each, stay in cache
_LEAST_RUN = 24  # entries of a row in one tile; with fewer, tiles cost more than they save
_ONE = np.uint64(1)

Indices = NDArray[np.uint32]


@kernel
def _tile(
    starts: Longs,
    indices: Indices,
    data: Singles,
    by_row: bool,
    shift: int,
    ends: Longs,
    columns: Indices,
    values: Singles,
) -> None:
    """Sort a CSR or CSC matrix's entries by tile, which is `column >> shift`, and then by row."""
    n_rows, cursors = ends.shape[1], ends.ravel()
    for placing in range(2):
        for line in range(len(starts) - 1):
            for entry in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
                index = np.int64(indices[entry])
                row, column = (line, index) if by_row else (index, line)
                run = np.uint64((column >> shift) * n_rows + row)
                if placing:
                    columns[np.uint64(cursors[run])], values[np.uint64(cursors[run])] = column, data[entry]
                cursors[run] += 1
        used = 0
        for run in range(0 if placing else len(cursors)):
            cursors[run], used = used, used + cursors[run]


@kernel(fastmath={"contract"})
def _multiply(
    ends: Longs, columns: Indices, values: Singles, table: Singles, out: Singles, room: Singles
) -> None:
    """`out` = a tiled matrix times `table`, one set of lanes at a time; `room` holds those of both."""
    sums = len(table) * LANES
    for first in range(0, table.shape[1], LANES):
        width, at = min(LANES, table.shape[1] - first), np.uint64(0)
        for row in range(len(table)):
            for k in range(width):
                room[np.uint64(row * LANES + k)] = table[row, np.uint64(first + k)]
        for tile in range(len(ends)):
            for row in range(len(out)):
                even, odd = load(room, sums + row * LANES) if tile else like(room, 0), like(room, 0)
                stop = np.uint64(ends[tile, row])
                while at + _ONE < stop:
                    even = even + load(room, columns[at] * LANES) * values[at]
                    odd = odd + load(room, columns[at + _ONE] * LANES) * values[at + _ONE]
                    at += _ONE + _ONE
                if at < stop:
                    even = even + load(room, columns[at] * LANES) * values[at]
                at = stop
                store(room, sums + row * LANES, even + odd)
        for row in range(len(out)):
            for k in range(width):
                out[row, np.uint64(first + k)] = room[np.uint64(sums + row * LANES + k)]


def _tiled(matrix: Any) -> tuple[Longs, Indices, Singles]:
    (n_rows, n_columns), by_row = matrix.shape, matrix.format == "csr"
    shift = max(_TILE_BITS, (_LEAST_RUN * n_rows * n_columns // (matrix.nnz + 1)).bit_length() - 1)
    ends = np.zeros(((n_columns >> shift) + 1, n_rows), np.int64)
    tiled = ends, np.empty(matrix.nnz, np.uint32), np.empty(matrix.nnz, np.float32)
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    _tile(matrix.indptr.astype(np.int64), indices, matrix.data, by_row, shift, *tiled)
    return tiled


@dataclass(frozen=True, eq=False)
class Factors:
    """The matrix `left @ right`, where multiplying it out would cost more than all its later products."""

    left: Any
    right: Any
    mean_squares: Floats | None = None  # of its columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    def transpose(self) -> "Factors":
        return Factors(self.right.T, self.left.T)

    def __matmul__(self, table: Singles) -> Singles:
        return self.left @ (self.right @ table)


class Multiplier:
    """Writes `matrix @ table` into a given array, for tables of one width. A sparse matrix is CSR or CSC."""

    def __init__(self, matrix: Any, width: int) -> None:
        self._matrix, self._tiled = matrix, None
        if sparse.issparse(matrix) and width >= _WIDE:
            self._tiled, self._room = _tiled(matrix), aligned(sum(matrix.shape) * LANES, np.float32)

    def __call__(self, table: Singles, out: Singles) -> None:
        if self._tiled is not None:
            _multiply(*self._tiled, table, out, self._room)
        elif isinstance(self._matrix, np.ndarray):
            np.matmul(self._matrix, table, out=out)
        else:
            out[:] = self._matrix @ table
