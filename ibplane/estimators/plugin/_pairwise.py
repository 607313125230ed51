"""Information in points plus Gaussian noise, from pairwise distances (Kolchinsky and Tracey, 2017)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._types import Floats, Longs, Singles

_ROWS, _COLUMNS = 128, 256  # a tile of pairs, small enough to stay in cache
_FAR = 1e8  # past this squared length, a product's rounding error would show in an exponent
_SERIES = tuple(np.float32(math.log(2) ** k / math.factorial(k)) for k in range(7))  # of 2^x
# These are nothing beside a point's own term, 1, and keep the terms from being subnormal.
_LEAST_EXPONENT, _LEAST_ROOT = np.float32(-60), np.float32(2**-30)


@dataclass(frozen=True, kw_only=True)
class PairwiseEstimate:
    upper: float  # bound on I(X;T)
    lower: float
    relevance: float  # the upper bound, less its mean within the classes


@kernel(fastmath=True)  # every number is finite, and the loop must use SIMD, which a call of exp prevents
def _add_terms(exponents: Singles, wide: Singles, narrow: Singles) -> tuple[np.float32, np.float32]:
    """Add 2^x to `wide` and 2^4x to `narrow`, and return the sum of each."""
    wide_sum = narrow_sum = np.float32(0)
    for at in range(exponents.size):
        x = max(exponents[at], _LEAST_EXPONENT)
        whole = np.rint(x)
        x -= whole
        c = _SERIES
        term = c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * (c[4] + x * (c[5] + x * c[6])))))
        term *= np.int32((np.int32(whole) + 127) << 23).view(np.float32)  # 2^whole
        wide[at] += term
        wide_sum += term
        term = max(term, _LEAST_ROOT)
        term *= term
        term *= term
        narrow[at] += term
        narrow_sum += term
    return wide_sum, narrow_sum


@kernel
def _add_tile(exponents: Floats, top: int, left: int, class_ends: Longs, sums: Floats) -> None:
    """Add each pair i < j to both points' sums: of wide terms, and of narrow ones in and out of class."""
    width = exponents.shape[1]
    columns, singles = np.zeros((3, width), np.float32), np.empty(width, np.float32)
    for row in range(exponents.shape[0]):
        for column in range(width):  # in a loop of its own, or the next would use half of each SIMD register
            singles[column] = exponents[row, column]
        start = min(max(top + row + 1 - left, 0), width)
        for kind in range(1, 3):
            stop = min(max(class_ends[top + row] - left, start), width) if kind == 1 else width
            if start < stop:
                wide, narrow = _add_terms(
                    singles[start:stop], columns[0, start:stop], columns[kind, start:stop]
                )
                sums[0, top + row] += wide
                sums[kind, top + row] += narrow
            start = stop
    for kind in range(3):
        for column in range(width):
            sums[kind, left + column] += columns[kind, column]


def _negative_squared_distances(points: Floats) -> Callable[[slice, slice], Floats]:
    centred = points - points.mean(axis=0)
    squares, ones = np.einsum("nd,nd->n", centred, centred), np.ones(len(points))
    if not squares.max() < _FAR:
        from scipy.spatial.distance import cdist

        return lambda rows, columns: -np.minimum(cdist(points[rows], points[columns], "sqeuclidean"), _FAR)
    left, right = np.column_stack([2 * centred, -squares, -ones]), np.column_stack([centred, ones, squares])
    return lambda rows, columns: left[rows] @ right[columns].T


def pairwise_information(values: NDArray[Any], labels: Longs, noise_variance: float) -> PairwiseEstimate:
    """Bits in T = values + noise, with X uniform over the rows, and without an n x n array.

    I(X;T) is at most -mean_i log2 mean_j exp(-|v_i - v_j|^2 / (2 variance)), the narrow terms, and at
    least the same with 8 in place of 2, the wide terms.
    """
    n, order, sizes = len(labels), np.argsort(labels, kind="stable"), np.bincount(labels)
    points = values[order].astype(np.float64, copy=False)
    points *= math.sqrt(math.log2(math.e) / (8 * noise_variance))
    exponents, class_ends = _negative_squared_distances(points), np.repeat(np.cumsum(sizes), sizes)
    sums = np.zeros((3, n))
    sums[:2] = 1  # each point with itself
    for top in range(0, n, _ROWS):
        for left in range(top, n, _COLUMNS):
            tile = exponents(np.s_[top : top + _ROWS], np.s_[left : left + _COLUMNS])
            _add_tile(tile, top, left, class_ends, sums)
    wide, alike, unlike = sums
    lower, upper, within = (
        max(0.0, float(np.log2(count / total).mean()))  # only rounding can take it below 0
        for count, total in ((n, wide), (n, alike + unlike), (np.repeat(sizes, sizes), alike))
    )
    return PairwiseEstimate(upper=upper, lower=lower, relevance=upper - within)
