"""The things that a matrix of whole numbers may be: ordered levels, packed fields or categories.

Each reading loses nothing, so a model of any of them is a model of the code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._types import Floats, Longs

Levels = NDArray[np.unsignedinteger]  # each column starts at 0 and takes at least two values
Reading = Callable[[NDArray[Any]], Levels]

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


def as_levels(values: NDArray[Any]) -> Levels:
    """Drop the constant columns, start the others at 0, and close even gaps, so -1 and 1 become bits."""
    values = values.view(np.uint8) if values.dtype == bool else values
    low, high = values.min(axis=0), values.max(axis=0)
    if not (varies := high > low).all():
        values, low, high = values.compress(varies, axis=1), low[varies], high[varies]
    unsigned = np.dtype(f"u{values.itemsize}")  # the differences wrap around to the right values
    levels, top = (values - low).view(unsigned), (high - low).view(unsigned)
    if top.max(initial=0) > 1:
        gaps = np.gcd(np.gcd.reduce(levels[:16], axis=0), top)
        if len(spaced := np.flatnonzero(gaps > 1)):
            gaps[spaced] = np.gcd.reduce(levels[:, spaced], axis=0)
            levels[:, spaced] //= gaps[spaced]
            top //= gaps
    return np.ascontiguousarray(levels, np.min_scalar_type(top.max(initial=0)))


def depth_of(values: NDArray[Any]) -> int:
    """The bits that the widest column takes, in two's complement if there are negative numbers."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    return max(high, ~low).bit_length() + (low < 0)


def _fields(values: NDArray[Any], depth: int, width: int) -> Levels:
    """Cut numbers of `depth` bits into fields of `width` bits, the highest first; or join bits into them."""
    if depth == 1:
        octets = np.packbits(values.astype(bool), axis=1)
    else:
        octets = np.ascontiguousarray(values, ">u8" if depth > 8 else "u1").view(np.uint8)
        octets = octets.reshape(*values.shape, -1)[:, :, -((depth + 7) // 8) :].reshape(len(values), -1)
    shifts = np.arange(min(depth if depth > 1 else 8, 8) - 1, -1, -1, dtype=np.uint8)
    table = np.arange(256, dtype=np.uint8)[:, None] >> shifts[shifts % width == 0] & np.uint8(2**width - 1)
    fields = table.take(octets, axis=0).reshape(len(values), -1)
    if width >= 4:  # signed levels wrap around, and lie closer together once that is undone
        sign, sample = np.uint8(2 ** (width - 1)), spread_over(fields, _SAMPLED_ROWS)
        fields ^= sign * ((sample ^ sign).var(axis=0) < 0.7 * sample.var(axis=0))
    return as_levels(fields)


def plain(values: Any) -> Any:
    """Sparse if few cells are set, whatever format the code came in. Bytes may be packed, so stay dense."""
    cells, given = values.shape[0] * values.shape[1], values.data if sparse.issparse(values) else values
    if given.dtype == bool or (depth := depth_of(given)) <= 1:
        dense = size_of(values) > SPARSE_SHARE * cells
    else:
        dense = size_of(values) > SPARSE_SHARE / 2 * cells or (depth > _SHALLOW and cells <= _MAX_DENSE_CELLS)
    if dense:
        return values.toarray() if sparse.issparse(values) else values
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
    return [as_levels, *(partial(_fields, depth=depth, width=width) for width in widths)]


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
    if not is_bits(values):
        distinct, ranks = _numbered(matrix.data)
        keys, columns = _numbered(columns.astype(np.int64) * len(distinct) + ranks)
        owner, value = keys // len(distinct), distinct[keys % len(distinct)].astype(np.float64)
        lowest, highest = np.zeros((2, width))
        np.minimum.at(lowest, owner, value)
        np.maximum.at(highest, owner, value)
        alphabet = alphabet_sizes(highest - lowest)
    ones = np.ones(len(columns), np.float32)
    return Indicators(
        sparse.csr_matrix((ones, columns, matrix.indptr), (matrix.shape[0], len(owner))), owner, alphabet
    )
