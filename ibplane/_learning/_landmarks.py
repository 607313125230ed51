"""Gaussian similarities to some rows, whitened as in Nyström's method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ibplane._slices import slices
from ibplane._types import Floats, Singles

_LANDMARKS = 512
_BLOCK_ROWS = 4096


def _squared_lengths(rows: Any) -> Floats:
    return (
        np.ravel(rows.multiply(rows).sum(axis=1))
        if sparse.issparse(rows)
        else np.einsum("nd,nd->n", rows, rows)
    )


def _similarities(rows: Any, landmarks: Any) -> Floats:
    """exp(-distance² / 2)"""
    products = rows @ landmarks.T
    exponents = products.toarray() if sparse.issparse(products) else products
    exponents -= _squared_lengths(rows)[:, None] / 2
    exponents -= _squared_lengths(landmarks) / 2
    return np.exp(exponents.clip(max=0, out=exponents), out=exponents)


@dataclass(frozen=True, eq=False)
class LandmarkFeatures:
    mean: Floats | None  # sparse rows are not centred, so that they stay sparse
    scale: Any  # gives the rows a total variance of 1
    landmarks: Any
    whitening: Floats

    @classmethod
    def of(cls, sample: Any) -> Self:
        sample = sample.astype(np.float64)
        if sparse.issparse(sample):
            variance = _squared_lengths(sample).mean() - np.square(np.ravel(sample.mean(axis=0))).sum()
            mean, scale = None, 1 / np.sqrt(variance) if variance > 0 else 1.0
        else:
            varies, reach = np.ptp(sample, axis=0) > 0, np.abs(sample).max(axis=0) + 1e-300
            spread = np.where(varies, (sample / reach).std(axis=0) * reach, 1)
            mean, scale = sample.mean(axis=0), 1 / spread / np.sqrt(sample.shape[1])
        chosen = sample[np.random.RandomState(0).permutation(sample.shape[0])[:_LANDMARKS]]
        landmarks = (chosen if mean is None else chosen - mean) * scale
        variances, axes = np.linalg.eigh(_similarities(landmarks, landmarks))
        return cls(mean, scale, landmarks, axes / np.sqrt(np.maximum(np.abs(variances), 1e-12)) @ axes.T)

    def __call__(self, values: Any) -> Singles:
        features = np.empty((values.shape[0], len(self.whitening)), np.float32)
        for rows in slices(len(features), _BLOCK_ROWS):
            block = values[rows].astype(np.float64)
            block = (block if self.mean is None else block - self.mean) * self.scale
            features[rows] = _similarities(block, self.landmarks) @ self.whitening
        return features
