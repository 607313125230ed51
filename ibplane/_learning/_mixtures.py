"""Gaussian mixtures of a few columns, fitted by expectation maximisation.

They are our own since a comparison fits them hundreds of times. Each step here is two matrix products for
all components together, where scikit-learn loops over the components. `benchmarks.information` times both.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._types import Floats, Longs, Singles

# The constants were chosen on the distributions of `benchmarks.information_sources`.
_PRIOR_ROWS = 0.5  # for each column, by which a component's covariance is drawn to the mean of all
_LEAST_VARIANCE = 1e-4  # as a share of the rows' own; single precision cannot resolve much less
_ROUNDING = 2e-6  # the relative error of a sum in single precision, with a margin
_SPLIT = 0.7  # standard deviations by which the halves of a component move apart
_BATCH_STEPS, _FULL_STEPS = 20, 3
_BATCH_ROWS, _BATCH_ROWS_PER_COMPONENT = 1024, 50  # whichever is more
_DOUBLING_GAIN = 4e-3  # nats a row; less is no gain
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


def _step(mixture: Mixture, products: Singles, pairs: tuple[Longs, Longs]) -> Mixture:
    """One step of expectation maximisation, on the rows of these `_products`, whose factors are `pairs`."""
    (count, width), n, (first, second) = mixture.means.shape, products.shape[1], pairs
    scales = np.linalg.inv(np.linalg.cholesky(mixture.covariances))
    whitenings = np.concatenate([-scales @ mixture.means[:, :, None], scales], axis=2)  # of (1, point)
    factors = (whitenings.mT @ whitenings)[:, first, second] * np.where(first == second, -0.5, -1)
    factors[:, 0] += np.log(mixture.weights * scales.diagonal(0, 1, 2).prod(axis=1))
    shares, _ = shares_of(factors.astype(np.float32) @ products)

    sums = np.empty((count, width + 1, width + 1))
    sums[:, first, second] = sums[:, second, first] = shares @ products.T
    sums = sums[sums[:, 0, 0] > 1]  # a component without rows is dropped
    counts, totals, prior_rows = sums[:, :1, :1], sums[:, 1:, :1], _PRIOR_ROWS * width
    scatters = sums[:, 1:, 1:] - totals * totals.mT / counts
    covariances = (scatters + prior_rows / n * scatters.sum(axis=0)) / (counts + prior_rows)
    means = (totals / counts)[:, :, 0]
    # Rounding grows with the squared distance from the centre, and must not make a variance negative.
    least = np.maximum(_LEAST_VARIANCE, _ROUNDING * np.square(means).sum(axis=1))
    return Mixture(counts.ravel() / n, means, covariances + least[:, None, None] * np.eye(width))


def _fitted(mixture: Mixture, products: Singles, rng: np.random.Generator) -> Mixture:
    """Most steps see only a stretch of the rows, which must be in random order. The last ones see all."""
    n, pairs = products.shape[1], np.triu_indices(mixture.means.shape[1] + 1)
    size = min(n, max(_BATCH_ROWS, _BATCH_ROWS_PER_COMPONENT * len(mixture.weights)))
    for start in rng.integers(n - size + 1, size=_BATCH_STEPS):
        mixture = _step(mixture, products[:, start : start + size], pairs)
    for _ in range(_FULL_STEPS):
        mixture = _step(mixture, products, pairs)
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
    products = _products(rng.permutation(centred) @ np.linalg.inv(root).T)
    white, highest, idle = Mixture(np.ones(1), np.zeros((1, width)), np.eye(width)[None]), -np.inf, 0
    for doubling in range(most.bit_length()):
        if doubling:
            white = _fitted(white.split(rng), products, rng)
        mixture = Mixture(white.weights, white.means @ root.T + mean, root @ white.covariances @ root.T)
        ratios = check(mixture)
        yield mixture, ratios
        score, parameters = np.log(ratios).mean(), len(white.weights) * len(products)
        idle = 0 if score > highest + _DOUBLING_GAIN else idle + 1
        highest = max(highest, score)
        if (idle >= _IDLE_DOUBLINGS and parameters >= _CHEAP_PARAMETERS) or parameters > n:
            return
