"""The quantiser of `pq` and `rq`: stages of centres, each over some of the coordinates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane._files import Archive, require
from ibplane._kernels import kernel
from ibplane._types import Longs, Singles
from ibplane.schemes.vectors._quantisers import Bytes

STAGE_BITS = 4
_DECODED_CELLS = 2**17  # at a time, few enough to stay in cache


def take_nearest(left: Singles, columns: Longs, centres: Singles) -> Longs:
    """Choose each sample's nearest centre, and subtract it from `left`, which has a column for each sample.

    The nearest centre c to x has the greatest x . c - |c|² / 2. Taken in double precision and rounded to
    single, that does not depend on the batch. Among equals, the first wins.
    """
    own, doubles = left[columns], centres.astype(np.float64)
    closeness = doubles @ own
    closeness -= np.square(doubles).sum(axis=1, keepdims=True) / 2
    closeness = closeness.astype(np.float32)
    chosen = (closeness == closeness.max(axis=0)).argmax(axis=0)  # quicker than an argmax of the floats
    left[columns] = own - centres.T.take(chosen, axis=1)
    return chosen


@kernel
def _add_centres(chosen: Bytes, columns: Longs, centres: Singles, sums: Singles) -> None:
    for row in range(len(chosen)):
        centre = centres[min(chosen[row], len(centres) - 1)]
        for at in range(len(columns)):
            sums[row, np.uint64(columns[at])] += centre[at]


@dataclass(frozen=True, eq=False)
class Codebooks:
    """Each stage takes the centre nearest to what the stages before it left of some coordinates."""

    stages: list[tuple[Longs, Singles]]  # the coordinates, and centres of shape (count, len(coordinates))
    bits: Bytes

    def encode(self, coordinates: Singles) -> Bytes:
        left = coordinates.T.copy()
        return np.array([take_nearest(left, *stage) for stage in self.stages], np.uint8).T

    def decode(self, indices: Bytes, width: int) -> Singles:
        coordinates = np.zeros((len(indices), width), np.float32)
        for first in range(0, len(indices), step := _DECODED_CELLS // width + 1):
            block = np.array(indices[first : first + step].T, np.uint8, order="C")
            for chosen, (columns, centres) in zip(block, self.stages, strict=True):
                _add_centres(chosen, columns, centres, coordinates[first : first + step])
        return coordinates

    def arrays(self) -> dict[str, Any]:
        return {
            "shapes": np.array([centres.shape for _, centres in self.stages], np.int32),
            "columns": np.concatenate([columns for columns, _ in self.stages]).astype(np.int32),
            "centres": np.concatenate([centres.ravel() for _, centres in self.stages]),
            "bits": self.bits,
        }

    @classmethod
    def restore(cls, state: Archive, width: int) -> Self:
        counts, widths = state.array("shapes", np.int32, None, 2).astype(np.int64).T
        bits, columns = (
            state.array("bits", np.uint8, len(counts)),
            state.array("columns", np.int32, widths.sum()),
        )
        require(
            counts.min() > 0 and widths.min() > 0 and (counts <= 2.0**bits).all(),
            "shapes",
        )
        require(columns.min() >= 0 and columns.max() < width, "columns")
        centres = np.split(
            state.array("centres", np.float32, counts @ widths), np.cumsum(counts * widths)[:-1]
        )
        parts = zip(np.split(columns, np.cumsum(widths)[:-1]), centres, strict=True)
        return cls([(own, flat.reshape(-1, len(own))) for own, flat in parts], bits)
