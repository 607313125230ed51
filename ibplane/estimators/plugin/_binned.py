"""Real activity cut into equal bins, and the patterns that result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._types import Floats, Ints, Longs
from ibplane.estimators.plugin._counting import entropy_of

Levels = NDArray[np.uint16]

_EDGE = 1e-10  # of a bin: a value on an edge belongs to the bin above, however the product rounds
_OUTSIDE = 1e-3  # of a bin: a value this close to the range left it by rounding
_MIX = np.uint64(0x9E3779B97F4A7C15)


def extents(values: NDArray[Any]) -> tuple[Floats, Floats]:
    """The least and the greatest of each column."""
    n, width = values.shape
    rows = min(n, 64)  # are reduced side by side, since NumPy is slow down narrow columns
    blocks = values[n % rows :].reshape(-1, rows, width)
    few = np.concatenate([values[: n % rows], blocks.min(axis=0), blocks.max(axis=0)])
    return few.min(axis=0).astype(np.float64), few.max(axis=0).astype(np.float64)


@kernel
def _cut(values: NDArray[Any], low: Floats, scale: Floats, count: float, out: Levels) -> int:
    outside = 0
    for row in range(values.shape[0]):
        for unit in range(values.shape[1]):
            place = (values[row, unit] - low[unit]) * scale[unit] + _EDGE
            outside += (place < -_OUTSIDE) | (place > count + _OUTSIDE)
            out[row, unit] = np.int32(min(max(place, 0.0), count - 1))
    return outside


@dataclass(frozen=True, eq=False)
class Bins:
    """`count` equal bins from `low` to `high` for each unit. The last holds its upper edge."""

    low: Floats
    high: Floats
    count: int

    def cut(self, values: NDArray[Any]) -> tuple[Levels, int]:
        """The bin of each value, and how many values lay outside the range and went to its ends."""
        width = self.high - self.low
        scale = self.count / np.where(width > 1e-300, width, np.inf)
        levels = np.empty(values.shape, np.uint16)
        return levels, _cut(values, self.low, scale, float(self.count), levels)


@kernel
def _tally(rows: Levels, labels: Longs, order: Longs, slots: Ints, tallies: Ints, gains: Floats) -> Any:
    """The sums of c log2 c over the counts of patterns, and over the counts of patterns with a label.

    `slots` is a hash table of first occurrences. Rows are compared in full, so a collision costs only
    time. They come class by class, so a pattern needs one count for the class at hand.
    """
    mask, width, alone, joint = slots.size - 1, rows.shape[1], 0.0, 0.0
    factors, state = np.empty(width, np.uint32), _MIX
    for unit in range(width):
        state = state * _MIX + np.uint64(1)
        factors[unit] = state >> np.uint64(32)
    for row in order:
        key = np.uint64(0)
        for unit in range(width):
            key += np.uint64(rows[row, unit]) * np.uint64(factors[unit])
        slot = np.int64((key * _MIX) >> np.uint64(33)) & mask
        while slots[slot] >= 0:
            unit = 0
            while unit < width and rows[slots[slot], unit] == rows[row, unit]:
                unit += 1
            if unit == width:
                break
            slot = (slot + 1) & mask
        else:
            slots[slot] = row
        first = slots[slot]
        total, in_class = tallies[first, 0], tallies[first, 1] * (tallies[first, 2] == labels[row])
        alone += gains[total]
        joint += gains[in_class]
        tallies[first, 0], tallies[first, 1], tallies[first, 2] = total + 1, in_class + 1, labels[row]
    return alone, joint


class PatternCounter:
    """H(T) and I(Y;T) by counting, for many sets of levels that have the same labels."""

    def __init__(self, labels: Longs) -> None:
        self._labels, self._order = labels, np.argsort(labels, kind="stable")
        self._label_entropy = entropy_of(np.bincount(labels))
        counts = np.arange(len(labels) + 1)
        self._gains = np.diff(counts * np.log2(np.maximum(counts, 1)))  # of c log2 c, as c grows by 1

    def __call__(self, levels: Levels) -> tuple[float, float]:
        n = len(levels)
        slots, tallies = np.full(4 << n.bit_length(), -1, np.int32), np.zeros((n, 3), np.int32)
        alone, joint = _tally(levels, self._labels, self._order, slots, tallies, self._gains)
        if tallies[self._order[0], 0] == n:  # one pattern, for which the sums would leave rounding error
            return 0.0, 0.0
        return math.log2(n) - alone / n, max(self._label_entropy - (alone - joint) / n, 0.0)
