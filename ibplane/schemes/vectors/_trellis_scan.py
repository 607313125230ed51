"""Finding the few `trellis` codes that can be nearest to a query, without decoding any.

A score needs two sums over the axes: a dot product and a squared length. An axis's state is the 8 bits that
end with its own, so all the axes that end within one half of a byte depend only on the 11 bits that end with
that half. One look-up then gives their share of both sums, rounded to 16 bits each.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._types import Longs, Singles
from ibplane.schemes.vectors._products import Products
from ibplane.schemes.vectors._quantisers import Bytes
from ibplane.schemes.vectors._trellis import TrellisTable

Pairs = NDArray[np.uint32]  # two sums of 16 bits, which one instruction adds

_WINDOWS = 2**11
_COLUMNS = 6  # bytes of each code that are gathered into one word, after the byte before them
_HALVES = 4  # tables that are read in one pass, few enough to stay in the processor's nearest cache
_ROWS = 8192


@kernel
def _fill_tables(terms: Pairs, ends: Longs, tables: Pairs) -> None:
    for axis, end in enumerate(ends):
        half = max(end - 1, 0) // 4
        later_bits, table, own = 4 * half + 4 - end, tables[half], terms[axis]
        for window in range(_WINDOWS):
            table[window] += own[window >> later_bits & 255]


@kernel
def _gather(packed: Bytes, first: int, words: NDArray[np.uint64]) -> None:
    """Each code's 8 bytes from the one before `first`, with zeros beyond the code's ends.

    The compiler reads 8 whole bytes with one instruction. Unsigned indices spare a test for negative ones.
    """
    start = min(max(first - 1, 0), packed.shape[1] - 8)
    left, right = np.uint64(8 * max(first - 1 - start, 0)), np.uint64(8 if first == 0 else 0)
    for row in range(len(packed)):
        word, code = np.uint64(0), packed[row, start:]
        for step in range(8):
            word |= np.uint64(code[step]) << np.uint64(56 - 8 * step)
        words[row] = word << left >> right


@kernel
def _add_terms(packed: Bytes, tables: Pairs, sums: Pairs) -> None:
    words, mask = np.empty(len(packed), np.uint64), np.uint64(_WINDOWS - 1)
    for first in range(0, packed.shape[1], _COLUMNS):
        _gather(packed, first, words)
        for start in range(0, 2 * _COLUMNS, _HALVES):
            own, later_bits = tables[(2 * first + start) * _WINDOWS :], np.uint64(56 - 4 * (start + _HALVES))
            for row in range(len(packed)):
                word, total = words[row] >> later_bits, sums[row]
                for half in range(_HALVES):
                    window = word >> np.uint64(4 * (_HALVES - 1 - half)) & mask
                    total += own[np.uint64(half * _WINDOWS) + window]
                sums[row] = total


def _summed(packed: Bytes, terms: Pairs, shifts: Bytes) -> Pairs:
    """For each code, the sum over the axes of terms[axis, state]."""
    packed = np.pad(packed, ((0, 0), (0, 8 - packed.shape[1]))) if packed.shape[1] < 8 else packed
    tables = np.zeros((2 * (packed.shape[1] + _COLUMNS), _WINDOWS), np.uint32)
    _fill_tables(terms, np.cumsum(shifts, dtype=np.int64), tables)
    sums = np.zeros(len(packed), np.uint32)
    for start in range(0, len(packed), _ROWS):
        rows = np.s_[start : start + _ROWS]
        _add_terms(np.ascontiguousarray(packed[rows]), tables.ravel(), sums[rows])
    return sums


class _Rounded:
    """Terms as whole numbers of steps, few enough for any sum of one from each row to fit in 16 bits."""

    def __init__(self, terms: Singles) -> None:
        least = terms.min(axis=1, keepdims=True)
        above = terms - least
        self.step = float(above.max(axis=1).sum()) / (2**16 - 1) * 1.001 or 1.0
        self.steps = (above / self.step).astype(np.uint32)
        # Rounding down leaves a sum too low by less than one step for each term.
        self.least, self.error = float(least.sum()), len(terms) * self.step

    def lowest(self, sums: NDArray[Any]) -> Singles:
        return sums.astype(np.float32) * self.step + self.least


def shortlist(trellis: TrellisTable, packed: Bytes, products: Products, query: Singles, count: int) -> Longs:
    """The rows of `packed` that may be among the `count` best for this row of `products.queries`."""
    dot = _Rounded(query[:-2, None] * trellis.table)
    square = _Rounded(np.square(trellis.table + products.offset[:, None]))
    sums = _summed(packed, dot.steps << 16 | square.steps, trellis.shifts)
    dots, squares = dot.lowest(sums >> 16), square.lowest(sums & 0xFFFF)

    def extremes(dots: Singles, squares: Singles) -> list[Singles]:
        return [products.scores(query, dots, ends) for ends in (squares, squares + square.error)]

    highest = np.maximum(*extremes(dots + dot.error, squares))
    # Any `count` documents give a score that the best must reach.
    leading = np.argpartition(highest, -min(count, len(packed)))[-count:]
    return np.flatnonzero(highest >= np.min(extremes(dots[leading], squares[leading])))
