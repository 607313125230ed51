"""Which repeated samples will come again in new data, so that each of their rows is a draw of its own."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ibplane._samples._protocol import Samples
from ibplane._types import Longs

# A sample with more rows than both of these is a noticeable share of the traffic, as the empty text can be.
_COMMON_SHARE, _COMMON_ROWS = 0.01, 25
# Rows may agree this many times as often as the model below expects, since it misses some dependence.
_EXCESS = 2.0
_MOST_COLUMNS = 64  # rows of more do not agree by chance
_MOST_ROWS = 5000  # enough to count how often pairs of rows agree


def _equal_pairs(values: Longs) -> float:
    """The share of all pairs of rows that are equal."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(values) * (len(values) - 1)))


def _columns(samples: Samples) -> list[Longs]:
    """Each column's values as whole numbers; none for texts and for wide vectors."""
    if not samples.numeric or (samples.dimensions or 0) > _MOST_COLUMNS:
        return []
    cells = samples.plain()
    cells = cells.toarray() if sparse.issparse(cells) else np.asarray(cells)
    return [np.unique(column, return_inverse=True)[1] for column in cells.T]


def _agree_by_chance(samples: Samples, copies: Longs) -> bool:
    """Whether whole rows are equal about as often as their columns' values would make them.

    Two rows agree in every column with the product of the columns' chances, times a factor for each pair of
    dependent columns. The pairs are those of the strongest tree, as in Chow and Liu's model.
    """
    observed = _equal_pairs(copies) if len(copies) > 1 else 0
    columns = _columns(samples) if observed else []
    alone = [_equal_pairs(column) for column in columns]
    if not alone or not all(alone):
        return False
    factors = np.ones((len(columns), len(columns)))
    for a, b in combinations(range(len(columns)), 2):
        together = _equal_pairs(columns[a] * len(copies) + columns[b])
        if together >= _EXCESS * observed:  # or else the copies themselves would pass for dependence
            factors[a, b] = max(together / (alone[a] * alone[b]), 1)
    log_expected = np.log(alone).sum() - minimum_spanning_tree(-np.log(factors)).sum()
    return bool(np.log(observed / _EXCESS) <= log_expected)


def will_recur(samples: Samples, copies: Longs) -> NDArray[np.bool_]:
    """For each row, whether its sample will come again. `copies` is equal for copies and near copies."""
    common = np.bincount(copies)[copies] > max(_COMMON_SHARE * len(copies), _COMMON_ROWS)
    others = np.random.default_rng(0).permutation(np.flatnonzero(~common))[:_MOST_ROWS]
    return common | _agree_by_chance(samples.take(others), copies[others])
