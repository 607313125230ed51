"""Discriminant analysis, which takes each class for a Gaussian.

Where that is about right it needs fewer rows than logistic regression does, and it sees classes that differ
in spread or in correlation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats, Longs

_LARGEST = 1e50  # squares of larger values, divided by small variances, could overflow
_OWN_SHARE, _USUAL_SHARE = 1e-3, 0.05  # of a variance; the second quietens columns that are nearly constant
_MOST_ENTRIES = 200_000  # of the classes' own covariances


@dataclass(frozen=True, eq=False)
class Discriminant:
    mean: Floats
    whitening: Floats  # makes the covariance that the classes share the identity
    centres: Floats  # of the classes, whitened
    intercepts: Floats
    own_whitenings: Floats | None = None  # one for each class, where the covariances differ

    def logits(self, values: NDArray[Any]) -> Floats:
        white = (values - self.mean) @ self.whitening
        if self.own_whitenings is None:
            return white @ self.centres.T + self.intercepts - np.square(self.centres).sum(axis=1) / 2
        offsets = (
            (white - centre) @ own for centre, own in zip(self.centres, self.own_whitenings, strict=True)
        )
        return self.intercepts - np.column_stack([np.einsum("nd,nd->n", one, one) for one in offsets]) / 2


def _shrunk(covariance: Floats, target: Floats, noise: float) -> Floats:
    """Move towards the target by the share of the squared distance to it that sampling explains."""
    share = noise / max(np.square(covariance - target).sum(), noise, 1e-300)
    return covariance + share * (target - covariance)


def discriminants(
    values: NDArray[Any], labels: Longs, prior: Floats, noise: float | None
) -> Iterator[Discriminant]:
    """One with a covariance for all classes, and one with one for each.

    `noise` adds to each variance, and keeps it above 0; by default, shares of its own and of the median one.
    """
    if float(np.abs(values).max()) > _LARGEST:
        return
    (n, width), mean = values.shape, values.mean(axis=0, dtype=np.float64)
    points, identity = values - mean, np.eye(width)
    variances = points.var(axis=0)
    added = (
        _OWN_SHARE * variances + _USUAL_SHARE * np.median(variances) + 1 / _LARGEST
        if noise is None
        else noise
    )
    members = [points[labels == label] for label in range(len(prior))]
    means = np.array([rows.sum(axis=0) / max(len(rows), 1) for rows in members])
    residuals = points - means[labels]
    pooled = residuals.T @ residuals / n + added * identity
    spread = np.sqrt(np.diag(pooled))
    correlation = _shrunk(pooled / spread / spread[:, None], identity, width * (width - 1) / n)
    whitening = np.linalg.inv(np.linalg.cholesky(correlation)).T / spread[:, None]
    yield (shared := Discriminant(mean, whitening, means @ whitening, np.log(prior)))
    if len(prior) * width**2 > _MOST_ENTRIES:
        return
    factors, white_noise = [], whitening.T * added @ whitening
    for rows, centre in zip(members, shared.centres, strict=True):
        white = rows @ whitening - centre
        covariance = (white.T @ white + identity) / (len(rows) + 1) + white_noise
        size = np.trace(covariance) / width
        sampling = size**2 * (width * (width + 1) - 2) / (len(rows) + 1)
        factors.append(np.linalg.cholesky(_shrunk(covariance, size * identity, sampling)))
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    yield replace(shared, intercepts=np.log(prior) - log_volumes, own_whitenings=np.linalg.inv(factors).mT)
