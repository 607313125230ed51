"""Which repeated samples will come again in new data, so that each of their rows is a draw of its own."""

from itertools import combinations

import numpy as np
import scipy
from numpy.typing import NDArray

from ibplane._samples._protocol import Samples
from ibplane._samples._tables import DataTable
from ibplane._types import Floats, Longs

# A sample with more rows than both of these is a noticeable share of the traffic, as the empty text can be.
_COMMON_SHARE, _COMMON_ROWS = 0.01, 25
_FEW_REPEATS = 0.01  # of the rows; how fewer are dealt changes no score
# A tree misses some dependence among the columns, so its count of lone rows may be too high, and that of
# repeated rows too low. Generated surveys stayed within these factors, give or take a few rows of noise.
_LONE_SLACK, _REPEATED_SLACK, _NOISE_ROWS = 3.0, 2.0, 3
_MOST_COLUMNS = 64  # rows of more do not agree by chance
_MOST_VALUES = 1 / 3  # as a share of the rows; a column with more holds measurements
_MOST_ROWS = 20_000


def _counts(values: NDArray[np.number]) -> Longs:
    """For each row, how many rows have its value."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]


def _cells(samples: Samples) -> Floats:
    cells = samples.plain()
    return np.asarray(cells.toarray() if scipy.sparse.issparse(cells) else cells, np.float64)


def _columns(samples: Samples) -> list[Longs]:
    """Each column's values as whole numbers. Adjacent indicators of one category become one column."""
    columns: list[Longs] = []
    for values in _cells(samples).T:
        column = np.unique(values, return_inverse=True)[1]
        if columns and column.max() <= 1 and not (columns[-1] * column).any():
            columns[-1] += (columns[-1].max() + 1) * column
        else:
            columns.append(column)
    return columns


def _expected_equals(columns: list[Longs], own: Longs) -> Floats:
    """How many rows chance would make equal to each row, by a Chow-Liu tree of the columns.

    Each count leaves out the row's `own` copies, which would otherwise explain themselves.
    """
    n = len(own)
    shares = [(_counts(column) - own).clip(0) / n for column in columns]
    if max(column.max() for column in columns) > _MOST_VALUES * n or not np.prod(shares, axis=0).any():
        return np.zeros(n)

    def lift(a: int, b: int) -> Floats:
        together = (_counts(columns[a] * n + columns[b]) - own).clip(0)
        return (together + 0.5) / (n * shares[a] * shares[b] + 0.5)

    dependence = np.zeros((len(columns), len(columns)))
    for a, b in combinations(range(len(columns)), 2):
        dependence[a, b] = max(np.log(lift(a, b)).mean(), 0)
    edges = zip(*scipy.sparse.csgraph.minimum_spanning_tree(-dependence).nonzero(), strict=True)
    return n * np.prod([*shares, *(lift(a, b) for a, b in edges)], axis=0)


def _agree_by_chance(samples: Samples, copies: Longs) -> bool:
    """Whether about as many rows have an equal, and as many have none, as their columns' values explain."""
    own = _counts(copies)
    lone, repeated = np.sum(own == 1), np.sum(own > 1)
    if repeated <= _FEW_REPEATS * len(own) or (samples.dimensions or 0) > _MOST_COLUMNS:
        return False
    if isinstance(samples, DataTable) and any((_counts(codes) == own).all() for codes in samples.codes.T):
        return True  # the rows are the values of one category, such as a town, which the rest describe
    if (
        samples.dimensions == 1
    ):  # its values are discrete if they are neighbours on a grid, as rounded ones are
        steps = np.diff(np.unique(np.nan_to_num(_cells(samples))))
        return bool(len(steps) and np.median(steps) < 1.5 * steps.min())
    expected_lone = np.exp(-_expected_equals(_columns(samples), own)).sum()
    enough_lone = _LONE_SLACK * (lone + _NOISE_ROWS) >= expected_lone
    return bool(enough_lone and repeated <= _REPEATED_SLACK * (len(own) - expected_lone))


def will_recur(samples: Samples, copies: Longs) -> NDArray[np.bool_]:
    """For each row, whether its sample will come again. `copies` is equal for copies and near copies."""
    common = _counts(copies) > max(_COMMON_SHARE * len(copies), _COMMON_ROWS)
    if samples.numeric:
        others = np.random.default_rng(0).permutation(np.flatnonzero(~common))[:_MOST_ROWS]
        common |= _agree_by_chance(samples.take(others), copies[others])
    return common
