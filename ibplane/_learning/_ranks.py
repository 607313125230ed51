"""Columns with heavy tails or wild cells, made fit for a linear model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from ibplane._slices import slices
from ibplane._types import Floats, Longs, Singles

_ROWS = 20_000
_BLOCK_CELLS = 2**17
_KNOTS = special.ndtr(np.linspace(-3.2, 3.2, 129))  # quantiles, close together in the tails
# Gaussian columns have a kurtosis of 3, exponential ones 9, and one wild cell in n rows gives about n.
_HEAVY_TAILS = 6.0
_USUAL_ROWS, _USUAL_TAIL = 1000, 0.01  # the usual range leaves out this share of the rows at each end
_WILD = 4  # usual ranges beyond its end; for a Gaussian, 21 standard deviations from the mean


def _heavy_tailed(values: Any) -> Longs:
    """The columns in which a few rows hold much of the variance. Ranks cannot change one of two values."""
    precision = np.result_type(values, np.float32)
    low, high = values.min(axis=0), values.max(axis=0)
    mean = values.mean(axis=0, dtype=np.float64).astype(precision)
    # The columns are scaled so that no power overflows.
    scale = (1 / np.maximum(high.astype(np.float64) - low, 1e-30)).astype(precision)
    second, fourth = np.zeros((2, values.shape[1]))
    for rows in slices(len(values), _BLOCK_CELLS // values.shape[1] + 1):
        squares = np.square((values[rows] - mean) * scale)
        second += squares.sum(axis=0)
        fourth += np.einsum("nd,nd->d", squares, squares)
    heavy = np.flatnonzero(len(values) * fourth > _HEAVY_TAILS * second**2)
    return heavy[((values[:, heavy] > low[heavy]) & (values[:, heavy] < high[heavy])).any(axis=0)]


@dataclass(frozen=True, eq=False)
class RankScores:
    """Replaces some columns by their ranks' normal scores, which no rising function changes."""

    columns: Longs
    quantiles: Floats  # a row for each of those columns, in which equal values have one score
    scores: Floats

    @classmethod
    def of(cls, values: Any) -> Self | None:
        """Of the heavy-tailed columns; None if there are none."""
        if not values.shape[1] or not len(columns := _heavy_tailed(values)):
            return None
        return replace(cls.of_all(values[:, columns]), columns=columns)

    @classmethod
    def of_all(cls, values: Any) -> Self:
        ordered = np.sort(values[:: len(values) // _ROWS + 1].T.astype(np.float64, order="C"), axis=1)
        n = ordered.shape[1]
        quantiles = ordered[:, (n * _KNOTS).astype(np.int64)]
        ranks = [
            np.searchsorted(column, own, "left") + np.searchsorted(column, own, "right")
            for column, own in zip(ordered, quantiles, strict=True)
        ]
        return cls(np.arange(len(ordered)), quantiles, special.ndtri(np.array(ranks) / (2 * n)))

    def of_some(self, places: Longs) -> "RankScores":
        """For an array that holds just these of the scored columns."""
        return RankScores(np.arange(len(places)), self.quantiles[places], self.scores[places])

    def __call__(self, values: Any) -> Singles:
        scored = np.array(values, np.result_type(values, np.float32))
        for column, quantiles, scores in zip(self.columns, self.quantiles, self.scores, strict=True):
            scored[:, column] = np.interp(scored[:, column], quantiles, scores)
        return scored


def without_wild_cells(values: Any) -> Any:
    """The values, with each cell that is far beyond its column's usual range moved to that range's end."""
    if sparse.issparse(values) or len(values) < 1 / _USUAL_TAIL:
        return values
    ordered = np.sort(values[:: len(values) // _USUAL_ROWS + 1].T, axis=1)
    tail = int(_USUAL_TAIL * ordered.shape[1])
    low, high = ordered[:, tail], ordered[:, -1 - tail]
    reach = np.where(high > low, _WILD * (high.astype(np.float64) - low), np.inf)
    columns = np.flatnonzero((values.min(axis=0) < low - reach) | (values.max(axis=0) > high + reach))
    tamed = values.copy() if len(columns) else values
    for at in columns:
        own = tamed[:, at]
        own[own < low[at] - reach[at]], own[own > high[at] + reach[at]] = low[at], high[at]
    return tamed
