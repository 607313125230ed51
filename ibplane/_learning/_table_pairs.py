"""Pairs of a table's columns that tell more together than apart.

Neither column of an exclusive or tells anything alone, so a greedy search would find it only by luck.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special

from ibplane._learning._table_bins import Binning, main_directions
from ibplane._types import Floats, Ints, Longs, Singles

_MOST_PAIRS = 8
_FALSE_PAIRS = 0.01  # the chance of finding a pair in noise
_LEVELS = 1024  # that the columns share, since the work grows with their square
_NUMBER_LEVELS, _CATEGORY_LEVELS = 4, 64  # the most for one column
_MOST_PRODUCTS, _LEAST_ROWS = 2**30, 2000  # in one product of matrices, and the rows that are used regardless
_MOST_ROWS = 20_000
_DIRECTIONS = 2  # of the label that are tried


@dataclass(frozen=True, eq=False)
class Pair:
    columns: list[int]
    levels: list[Longs]  # for each bin of either column, its coarse level
    factors: list[Floats]  # for each bin; the product of the two follows the label

    def product(self, bins: Mapping[int, Ints]) -> Floats:
        return self.factors[0][bins[self.columns[0]]] * self.factors[1][bins[self.columns[1]]]


def _coarse_levels(columns: list[Binning], bins: Ints) -> list[Longs]:
    """Of as many columns as `_LEVELS` allows two levels each."""
    columns = columns[: _LEVELS // 2]
    n_categorical = sum(not own.ordered for own in columns)
    of_numbers = _NUMBER_LEVELS if 2 * _NUMBER_LEVELS * len(columns) <= _LEVELS else 2
    of_categories = int(np.clip(_LEVELS // 2 // max(n_categorical, 1), 2, _CATEGORY_LEVELS))
    return [
        own.coarse(values, of_numbers if own.ordered else of_categories)
        for own, values in zip(columns, bins, strict=False)
    ]


def _factors(sums: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The two vectors whose outer product is nearest to a table of means, each of unit variance."""
    roots = [np.sqrt((counts.sum(axis=axis) + 1) / counts.sum()) for axis in (1, 0)]
    left, _, right = np.linalg.svd(sums / np.outer(*roots), full_matrices=False)
    return left[:, 0] / roots[0], right[0] / roots[1]


def telling_pairs(columns: list[Binning], bins: Ints, shares: Singles) -> list[Pair]:
    """The strongest first. Each pair's cells get a chi-squared test of what an additive model misses."""
    if len(columns) < 2:
        return []
    levels = _coarse_levels(columns, bins)
    starts = np.cumsum([0, *(own.max() + 1 for own in levels)])
    most = int(np.clip(_MOST_PRODUCTS // starts[-1] ** 2, _LEAST_ROWS, _MOST_ROWS))
    rows = np.random.default_rng(0).permutation(len(shares))[:most]
    members = np.zeros((len(rows), starts[-1]), np.float32)
    for own, start, values in zip(levels, starts, bins, strict=False):
        members[np.arange(len(rows)), start + own[values[rows]]] = 1

    centred = shares[rows] - shares[rows].mean(axis=0)
    labels, counts = centred @ main_directions(centred, _DIRECTIONS), members.T @ members
    ridged = counts.astype(np.float64) + np.eye(len(counts)) * len(counts) / 4
    weights = linalg.cho_solve(linalg.cho_factor(ridged), members.T @ labels)
    residuals = labels - members @ weights.astype(np.float32)

    def by_pair(cells: Any) -> Floats:
        return np.add.reduceat(np.add.reduceat(cells.astype(np.float64), starts[:-1]), starts[:-1], axis=1)

    cells, sums, scores = by_pair(counts > 0), [], []
    for residual in residuals.T:
        weighted = members * residual[:, None]
        sums.append(weighted.T @ members)
        statistic = by_pair(sums[-1] ** 2 / (weighted.T @ weighted + 1e-9))
        # Wilson and Hilferty's cube root makes chi-squared about standard normal.
        scores.append((np.cbrt(statistic / cells) - 1 + 2 / (9 * cells)) * np.sqrt(4.5 * cells))
    best = np.triu(np.max(scores, axis=0), 1)
    found = np.argwhere(best > -special.ndtri(_FALSE_PAIRS / best.size))
    pairs = []
    for one, other in found[np.argsort(-best[*found.T], kind="stable")[:_MOST_PAIRS]].tolist():
        block = np.s_[starts[one] : starts[one + 1], starts[other] : starts[other + 1]]
        direction = int(np.argmax([own[one, other] for own in scores]))
        first, second = _factors(sums[direction][block].astype(np.float64), counts[block])
        pairs.append(
            Pair([one, other], [levels[one], levels[other]], [first[levels[one]], second[levels[other]]])
        )
    return pairs
