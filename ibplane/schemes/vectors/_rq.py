"""Residual quantisation."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs, Singles
from ibplane.schemes._kmeans import k_means, nearest
from ibplane.schemes.vectors._codebooks import STAGE_BITS, Codebooks
from ibplane.schemes.vectors._pca import VARIANCE_POWER
from ibplane.schemes.vectors._projection import principal
from ibplane.schemes.vectors._quantisers import MOST_BITS, STAGE_ROWS, Projected

_STAGE_WIDTH = 16


class Residual(Projected):
    """Each stage of k-means spends 4 bits on what the stages before it missed.

    A stage sees only the principal coordinates where most is missed, weighed as in `pca`. On all of them,
    what is missed looks like noise, most rows go to one centre, and further stages add nothing.
    """

    name = "rq"
    family = "principal coordinates"
    quantiser = Codebooks
    default_sizes = (1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 384)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = principal(vectors, self.seed)
        self.end_near(space, 2)
        residuals = sample[:STAGE_ROWS].T.copy()
        variances = residuals.var(axis=1, dtype=np.float64)
        errors, self.plans = variances.copy(), {}
        stages: list[tuple[Longs, Singles]] = []
        for size in sorted(self.sizes):
            while True:
                columns = np.argsort(-errors * variances ** (VARIANCE_POWER - 1), kind="stable")[
                    :_STAGE_WIDTH
                ]
                bits = min(size, MOST_BITS * space.width) - STAGE_BITS * len(stages)
                centres = k_means(residuals[columns].T, 2 ** min(bits, STAGE_BITS))
                if bits <= STAGE_BITS:
                    break
                stages.append((columns, centres))
                residuals[columns] -= centres.T[:, nearest(residuals[columns].T, centres)]
                errors[columns] = residuals[columns].var(axis=1)
            books = Codebooks(
                [*stages, (columns, centres)], np.array([STAGE_BITS] * len(stages) + [bits], np.uint8)
            )
            self.plans[size] = space.first(max(own.max() for own, _ in books.stages) + 1), books
