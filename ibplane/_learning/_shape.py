"""A model that can give a numeric label any shape: a mixture of the label and a few coordinates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ibplane._learning._calibration import smoothed_prior
from ibplane._learning._mixtures import Mixture, mixtures, shares_of
from ibplane._learning._ranks import RankScores
from ibplane._learning._spread import repeated_bins
from ibplane._learning._trees import Trees, boost
from ibplane._learning._views import MOST_COORDINATES, ROWS_PER_COLUMN, telling_columns, telling_directions
from ibplane._samples import Target
from ibplane._types import Floats, Longs

_MOST_ROWS, _MOST_CELLS = (8000, 2000), 2**21  # to fit and to validate; and of the rows that are searched
_MOST_COMPONENTS = 16

_END = 5.0  # the normal score beyond which no row lies
_FLOOR = 1e-3  # the prior's share in the probabilities


def _places(prior: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each bin lies on the label's axis: between two quantiles of a unit Gaussian around a centre.

    A value that many rows share, such as 0, seldom continues the trend of the others. So its bin has a centre
    of its own, far from theirs.
    """
    apart = repeated_bins(prior)
    shares = np.where(apart, 0, prior) / prior[~apart].sum()
    ends = np.cumsum(shares).clip(max=1)
    return (
        np.where(apart, 0, ends - shares).clip(0),
        np.where(apart, 1, ends),
        2 * _END * np.cumsum(apart) * apart,
    )


@dataclass(frozen=True, eq=False)
class Shape:
    columns: Longs
    scores: RankScores  # of those columns
    directions: Floats  # from their scores to the mixture's coordinates, which the label's follows
    prior: Floats
    mixture: Mixture

    def logits(self, values: Any) -> Floats:
        """ln p(bin|row). Given the coordinates, each component is a Gaussian of the label."""
        points = self.scores(values[:, self.columns]) @ self.directions
        logs, centres, scales = self.mixture.given(points)
        low, high, origins = _places(self.prior)
        bounds = special.ndtri([low, high]).clip(-_END, _END) + origins
        edges, places = np.unique(bounds.round(9), return_inverse=True)
        below = np.zeros((len(points), len(edges)))
        for share, centre, scale in zip(shares_of(logs)[0], centres, scales, strict=True):
            below += share[:, None] * special.ndtr(scale * edges - centre.T)
        chances = below[:, places[1]] - below[:, places[0]] + _FLOOR * self.prior
        return np.log(chances / chances.sum(axis=1, keepdims=True))


def _views(scores: Floats, label: Floats) -> Iterator[tuple[Longs, Floats]]:
    """Columns, and directions among them."""
    n, width = scores.shape
    columns = telling_columns(scores, label)[0] if width > 1 else np.arange(1)
    if 0 < len(columns) < MOST_COORDINATES or len(columns) == width:
        yield columns, np.eye(len(columns))
    if len(columns) < width <= MOST_COORDINATES:
        yield np.arange(width), np.eye(width)
    elif MOST_COORDINATES < width <= n / ROWS_PER_COLUMN:
        directions = telling_directions(scores, label)
        if directions.size:
            yield np.arange(width), directions


def fit_shape(values: Any, target: Target, n_fit: int) -> Shape | None:
    """From dense fitting rows and then validation rows. None for classes, or if no column tells anything."""
    if not target.ordered or target.n_classes < 3:
        return None
    rng, prior = np.random.default_rng(0), smoothed_prior(target.labels, target.n_classes)
    most_fit = min(_MOST_ROWS[0], max(_MOST_CELLS // values.shape[1], _MOST_ROWS[1]))
    fit = rng.permutation(n_fit)[:most_fit]
    rows = np.append(fit, n_fit + rng.permutation(len(target) - n_fit)[: _MOST_ROWS[1]])
    values, labels, n_fit = values[rows], target.labels[rows], len(fit)
    low, high, origins = (part[labels] for part in _places(prior))
    label = special.ndtri(rng.uniform(low, high)).clip(-_END, _END) + origins
    scores = RankScores.of_all(values[:n_fit])(values[:n_fit])
    unseen, cells = values[n_fit:], (np.arange(len(rows) - n_fit), labels[n_fit:])

    def check(shape: Callable[[Mixture], Shape], mixture: Mixture) -> Floats:
        return np.exp(shape(mixture).logits(unseen)[cells]) / prior[labels[n_fit:]]

    best, highest = None, 0.0
    for columns, directions in _views(scores, target.scores[labels[:n_fit], None]):
        shape = partial(Shape, columns, RankScores.of_all(values[:n_fit, columns]), directions, prior)
        points = np.column_stack([scores[:, columns] @ directions, label[:n_fit]])
        for mixture, ratios in mixtures(points, _MOST_COMPONENTS, rng, partial(check, shape)):
            gain = np.log(ratios).mean()
            if gain > highest:
                best, highest = shape(mixture), gain
    return best


def boost_unrepeated(values: Any, target: Target, n_fit: int, *, rate: float) -> Trees | None:
    """Trees of just the rows without a repeated label such as 0, which may be noise to the others' trend.

    None for classes, or if no value is repeated.
    """
    repeated = repeated_bins(smoothed_prior(target.labels, target.n_classes))
    rows = np.flatnonzero(~repeated[target.labels])
    n_kept = int(np.searchsorted(rows, n_fit))
    if not target.ordered or not repeated.any() or not 0 < n_kept < len(rows):
        return None
    return boost(values[rows], target.take(rows), n_kept, rate=rate)
