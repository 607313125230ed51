"""Gaussian mixtures of a few columns, fitted by expectation maximisation.

They are our own since a comparison fits them hundreds of times. Each step here is two matrix products for
all components together, where scikit-learn loops over the components. `benchmarks.information` times both.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._types import Floats, Singles

# The constants were chosen on the distributions of `benchmarks.information_sources`.
_PRIOR_ROWS = 0.5  # for each column, by which a component's covariance is drawn to the mean of all
_LEAST_VARIANCE = 1e-4  # as a share of the rows' own; single precision cannot resolve much less
_SPLIT = 0.7  # standard deviations by which the halves of a component move apart
_STEPS = 10, 24  # the fewest, since the first steps after a split gain little, and the most
_STEP_GAIN, _DOUBLING_GAIN = 2.5e-4, 5e-3  # nats a row; less is no gain
_IDLE_DOUBLINGS = 2
_CHEAP_PARAMETERS = 48  # a fine pattern shows no gain at first, so a mixture grows this far in any case
_LOWEST_EXPONENT = np.float32(-40)  # exp of this is nothing beside 1, and is not subnormal


def _products(points: Any) -> Singles:
    """A row for each product of two of 1 and the coordinates. A Gaussian's log density is linear in these."""
    terms = np.vstack([np.ones(len(points)), points.T]).astype(np.float32)
    first, second = np.triu_indices(len(terms))
    return terms[first] * terms[second]


def shares_of(logs: Any) -> tuple[Any, Any]:
    """exp of each row as a share of all rows', in place, and the log of their sum."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(np.maximum(logs, _LOWEST_EXPONENT, out=logs), out=logs)
    total = logs.sum(axis=0)
    logs /= total
    return logs, top + np.log(total)


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats  # one for each component
    means: Floats
    covariances: Floats

    def marginal(self, columns: slice) -> "Mixture":
        return Mixture(self.weights, self.means[:, columns], self.covariances[:, columns, columns])

    def given(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """For points that hold the first coordinates, three arrays whose first axis is the component.

        They are ln(weight * density) of each point, up to a constant; and the `centres` and the triangular
        `scales` for which scale @ (the other coordinates) is a unit Gaussian around the point's centre.
        """
        width, scales = points.shape[1], np.linalg.inv(np.linalg.cholesky(self.covariances))
        white = scales @ self.means[:, :, None] - scales[:, :, :width] @ points.T
        heights = np.log(self.weights) + np.log(scales.diagonal(0, 1, 2)[:, :width]).sum(axis=1)
        logs = heights[:, None] - np.einsum("kan,kan->kn", white[:, :width], white[:, :width]) / 2
        return logs, white[:, width:], scales[:, width:, width:]

    def split(self, rng: np.random.Generator) -> "Mixture":
        """Twice the components, with the same mean and covariance: each is cut across a random direction."""
        directions = rng.normal(size=self.means.shape)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        shifts = _SPLIT * np.einsum("kab,kb->ka", np.linalg.cholesky(self.covariances), directions)
        covariances = self.covariances - shifts[:, :, None] * shifts[:, None]
        means = np.vstack([self.means + shifts, self.means - shifts])
        return Mixture(np.tile(self.weights / 2, 2), means, np.vstack([covariances] * 2))


class _Rows:
    """Whitened points, ready for the steps of expectation maximisation."""

    def __init__(self, points: Floats) -> None:
        self.products, (self.count, self.width) = _products(points), points.shape
        self.upper = (np.s_[:], *np.triu_indices(self.width + 1))
        self.twice = 2 - (self.upper[1] == self.upper[2])

    def expect(self, mixture: Mixture) -> tuple[Singles, float]:
        """Each component's share of each row, and the mean log density."""
        scales = np.linalg.inv(np.linalg.cholesky(mixture.covariances))
        whitenings = np.dstack([-scales @ mixture.means[:, :, None], scales])  # of (1, point)
        factors = (whitenings.mT @ whitenings)[self.upper] * self.twice / -2
        factors[:, 0] += np.log(mixture.weights) + np.log(scales.diagonal(0, 1, 2)).sum(axis=1)
        shares, logs = shares_of(factors.astype(np.float32) @ self.products)
        return shares, float(logs.mean())

    def maximise(self, shares: Singles) -> Mixture:
        sums = np.empty((len(shares), self.width + 1, self.width + 1))
        sums[self.upper] = sums.mT[self.upper] = shares @ self.products.T
        sums = sums[sums[:, 0, 0] > 1]  # a component without rows is dropped
        counts, totals = sums[:, :1, :1], sums[:, 1:, :1]
        scatters = sums[:, 1:, 1:] - totals * totals.mT / counts
        prior_rows = _PRIOR_ROWS * self.width
        covariances = (scatters + prior_rows * scatters.sum(axis=0) / self.count) / (counts + prior_rows)
        covariances += _LEAST_VARIANCE * np.eye(self.width)
        return Mixture(counts.ravel() / self.count, (totals / counts)[:, :, 0], covariances)

    def fitted(self, mixture: Mixture) -> Mixture:
        earlier = -np.inf
        for step in range(_STEPS[1]):
            shares, likelihood = self.expect(mixture)
            mixture = self.maximise(shares)
            if step >= _STEPS[0] and likelihood < earlier + _STEP_GAIN:
                break
            earlier = likelihood
        return mixture


def mixtures(
    points: Floats, most: int, rng: np.random.Generator, check: Callable[[Mixture], Floats]
) -> Iterator[tuple[Mixture, Floats]]:
    """Mixtures of 1, 2, 4 and up to `most` components, for as long as they improve, each with its check.

    `check` gives the ratios of some validation rows, whose mean logarithm says how good a mixture is.
    """
    mean, (n, width) = points.mean(axis=0, dtype=np.float64), points.shape
    centred = points - mean
    root = np.linalg.cholesky(centred.T @ centred / n + 1e-5 * np.eye(width))
    rows = _Rows(centred @ np.linalg.inv(root).T)
    white, highest, idle = Mixture(np.ones(1), np.zeros((1, width)), np.eye(width)[None]), -np.inf, 0
    for doubling in range(most.bit_length()):
        if doubling:
            white = rows.fitted(white.split(rng))
        mixture = Mixture(white.weights, white.means @ root.T + mean, root @ white.covariances @ root.T)
        ratios = check(mixture)
        yield mixture, ratios
        score, parameters = np.log(ratios).mean(), len(white.weights) * len(rows.products)
        idle = 0 if score > highest + _DOUBLING_GAIN else idle + 1
        highest = max(highest, score)
        if (idle >= _IDLE_DOUBLINGS and parameters >= _CHEAP_PARAMETERS) or parameters > n:
            return
