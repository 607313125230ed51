"""The things that a matrix of whole numbers may be: ordered levels, packed fields or categories.

Each reading loses nothing, so a model of any of them is a model of the code.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._types import Floats, Longs

Levels = NDArray[np.unsignedinteger]  # each column starts at 0 and takes at least two values

SPARSE_SHARE = 0.25  # of cells set; with fewer, sparse products are faster than dense ones
_MAX_DENSE_CELLS = 2**25
_SHALLOW = 6  # bits; deeper columns may be bytes or words of packed fields
_SAMPLED_ROWS = 256


def is_bits(values: Any) -> bool:
    return values.dtype == bool or (not sparse.issparse(values) and values.max(initial=0) <= 1)


def size_of(values: Any) -> int:
    """How many cells are not 0."""
    return values.nnz if sparse.issparse(values) else int(np.count_nonzero(values))


def spread_over(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """At most so many of the rows, from all over, as they may be sorted by class."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


@dataclass(frozen=True, eq=False)
class Ranges:
    """The columns that vary, with each one's ends and the even gap between its values."""

    columns: Longs
    low: NDArray[Any]
    high: NDArray[Any]
    gaps: NDArray[Any]

    @classmethod
    def of(cls, values: NDArray[Any]) -> tuple[Self, Levels]:
        """The ranges of these rows, and their levels."""
        values = values.view(np.uint8) if values.dtype == bool else values
        low, high = values.min(axis=0), values.max(axis=0)
        if not (varies := high > low).all():
            values, low, high = values.compress(varies, axis=1), low[varies], high[varies]
        unsigned = np.dtype(f"u{values.itemsize}")  # the differences wrap around to the right values
        levels, top = (values - low).view(unsigned), (high - low).view(unsigned)
        gaps = np.ones_like(top)
        if top.max(initial=0) > 1:
            gaps = np.gcd(np.gcd.reduce(levels[:16], axis=0), top)
            if len(spaced := np.flatnonzero(gaps > 1)):
                gaps[spaced] = np.gcd.reduce(levels[:, spaced], axis=0)
                levels[:, spaced] //= gaps[spaced]
        levels = np.ascontiguousarray(levels, np.min_scalar_type((top // gaps).max(initial=0)))
        return cls(np.flatnonzero(varies), low, high, gaps), levels

    def levels(self, values: NDArray[Any]) -> Levels:
        """Of other rows. A value outside its range counts as the nearer end."""
        inside = np.clip(values.take(self.columns, axis=1), self.low, self.high).astype(self.low.dtype)
        levels = (inside - self.low).view(self.gaps.dtype)
        return levels // self.gaps if self.gaps.max(initial=1) > 1 else levels


def as_levels(values: NDArray[Any]) -> Levels:
    """Drop the constant columns, start the others at 0, and close even gaps, so -1 and 1 become bits."""
    return Ranges.of(values)[1]


def depth_of(values: NDArray[Any]) -> int:
    """The bits that the widest column takes, in two's complement if there are negative numbers."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    return max(high, ~low).bit_length() + (low < 0)


@dataclass(frozen=True)
class Reading:
    """Numbers of `depth` bits cut into fields of `width` bits, highest first, or bits joined into them."""

    depth: int
    width: int  # 0 leaves the columns as they stand

    def fields(self, values: NDArray[Any]) -> NDArray[Any]:
        depth, width = self.depth, self.width
        if not width:
            return values
        if depth == 1:
            octets = np.packbits(values.astype(bool), axis=1)
        else:
            octets = np.ascontiguousarray(values, ">u8" if depth > 8 else "u1").view(np.uint8)
            octets = octets.reshape(*values.shape, -1)[:, :, -((depth + 7) // 8) :].reshape(len(values), -1)
        shifts = np.arange(min(depth if depth > 1 else 8, 8) - 1, -1, -1, dtype=np.uint8)
        table = np.arange(256, dtype=np.uint8)[:, None] >> shifts[shifts % width == 0] & np.uint8(
            2**width - 1
        )
        return table.take(octets, axis=0).reshape(len(values), -1)

    def fit(self, values: NDArray[Any]) -> tuple["FittedReading", Levels]:
        """The levels of these rows, and what gives those of others."""
        fields, signs = self.fields(values), None
        if self.width >= 4:  # signed levels wrap around, and lie closer together once that is undone
            sign, sample = np.uint8(2 ** (self.width - 1)), spread_over(fields, _SAMPLED_ROWS)
            fields ^= (signs := sign * ((sample ^ sign).var(axis=0) < 0.7 * sample.var(axis=0)))
        ranges, levels = Ranges.of(fields)
        return FittedReading(self, signs, ranges), levels

    def __call__(self, values: NDArray[Any]) -> Levels:
        return self.fit(values)[1]


AS_THEY_STAND = Reading(0, 0)


@dataclass(frozen=True, eq=False)
class FittedReading:
    reading: Reading
    signs: NDArray[np.uint8] | None  # the bit to flip in each field
    ranges: Ranges

    def __call__(self, values: Any) -> Levels:
        fields = self.reading.fields(dense(values))
        return self.ranges.levels(fields if self.signs is None else fields ^ self.signs)


def dense(values: Any) -> NDArray[Any]:
    return values.toarray() if sparse.issparse(values) else values


def plain(values: Any) -> Any:
    """Sparse if few cells are set, whatever format the code came in. Bytes may be packed, so stay dense."""
    cells, given = values.shape[0] * values.shape[1], values.data if sparse.issparse(values) else values
    if given.dtype == bool or (depth := depth_of(given)) <= 1:
        full = size_of(values) > SPARSE_SHARE * cells
    else:
        full = size_of(values) > SPARSE_SHARE / 2 * cells or (depth > _SHALLOW and cells <= _MAX_DENSE_CELLS)
    if full:
        return dense(values)
    matrix = values if sparse.issparse(values) else compressed(values)
    return matrix.astype(bool, copy=False) if (matrix.data == 1).all() else matrix


def readings(values: NDArray[Any]) -> list[Reading]:
    """The columns as they stand, and then each other way in which they may have been packed."""
    depth, columns = depth_of(values), values.shape[1]
    widths: tuple[int, ...] = ()
    if depth > _SHALLOW:
        widths = (8, 4, 2, 1)
    elif depth > 1 and values.min() == 0 and np.median(values.max(axis=0)) > 2**depth - 2:
        widths = (1,)
    elif depth == 1 and columns >= 32 and columns % 8 == 0 and 0.4 < size_of(values) / values.size < 0.6:
        widths = (8, 4)
    return [AS_THEY_STAND, *(Reading(depth, width) for width in widths)]


def alphabet_sizes(tops: NDArray[Any]) -> Floats:
    """How many values a column may take. A sample does not show the ends of a wide range."""
    sizes = tops.astype(np.float64) + 1
    whole = np.exp2(np.ceil(np.log2(sizes)))
    return np.where((sizes > 256) | (sizes > 0.94 * whole), whole, sizes)


def compressed(values: NDArray[Any]) -> sparse.csr_matrix:
    """Several times faster than SciPy's own conversion."""
    n, width = values.shape
    cells = np.flatnonzero(values if values.dtype == bool else values != 0)
    starts = np.searchsorted(cells, np.arange(n + 1) * width)
    columns = cells - np.repeat(np.arange(n) * width, np.diff(starts))
    return sparse.csr_matrix((values.take(cells), columns, starts), values.shape)


@dataclass(frozen=True, eq=False)
class Indicators:
    """Categories, with a column of `bits` for each value other than 0."""

    bits: sparse.csr_matrix  # of ones, in single precision
    owner: Longs  # each column's variable, in rising order
    value: NDArray[Any]  # the value that each column stands for
    alphabet: Floats  # how many values each variable could take


def _numbered(keys: NDArray[Any]) -> tuple[NDArray[Any], Longs]:
    """As `np.unique` with its inverse, but without sorting where the keys are small."""
    if keys.min(initial=0) < 0 or keys.max(initial=0) > 4 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)
    keys = keys.astype(np.int64, copy=False)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


def indicators(values: Any) -> Indicators:
    matrix, width = values if sparse.issparse(values) else compressed(values), values.shape[1]
    columns, owner, alphabet = matrix.indices, np.arange(width), np.full(width, 2.0)
    value = np.ones(width, np.int64)
    if not is_bits(values):
        distinct, ranks = _numbered(matrix.data)
        keys, columns = _numbered(columns.astype(np.int64) * len(distinct) + ranks)
        owner, value = keys // len(distinct), distinct[keys % len(distinct)]
        lowest, highest = np.zeros((2, width))
        np.minimum.at(lowest, owner, value.astype(np.float64))
        np.maximum.at(highest, owner, value.astype(np.float64))
        alphabet = alphabet_sizes(highest - lowest)
    ones = np.ones(len(columns), np.float32)
    bits = sparse.csr_matrix((ones, columns, matrix.indptr), (matrix.shape[0], len(owner)))
    return Indicators(bits, owner, value, alphabet)


@dataclass(frozen=True, eq=False)
class Categories:
    """Gives other rows the columns of some `Indicators`. A value that those lack sets no column."""

    owner: Longs
    value: NDArray[Any]

    def __call__(self, values: Any) -> sparse.csr_matrix:
        matrix = values if sparse.issparse(values) else compressed(values)
        if not len(self.owner):
            return sparse.csr_matrix((matrix.shape[0], 0), dtype=np.float32)
        distinct, ranks = np.unique(self.value, return_inverse=True)
        found = np.searchsorted(distinct, matrix.data).clip(max=len(distinct) - 1)
        keys, wanted = self.owner * len(distinct) + ranks, matrix.indices * np.int64(len(distinct)) + found
        columns = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        known = (distinct[found] == matrix.data) & (keys[columns] == wanted)
        return sparse.csr_matrix(
            (known.astype(np.float32), columns, matrix.indptr), (matrix.shape[0], len(keys))
        )
