"""Gaussian mixtures of a few columns, fitted by expectation maximisation.

They are our own since a comparison fits them hundreds of times. Each step here is two matrix products for
all components together, where scikit-learn loops over the components. `benchmarks.information` times both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._types import Floats, Singles

# The constants were chosen on the distributions of `benchmarks.information_sources`.
_PRIOR_ROWS = 1.0  # for each column, by which a component's covariance is drawn to the mean of all
_LEAST_VARIANCE = 1e-4  # as a share of the rows' own; single precision cannot resolve much less
_MOST_STEPS = 40
_PROGRESS = 1e-3  # nats a row; a smaller gain is none
_ROWS_PER_PARAMETER = 2
_PATIENCE = 2
_SPLIT = 0.7
LOWEST_EXPONENT = np.float32(-40)  # exp of this is nothing beside 1, and is not subnormal


def _products(points: Any) -> Singles:
    """A row for each product of two of 1 and the coordinates. A Gaussian's log density is linear in these."""
    terms = np.vstack([np.ones(len(points)), points.T]).astype(np.float32)
    first, second = np.triu_indices(len(terms))
    return terms[first] * terms[second]


def _shares(logs: Singles) -> tuple[Singles, Singles]:
    """exp of each row as a share of all rows', in place, and the log of their sum."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(np.maximum(logs, LOWEST_EXPONENT, out=logs), out=logs)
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

    def forms(self) -> Floats:
        """For each component, the Q with ln(weight * density of z) = (1, z) Q (1, z), up to a constant."""
        count, width = self.means.shape
        precisions = np.linalg.inv(self.covariances)
        pulls = np.einsum("kab,kb->ka", precisions, self.means)
        volumes = np.linalg.slogdet(self.covariances)[1]
        forms = np.empty((count, width + 1, width + 1))
        forms[:, 0, 0] = 2 * np.log(self.weights) - volumes - np.einsum("ka,ka->k", pulls, self.means)
        forms[:, 0, 1:], forms[:, 1:, 0], forms[:, 1:, 1:] = pulls, pulls, -precisions
        return forms / 2

    def log_parts(self, points: Floats) -> Floats:
        """ln(weight * density), up to a constant, with a row for each component."""
        terms = np.column_stack([np.ones(len(points)), points])
        return np.einsum("kna,na->kn", terms @ self.forms(), terms)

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
        shares, logs = _shares((mixture.forms()[self.upper] * self.twice).astype(np.float32) @ self.products)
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
        for step in range(_MOST_STEPS):
            shares, likelihood = self.expect(mixture)
            mixture = self.maximise(shares)
            if step > 8 and likelihood < earlier + _PROGRESS / 4:
                break
            earlier = likelihood
        return mixture


def mixtures(points: Floats, n_fit: int, most: int, rng: np.random.Generator) -> Iterator[Mixture]:
    """Mixtures of 1, 2, 4 and up to `most` components, fitted on the first rows while the others gain."""
    mean, width = points[:n_fit].mean(axis=0), points.shape[1]
    centred = points - mean
    root = np.linalg.cholesky(centred[:n_fit].T @ centred[:n_fit] / n_fit + 1e-6 * np.eye(width))
    white = centred @ np.linalg.inv(root).T
    fitting, validation = _Rows(white[:n_fit]), _Rows(white[n_fit:])
    mixture, highest, idle = Mixture(np.ones(1), np.zeros((1, width)), np.eye(width)[None]), -np.inf, 0
    for doubling in range(most.bit_length()):
        if doubling:
            mixture = fitting.fitted(mixture.split(rng))
        yield Mixture(mixture.weights, mixture.means @ root.T + mean, root @ mixture.covariances @ root.T)
        likelihood = validation.expect(mixture)[1]
        idle = 0 if likelihood > highest + _PROGRESS else idle + 1
        highest = max(highest, likelihood)
        if (
            idle == _PATIENCE
            or 2 * len(mixture.weights) * len(fitting.products) * _ROWS_PER_PARAMETER > n_fit
        ):
            return
