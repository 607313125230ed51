"""Growing one tree from histograms of binned columns, and following rows down many.

A tree has a row of `links` for each split: its column and two children. A child is a later split, or ~leaf.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="assignment, call-overload"

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._types import Floats, Ints, Longs, Singles

Bins = NDArray[np.uint8]

CHANNELS = 4  # for each row: the loss's curvature, then its slope in up to three directions


@kernel
def _fill(bins: Bins, starts: Longs, slopes: Singles, rows: Ints, wide: bool, sums: Singles) -> None:
    """Sum these rows' channels by column and bin. Unless `wide`, only one direction has a slope."""
    sums[:] = 0
    for row in rows:
        own, curvature = bins[row], slopes[row, 0]
        first, second, third = slopes[row, 1], slopes[row, 2], slopes[row, 3]
        for column in range(len(own)):
            at = np.uint64(CHANNELS * (starts[column] + own[column]))
            sums[at] += curvature
            sums[at + np.uint64(1)] += first
            if wide:
                sums[at + np.uint64(2)] += second
                sums[at + np.uint64(3)] += third


@kernel(error_model="numpy")
def _best_split(sums: Singles, starts: Longs, wide: bool, ridge: float, least: float, found: Floats) -> None:
    """Sets `found` to the gain, the column and the last left bin. A side is worth slope² / curvature."""
    h = a = b = c = 0.0
    for at in range(0, CHANNELS * starts[1], CHANNELS):
        h, a, b, c = h + sums[at], a + sums[at + 1], b + sums[at + 2], c + sums[at + 3]
    best = unsplit = (a * a + b * b + c * c) / (h + ridge)
    for column in range(len(starts) - 1 if h >= 2 * least else 0):
        left_h = left_a = left_b = left_c = 0.0
        for at in range(np.uint64(starts[column]), np.uint64(starts[column + 1] - 1)):
            cell = np.uint64(CHANNELS) * at
            left_h, left_a = left_h + sums[cell], left_a + sums[cell + np.uint64(1)]
            left, right = left_a * left_a, (a - left_a) ** 2
            if wide:
                left_b, left_c = left_b + sums[cell + np.uint64(2)], left_c + sums[cell + np.uint64(3)]
                left = left + left_b * left_b + left_c * left_c
                right = right + (b - left_b) ** 2 + (c - left_c) ** 2
            under_left, under_right = left_h + ridge, h - left_h + ridge
            # Compared without dividing, which is slow and seldom needed.
            better = left * under_right + right * under_left > best * under_left * under_right
            if better and least <= left_h <= h - least:
                best = left / under_left + right / under_right
                found[1], found[2] = column, np.int64(at) - starts[column]
    found[0] = best - unsplit


@kernel
def grow(
    bins: Bins,
    starts: Longs,
    slopes: Singles,
    wide: bool,
    ridge: float,
    least: float,
    links: Ints,
    last_bins: Ints,
    leaf_of: Ints,
    sums: Singles,
) -> int:
    """Split the leaf that gains most, until `links` is full or nothing gains. Returns the number of splits.

    Column j has the bins starts[j]:starts[j + 1]. `sums` is room for a histogram of each leaf, and each side
    of a split needs the curvature `least`. Sets `links`, `last_bins` and each row's `leaf_of`.
    """
    n, most = len(bins), len(links) + 1
    rows, spare = np.empty(n, np.int32), np.empty(n, np.int32)  # each leaf's rows lie together
    for row in range(n):
        rows[row], leaf_of[row] = row, 0
    spans, found = np.zeros((most, 2), np.int64), np.zeros((most, 3))
    spans[0, 1] = n
    _fill(bins, starts, slopes, rows, wide, sums[0])
    _best_split(sums[0], starts, wide, ridge, least, found[0])
    for split in range(len(links)):
        leaf, new = 0, split + 1
        for other in range(new):
            leaf = other if found[other, 0] > found[leaf, 0] else leaf
        if not found[leaf, 0] > 1e-6:
            return split
        column, last, first, end = int(found[leaf, 1]), int(found[leaf, 2]), spans[leaf, 0], spans[leaf, 1]
        middle, n_right = first, 0
        for at in range(first, end):
            row = rows[at]
            left = bins[row, column] <= last
            rows[middle], spare[n_right] = row, row
            middle, n_right = middle + left, n_right + (not left)
        for at in range(n_right):
            rows[middle + at] = spare[at]
        for earlier in range(split):  # the link to the leaf now leads to its split
            for side in range(1, 3):
                if links[earlier, side] == ~leaf:
                    links[earlier, side] = split
        # The smaller side is the new leaf and is summed. The other's sums are the parent's, less those.
        side = 1 if middle - first < n_right else 2
        spans[new, 0], spans[new, 1] = (first, middle) if side == 1 else (middle, end)
        spans[leaf, 0], spans[leaf, 1] = (middle, end) if side == 1 else (first, middle)
        links[split, 0], last_bins[split] = column, last
        links[split, side], links[split, 3 - side] = ~new, ~leaf
        moved = rows[spans[new, 0] : spans[new, 1]]
        for row in moved:
            leaf_of[row] = new
        if new < len(links):
            _fill(bins, starts, slopes, moved, wide, sums[new])
            larger, smaller = sums[leaf], sums[new]
            for at in range(len(larger)):
                larger[at] -= smaller[at]
            _best_split(larger, starts, wide, ridge, least, found[leaf])
            _best_split(smaller, starts, wide, ridge, least, found[new])
    return len(links)


@kernel
def add_leaves(values: Floats, links: Ints, thresholds: Floats, leaves: Singles, out: Singles) -> None:
    """Add to each row of `out` the leaf that its values reach in each tree. NaN goes right."""
    for tree in range(len(links)):
        for row in range(len(values)):
            node = 0
            while node >= 0:
                node = links[tree, node, 2 - (values[row, links[tree, node, 0]] <= thresholds[tree, node])]
            for output in range(out.shape[1]):
                out[row, output] += leaves[tree, ~node, output]
