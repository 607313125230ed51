"""A table of the labels seen with each code, which finds any pattern in codes that repeat."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._types import Floats, Longs
from ibplane.estimators.relevance._protocol import Training

_WEIGHTS = np.array([[256.0], [64], [16], [4], [1]])  # how many rows the other decoders may be worth
_MARGIN = 1.0  # nats that the table must gain on all validation rows together, or luck would pick it


@dataclass(frozen=True, eq=False)
class LabelTable:
    """p(y|t) = (rows with t and y + weight * the other decoders' p(y|t)) / (rows with t + weight)"""

    hashes: NDArray[np.uint64]  # of the codes seen, sorted
    entries: Longs  # three rows: an index into `hashes`, a class, and how often the two came together
    weight: float

    @classmethod
    def fit(cls, training: Training, belief: Floats) -> Self | None:
        """None unless it improves on `belief`, the other decoders' p(y|t) of the validation rows."""
        ids, n_fit, n_classes = training.codes.ids, training.n_fit, training.target.n_classes
        cells, totals = ids * n_classes + training.target.labels, np.bincount(ids[:n_fit], minlength=len(ids))
        known = np.sort(cells[:n_fit])
        hits = np.searchsorted(known, cells[n_fit:], "right") - np.searchsorted(known, cells[n_fit:])
        chances = belief[np.arange(len(belief)), training.validation_labels]
        scores = np.log((hits + _WEIGHTS * chances) / (totals[ids[n_fit:]] + _WEIGHTS)).sum(axis=1)
        if scores.max() < np.log(chances).sum() + _MARGIN:
            return None
        hashes, ranks = np.unique(training.codes.hashes[:n_fit], return_inverse=True)
        pairs, counts = np.unique(ranks * n_classes + training.fitting_labels, return_counts=True)
        return cls(
            hashes, np.array([*np.divmod(pairs, n_classes), counts]), float(_WEIGHTS[scores.argmax(), 0])
        )

    def updated(self, belief: Floats, hashes: NDArray[np.uint64]) -> Floats:
        ranks, classes, counts = self.entries
        table = sparse.csr_matrix((counts, (ranks, classes)), (len(self.hashes), belief.shape[1]))
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        seen = table[places].toarray() * (self.hashes[places] == hashes)[:, None]
        return (seen + self.weight * belief) / (seen.sum(axis=1, keepdims=True) + self.weight)
