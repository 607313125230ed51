"""Binary codes of vectors."""

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs
from ibplane.schemes.vectors._projection import Projection, own
from ibplane.schemes.vectors._quantisers import STAGE_ROWS, EvenSteps, Projected


class Signs(Projected):
    """The signs of the first k coordinates, after centring and a random rotation."""

    name = "sign"
    default_sizes = (2, 8, 32, 128, 256)

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        space, sample = own(vectors, self.seed)
        self.end_at(space.width)
        directions = np.random.default_rng(self.seed).standard_normal(
            (min(self.largest_size, space.width), space.width)
        )
        turn = np.linalg.qr(directions.T)[0].astype(np.float32)
        turned = Projection(space.mean, space.unit, turn if space.axes is None else space.axes @ turn)
        reach = np.abs(sample[:STAGE_ROWS] @ turn).mean(axis=0)
        self.plans = {
            size: (
                turned.first(size),
                EvenSteps(-reach[:size], 2 * reach[:size], np.ones(len(reach), np.uint8)[:size]),
            )
            for size in self.sizes
        }
