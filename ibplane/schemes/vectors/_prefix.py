"""Truncation, which Matryoshka models are trained for."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs
from ibplane.schemes.vectors._projection import WIDEST, Projection, sample_of
from ibplane.schemes.vectors._quantisers import MOST_BITS, EvenSteps, Projected


class Prefix(Projected):
    """The first k coordinates, a byte each."""

    name = "prefix"
    nested = False
    size_unit = "coordinates"
    default_sizes = (1, 4, 16, 32, 64, 128, 256)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        n_columns = vectors.values.shape[1]
        self.end_at(min(n_columns, WIDEST), n_columns)
        sample, self.plans = sample_of(vectors, self.seed), {}
        for size in self.sizes:
            space = Projection.centring(sample[:, :size])
            self.plans[size] = space, EvenSteps.spanning(np.sort(space(sample), axis=0), MOST_BITS)
