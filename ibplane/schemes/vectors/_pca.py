"""Transform coding: principal coordinates, with bits allotted by variance."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Floats, Longs
from ibplane.schemes.vectors._projection import principal
from ibplane.schemes.vectors._quantisers import MOST_BITS, EvenSteps, Projected

# 1 would give the least squared error, and 2 the least error of dot products. Labels lean on the leading axes
# still more: 3 kept the most on sst2's training and dev rows.
VARIANCE_POWER = 3


def allot(variances: Floats, total: int) -> Longs:
    """Bits for the leading coordinates, each put where it gains most by dividing an error by 4."""
    gains = np.minimum.accumulate(variances)[:, None] ** VARIANCE_POWER / 4.0 ** np.arange(MOST_BITS)
    return np.bincount(np.argsort(-gains, axis=None, kind="stable")[:total] // MOST_BITS)


class Principal(Projected):
    """k bits, shared among the leading principal coordinates."""

    name = "pca"
    family = "principal coordinates"
    default_sizes = (1, 2, 4, 8, 16, 32, 64, 128, 256, 384, 768)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = principal(vectors, self.seed)
        self.end_near(space, 4)
        variances, ordered, self.plans = sample.var(axis=0, dtype=np.float64), np.sort(sample, axis=0), {}
        for size in self.sizes:
            bits = allot(variances, size)
            self.plans[size] = space.first(len(bits)), EvenSteps.spanning(ordered[:, : len(bits)], bits)
