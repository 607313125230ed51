"""A model that can give a numeric label any shape: a mixture of the label and a few coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ibplane._learning._calibration import smoothed_prior, softmax
from ibplane._learning._mixtures import Mixture, mixtures
from ibplane._learning._ranks import RankScores
from ibplane._learning._views import MOST_COORDINATES, telling_columns, telling_directions
from ibplane._samples import Target
from ibplane._types import Floats, Longs

_MOST_ROWS, _MOST_CELLS = (8000, 2000), 2**21  # to fit and to validate; and of the rows that are searched
_MOST_COMPONENTS = 16
_ROWS_PER_COLUMN = 20  # with fewer, directions are mostly noise
_REPEATED = 2.5  # times the median bin's rows, which a bin has only if one value fills it
_END = 5.0  # the normal score beyond which no row lies
_FLOOR = 1e-3  # the prior's share in the probabilities


def _places(prior: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each bin lies on the label's axis: between two quantiles of a unit Gaussian around a centre.

    A value that many rows share, such as 0, seldom continues the trend of the others. So its bin has a centre
    of its own, far from theirs.
    """
    apart = prior > _REPEATED * np.median(prior)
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
    mixture: Mixture
    prior: Floats

    def logits(self, values: Any) -> Floats:
        """ln p(bin|row). Given the coordinates, each component is a Gaussian of the label."""
        points = self.scores(values[:, self.columns]) @ self.directions
        given, covariances = self.mixture.marginal(np.s_[:-1]), self.mixture.covariances
        slopes = np.linalg.solve(given.covariances, covariances[:, :-1, -1:])[:, :, 0]
        spreads = np.sqrt(covariances[:, -1, -1] - (slopes * covariances[:, -1, :-1]).sum(axis=1))
        centres = (
            slopes @ points.T + (self.mixture.means[:, -1] - (slopes * given.means).sum(axis=1))[:, None]
        )
        low, high, origins = _places(self.prior)
        bounds = special.ndtri([low, high]).clip(-_END, _END) + origins
        edges, places = np.unique(bounds.round(9), return_inverse=True)
        below = np.zeros((len(points), len(edges)))
        for share, centre, spread in zip(softmax(given.log_parts(points).T).T, centres, spreads, strict=True):
            below += share[:, None] * special.ndtr((edges - centre[:, None]) / spread)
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
    elif MOST_COORDINATES < width <= n / _ROWS_PER_COLUMN:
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
    scores = RankScores.of_all(values[:n_fit])(values)
    best, highest = None, np.log(prior[labels[n_fit:]]).sum()
    for columns, directions in _views(scores[:n_fit], target.scores[labels[:n_fit], None]):
        ranks = RankScores.of_all(values[:n_fit, columns])
        points = np.column_stack([scores[:, columns] @ directions, label])
        for mixture in mixtures(points, n_fit, _MOST_COMPONENTS, rng):
            shape = Shape(columns, ranks, directions, mixture, prior)
            likelihood = shape.logits(values[n_fit:])[np.arange(len(rows) - n_fit), labels[n_fit:]].sum()
            if likelihood > highest:
                best, highest = shape, likelihood
    return best
