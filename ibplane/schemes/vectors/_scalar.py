"""Scalar quantisation, as in int8 and int4 embeddings."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs
from ibplane.schemes.vectors._projection import own
from ibplane.schemes.vectors._quantisers import MOST_BITS, EvenSteps, Projected


class Scalar(Projected):
    """Every coordinate, on 2^k even levels."""

    name = "scalar"
    size_unit = "bits a coordinate"
    default_sizes = (1, 2, 4)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = own(vectors, self.seed)
        self.end_at(MOST_BITS)
        ordered = np.sort(sample, axis=0)
        self.plans = {size: (space, EvenSteps.spanning(ordered, min(size, MOST_BITS))) for size in self.sizes}
