"""The quantiser of `pq` and `rq`: stages of centres, each over some of the coordinates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane._files import Archive, require
from ibplane._kernels import kernel
from ibplane._types import Floats, Longs, Singles
from ibplane.schemes.vectors._quantisers import Bytes

STAGE_BITS = 4
_DECODED_CELLS = 2**17  # at a time, few enough to stay in cache


@kernel
def _take_nearest(
    products: Floats, halves: Floats, columns: Longs, centres: Singles, left: Singles, chosen: Bytes
) -> None:
    """Choose each row's nearest centre c, which has the greatest x . c - |c|² / 2, and subtract it from x.

    The arrays have a column for each row. Among centres that are equal in single precision, the first wins.
    """
    highest = np.full(len(chosen), -np.inf, np.float32)
    for centre in range(len(products)):
        for row in range(len(chosen)):
            closeness = np.float32(products[centre, row] - halves[centre])
            chosen[row] = centre if closeness > highest[row] else chosen[row]
            highest[row] = max(closeness, highest[row])
    for at in range(len(columns)):
        own = left[columns[at]]
        for row in range(len(chosen)):
            own[row] -= centres[chosen[row], at]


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
        left, indices = coordinates.T.copy(), np.zeros((len(self.stages), len(coordinates)), np.uint8)
        for chosen, (columns, centres) in zip(indices, self.stages, strict=True):
            doubles = centres.astype(np.float64)  # so that a row's code does not depend on its batch
            halves = np.square(doubles).sum(axis=1) / 2
            _take_nearest(doubles @ left[columns], halves, columns, centres, left, chosen)
        return indices.T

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
