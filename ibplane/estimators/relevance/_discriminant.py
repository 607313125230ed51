"""A decoder for binned real activity, which takes each class for a Gaussian.

Where that is about right it needs fewer rows than logistic regression does, and it sees classes that differ
in spread or in correlation.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._learning import blend, smoothed_prior, softmax
from ibplane._types import Floats, Longs

_MOST_UNITS = 512
_MOST_ENTRIES = 200_000  # of the classes' own covariances
_ROUNDING = 1 / 12  # the variance within a bin
_SHARES = np.linspace(0, 1, 11)[:, None]


def _shrunk(covariance: Floats, target: Floats, noise: float) -> Floats:
    """Move towards the target by the share of the squared distance to it that sampling explains."""
    share = noise / max(np.square(covariance - target).sum(), noise, 1e-300)
    return covariance + share * (target - covariance)


def _logits(levels: NDArray[Any], labels: Longs, prior: Floats) -> list[Floats]:
    """Of the rows after the labelled ones: with one covariance for all classes, and with one for each."""
    n, width, identity = len(labels), levels.shape[1], np.eye(levels.shape[1])
    points = levels - levels[:n].mean(axis=0)
    members = [points[:n][labels == label] for label in range(len(prior))]
    means = np.array([rows.sum(axis=0) / max(len(rows), 1) for rows in members])
    residuals = points[:n] - means[labels]
    pooled = residuals.T @ residuals / n + _ROUNDING * identity
    spread = np.sqrt(np.diag(pooled))
    correlation = _shrunk(pooled / spread / spread[:, None], identity, width * (width - 1) / n)
    whiten = np.linalg.inv(np.linalg.cholesky(correlation)).T / spread[:, None]
    unseen, centres = points[n:] @ whiten, means @ whiten
    shared = np.log(prior) + unseen @ centres.T - np.square(centres).sum(axis=1) / 2
    if len(prior) * width**2 > _MOST_ENTRIES:
        return [shared]
    own, rounding = np.empty_like(shared), _ROUNDING * whiten.T @ whiten
    for label, rows in enumerate(members):
        white = rows @ whiten - centres[label]
        covariance = (white.T @ white + identity) / (len(rows) + 1) + rounding
        size = np.trace(covariance) / width
        noise = size**2 * (width * (width + 1) - 2) / (len(rows) + 1)
        factor = np.linalg.cholesky(_shrunk(covariance, size * identity, noise))
        offsets = (unseen - centres[label]) @ np.linalg.inv(factor).T
        own[:, label] = np.log(prior[label]) - np.log(np.diag(factor)).sum()
        own[:, label] -= np.einsum("nd,nd->n", offsets, offsets) / 2
    return [shared, own]


def with_discriminant(
    loss: Floats, levels: NDArray[Any], labels: Longs, n_fit: int, n_validation: int
) -> Floats:
    """-log2 p(y|t) of the rows after the fitting rows, mixed from the decoder of `loss` and this one.

    The validation rows calibrate this decoder and set its share.
    """
    if levels.shape[1] > _MOST_UNITS:
        return loss
    prior, unseen = smoothed_prior(labels[: n_fit + n_validation], labels.max() + 1), labels[n_fit:]
    logits = _logits(levels, labels[:n_fit], prior)
    validation = [one[:n_validation] for one in logits]
    kept, calibration = blend(validation, unseen[:n_validation], prior, doubt=1 / n_fit)
    ours = calibration.probabilities([logits[member] for member in kept])[np.arange(len(unseen)), unseen]
    mixtures = _SHARES * ours + (1 - _SHARES) * np.exp2(-loss)
    return -np.log2(softmax(np.log(mixtures[:, :n_validation]).sum(axis=1)[None])[0] @ mixtures)
