"""Kernels on a sparse matrix of bits, which need none of the values that SciPy would make and move."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._kernels import kernel
from ibplane._types import Floats, Ints, Longs, Singles

Indices = NDArray[np.uint32]


@kernel
def _tally(ends: Longs, columns: Indices, rows: Longs, counts: Ints, met: Ints) -> int:
    used = 0
    for at in range(rows.size):
        for entry in range(ends[rows[at]], ends[rows[at] + 1]):
            column = columns[np.uint64(entry)]
            met[np.uint64(used)] = column
            used += counts[column] == 0
            counts[column] += 1
    return used


@kernel
def _select(ends: Longs, columns: Indices, renamed: Ints, new_ends: Longs, out: Indices) -> None:
    used = np.uint64(0)
    for row in range(ends.size - 1):
        for entry in range(ends[row], ends[row + 1]):
            out[used] = name = renamed[columns[np.uint64(entry)]]
            used += np.uint64(name >= 0)
        new_ends[row + 1] = used


@kernel
def _append(ends: Longs, columns: Indices, shift: int, places: Longs, out: Indices) -> None:
    for row in range(ends.size - 1):
        place = places[row]
        for column in columns[ends[row] : ends[row + 1]]:
            out[place] = column + shift
            place += 1
        places[row] = place


@kernel(fastmath={"reassoc"})
def _sum(ends: Longs, columns: Indices, values: Singles, sums: Floats) -> None:
    for row in range(ends.size - 1):
        total = 0.0
        for column in columns[ends[row] : ends[row + 1]]:
            total += values[column]
        sums[row] = total


@dataclass(frozen=True, eq=False)
class Bits:
    """Row i has its bits in `columns[ends[i]:ends[i + 1]]`."""

    ends: Longs
    columns: Indices  # unsigned, which spares the kernels a test of each index's sign
    width: int

    @classmethod
    def of(cls, matrix: sparse.csr_matrix) -> "Bits":
        columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.int64), columns, matrix.shape[1])

    @classmethod
    def side_by_side(cls, parts: list["Bits"]) -> "Bits":
        ends = np.sum([part.ends for part in parts], axis=0)
        places, columns, width = ends[:-1].copy(), np.empty(ends[-1], np.uint32), 0
        for part in parts:
            _append(part.ends, part.columns, width, places, columns)
            width += part.width
        return cls(ends, columns, width)

    @classmethod
    def stacked(cls, blocks: Iterable["Bits"]) -> "Bits":
        """One block of rows or more, each under the last. The blocks need not all be in memory."""
        ends, columns, used = [np.zeros(1, np.int64)], bytearray(), 0
        for block in blocks:
            columns += block.columns.astype(np.uint32, copy=False).data  # grows in place, unlike an array
            ends.append(block.ends[1:] + used)
            used += len(block.columns)
        return cls(np.concatenate(ends), np.frombuffer(columns, np.uint32), block.width)

    def __len__(self) -> int:
        return len(self.ends) - 1

    def matrix(self, dtype: type = np.float64) -> sparse.csr_matrix:
        indices = self.columns.view(np.int32)
        return sparse.csr_matrix(
            (np.ones(len(indices), dtype), indices, self.ends), shape=(len(self), self.width)
        )

    def take(self, rows: Longs) -> "Bits":
        return Bits.of(self.matrix(bool)[rows])

    def tally(self, groups: Iterable[Longs]) -> Iterator[tuple[Ints, Ints]]:
        """For each group of rows, the columns that occur in it, and how many of the rows have each."""
        counts, met = np.zeros(self.width, np.int32), np.empty(self.width + 1, np.int32)
        for rows in groups:
            columns = met[: _tally(self.ends, self.columns, rows, counts, met)].copy()
            yield columns, counts[columns]
            counts[columns] = 0

    def counts(self, rows: Longs) -> Ints:
        """How many of these rows have each column."""
        counts = np.zeros(self.width, np.int32)
        _tally(self.ends, self.columns, rows, counts, np.empty(self.width + 1, np.int32))
        return counts

    def select(self, columns: Longs) -> "Bits":
        """These distinct columns, in this order."""
        renamed = np.full(self.width, -1, np.int32)
        renamed[columns] = np.arange(len(columns))
        return self.renamed(renamed, len(columns))

    def renamed(self, names: Ints, width: int) -> "Bits":
        """Each column under its new name, and without those named -1."""
        ends, kept = np.zeros_like(self.ends), np.empty(len(self.columns) + 1, np.uint32)
        _select(self.ends, self.columns, names, ends, kept)
        return Bits(ends, kept[: ends[-1]], width)

    def sums(self, values: Singles) -> Floats:
        """For each row, the sum of its columns' values."""
        sums = np.empty(len(self))
        _sum(self.ends, self.columns, values, sums)
        return sums
