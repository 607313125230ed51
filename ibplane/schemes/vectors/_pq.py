"""Product quantisation (Jégou, Douze and Schmid, 2011)."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs
from ibplane.schemes._kmeans import k_means
from ibplane.schemes.vectors._codebooks import STAGE_BITS, Codebooks
from ibplane.schemes.vectors._projection import own
from ibplane.schemes.vectors._quantisers import MOST_BITS, STAGE_ROWS, Projected


class Product(Projected):
    """The vector is cut into k / 4 runs of coordinates, and each goes to the nearest of its 16 centres."""

    name = "pq"
    quantiser = Codebooks
    default_sizes = (2, 4, 8, 16, 32, 128, 384)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = own(vectors, self.seed)
        self.end_near(space, 2)
        self.plans = {}
        for size in self.sizes:
            runs = np.array_split(np.arange(space.width), min(-(-size // STAGE_BITS), space.width))
            bits = np.bincount(np.arange(size) % len(runs)).clip(max=MOST_BITS)
            stages = [
                (run, k_means(sample[:STAGE_ROWS, run], 2**spent))
                for run, spent in zip(runs, bits, strict=True)
            ]
            self.plans[size] = space, Codebooks(stages, bits.astype(np.uint8))
