"""A model that can give a numeric label any shape: a mixture of the label and a few coordinates."""

from collections.abc import Iterator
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
from ibplane._learning._views import MOST_COORDINATES, WIDEST, telling_columns, telling_directions
from ibplane._samples import Target
from ibplane._types import Floats, Longs

_MOST_ROWS, _MOST_CELLS = (8000, 2000), 2**21  # to fit and to validate; and of the fitting rows
_MOST_COMPONENTS = 16
_END = 5.0  # the normal score beyond which no row lies
_FLOOR = 1e-3  # the prior's share in the probabilities


def _bounds(prior: Floats) -> Floats:
    """Where each bin starts and ends on the label's axis, in two rows: at the normal scores of its ranks.

    A value that many rows share, such as 0, seldom continues the trend of the others. So it is left out of
    their ranks, and gets a stretch of its own beyond them.
    """
    apart = repeated_bins(prior)
    shares = np.where(apart, 0, prior) / prior[~apart].sum()
    ranks = np.clip([np.cumsum(shares) - shares, np.cumsum(shares)], 0, 1)
    stretches = _END * (2 * np.cumsum(apart) + np.array([[-1], [1]]))
    return np.where(apart, stretches, special.ndtri(ranks).clip(-_END, _END))


def _below(mixture: Mixture, points: Floats, edges: Floats) -> Floats:
    """The chance that each point's label is below each edge. In each component, that label is Gaussian."""
    logs, centres, scales = mixture.given(points)
    below = np.zeros((len(edges), len(points)), np.float32)
    for share, centre, scale in zip(shares_of(logs)[0] / 2, centres, scales, strict=True):
        scores = np.subtract(scale * edges, centre, dtype=np.float32)
        # Page's (1977) formula is within 0.0002 of the normal distribution function, and ten times as quick.
        below += share.astype(np.float32) * np.tanh(scores * (0.79788 + 0.035677 * scores * scores))
    return below.astype(np.float64) + 0.5


@dataclass(frozen=True, eq=False)
class Shape:
    columns: Longs
    scores: RankScores  # of those columns
    directions: Floats  # from their scores to the mixture's coordinates, which the label's follows
    prior: Floats
    mixture: Mixture

    def logits(self, values: Any) -> Floats:
        """ln p(bin|row)"""
        edges, (starts, ends) = np.unique(_bounds(self.prior).round(9), return_inverse=True)
        below = _below(self.mixture, self.scores(values[:, self.columns]) @ self.directions, edges[:, None])
        chances = (below[ends] - below[starts]).T.clip(0) + _FLOOR * self.prior
        return np.log(chances / chances.sum(axis=1, keepdims=True))


def _views(scores: Any, label: Floats) -> Iterator[tuple[Longs, Floats]]:
    """Some columns, and directions among them."""
    width, columns = scores.shape[1], telling_columns(scores, label)[0]
    if width <= MOST_COORDINATES:
        directions = np.eye(width)
    else:
        directions = telling_directions(scores, label) if width <= WIDEST else np.zeros(0)
    if directions.size:
        yield np.arange(width), directions
    # Where many columns tell, the directions sum them up better than a few of them could.
    if 0 < len(columns) < width and (len(columns) < MOST_COORDINATES or directions.size == 0):
        yield columns, np.eye(len(columns))


def fit_shape(values: Any, target: Target, n_fit: int) -> Shape | None:
    """From dense fitting rows and then validation rows. None for classes, or if no column tells anything."""
    if target.scores is None or target.n_classes < 3:
        return None
    rng, prior = np.random.default_rng(0), smoothed_prior(target.labels, target.n_classes)
    fit = rng.permutation(n_fit)[: np.clip(_MOST_CELLS // values.shape[1], *_MOST_ROWS[::-1])]
    validation = rng.permutation(np.arange(n_fit, len(target)))[: _MOST_ROWS[1]]
    ranks, bounds = RankScores.of_all(values[fit]), _bounds(prior)
    scores, unseen = ranks(values[fit]), ranks(values[validation])
    # A row's label is drawn at random within its bin, from a unit Gaussian.
    origins = 2 * _END * np.round(bounds.mean(axis=0) / 2 / _END)[target.labels[fit]]
    label = origins + special.ndtri(rng.uniform(*special.ndtr(bounds[:, target.labels[fit]] - origins)))

    def check(points: Floats, mixture: Mixture) -> Floats:
        start, end = _below(mixture, points, bounds[:, target.labels[validation]])
        return (end - start).clip(0) / prior[target.labels[validation]] + _FLOOR

    best, highest = None, _FLOOR
    for columns, directions in _views(scores, target.scores[target.labels[fit], None]):
        points = np.column_stack([scores[:, columns] @ directions, label])
        checks = partial(check, unseen[:, columns] @ directions)
        for mixture, ratios in mixtures(points, _MOST_COMPONENTS, rng, checks):
            gain = np.log(ratios).mean()
            if gain > highest:
                best, highest = Shape(columns, ranks.of_some(columns), directions, prior, mixture), gain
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
