"""Ways from coordinates to whole numbers and back, and the scheme that projects and then quantises."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ibplane._files import Archive, require
from ibplane._samples import Vectors
from ibplane._types import Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes._kmeans import nearest
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.vectors._projection import Projection

Bytes = NDArray[np.uint8]

MOST_BITS = 8  # in one column of a code
STAGE_BITS = 4
STAGE_ROWS = 4096  # 16 centres gain nothing from more
_DECODED_ROWS = 4096


class Quantiser(Protocol):
    @property
    def bits(self) -> Bytes:
        """Those of each column of a code."""

    def encode(self, coordinates: Singles) -> Bytes: ...

    def decode(self, codes: Bytes, width: int, /) -> Singles: ...

    def arrays(self) -> dict[str, Any]: ...

    @classmethod
    def restore(cls, state: Archive, width: int) -> Self: ...


@dataclass(frozen=True, eq=False)
class EvenSteps:
    """Coordinate j goes to the nearest of low[j] + step[j] * (0, 1, ..., 2^bits[j] - 1)."""

    low: Singles
    step: Singles
    bits: Bytes

    @classmethod
    def spanning(cls, ordered: Singles, bits: Any) -> Self:
        """For a sample whose columns are each sorted.

        The outer levels lie at the quantiles that give a Gaussian the least error, so no outlier moves them.
        """
        n, width = ordered.shape
        bits, column = np.broadcast_to(bits, width).astype(np.uint8), np.arange(width)
        tail = (n * np.maximum(0.7 / 3.3**bits, 5e-4)).astype(np.int64)
        tail[ordered[tail, column] == ordered[n - 1 - tail, column]] = 0  # as where most values are 0
        low, high = ordered[tail, column], ordered[n - 1 - tail, column]
        return cls(low, ((high - low) / (2.0**bits - 1)).astype(np.float32), bits)

    def encode(self, coordinates: Singles) -> Bytes:
        levels = (coordinates - self.low) / np.where(self.step > 1e-20, self.step, np.float32(np.inf))
        return np.rint(levels.clip(0, 2 ** self.bits.astype(np.float32) - 1)).astype(np.uint8)

    def decode(self, levels: Bytes, width: int) -> Singles:
        coordinates = levels * self.step
        coordinates += self.low
        return coordinates

    def arrays(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def restore(cls, state: Archive, width: int) -> Self:
        low, step = (state.array(name, np.float32, width) for name in ("low", "step"))
        return cls(low, step, state.array("bits", np.uint8, width))


@dataclass(frozen=True, eq=False)
class Codebooks:
    """Each stage takes the centre nearest to what the stages before it left of some coordinates."""

    stages: list[tuple[Longs, Singles]]  # the coordinates, and centres of shape (count, len(coordinates))
    bits: Bytes

    def encode(self, coordinates: Singles) -> Bytes:
        residuals, indices = coordinates.T.copy(), np.empty((len(self.stages), len(coordinates)), np.uint8)
        for index, (columns, centres) in zip(indices, self.stages, strict=True):
            index[:] = nearest(residuals[columns].T, centres)
            residuals[columns] -= centres.T[:, index]
        return indices.T

    def decode(self, indices: Bytes, width: int) -> Singles:
        coordinates = np.empty((len(indices), width), np.float32)
        for first in range(0, len(indices), _DECODED_ROWS):
            block = indices[first : first + _DECODED_ROWS].T
            sums = np.zeros((width, block.shape[1]), np.float32)
            for index, (columns, centres) in zip(block, self.stages, strict=True):
                sums[columns] += centres.T.take(index, axis=1, mode="clip")
            coordinates[first : first + _DECODED_ROWS] = sums.T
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
        require(counts.min() > 0 and widths.min() > 0 and (counts <= 2.0**bits).all(), "shapes")
        require(columns.min() >= 0 and columns.max() < width, "columns")
        centres = np.split(
            state.array("centres", np.float32, counts @ widths), np.cumsum(counts * widths)[:-1]
        )
        parts = zip(np.split(columns, np.cumsum(widths)[:-1]), centres, strict=True)
        return cls([(own, flat.reshape(-1, len(own))) for own, flat in parts], bits)


class VectorScheme(BuiltIn):
    """A scheme of vectors that reads no labels, and whose codes decode to vectors again."""

    takes = "vectors"
    uses_labels = False
    size_unit = "bits"

    def reconstruct(self, codes: Bytes, size: int, n_columns: int) -> Any:
        """The vectors that codes stand for, in the space of those that were coded."""
        raise NotImplementedError


class Projected(VectorScheme):
    """`fit` leaves a projection and a quantiser for each size."""

    family = "projected"
    quantiser: ClassVar[type[Quantiser]] = EvenSteps
    plans: dict[int, tuple[Projection, Quantiser]]

    def end_near(self, space: Projection, bits_each: int) -> None:
        """End at so many bits a coordinate, or more if those are few. Rounded, so that folds agree."""
        width = min(len(space.mean), 2 ** (space.width - 1).bit_length())
        self.end_at(min(max(bits_each * width, 64), MOST_BITS * width), MOST_BITS * width)

    def encode(self, vectors: Vectors, size: int) -> Code:
        projection, quantiser = self.plans[size]
        codes = np.empty((len(vectors), len(quantiser.bits)), np.uint8)
        for rows, coordinates in projection.blocks(vectors.values):
            codes[rows] = quantiser.encode(coordinates)
        return self.code_of(codes, size)

    def code_of(self, numbers: Bytes, size: int) -> Code:
        """The reconstruction stays in the projection's coordinates, which a probe reads as well."""
        projection, quantiser = self.plans[size]
        return Code(numbers, quantiser.decode(numbers, projection.width), int(quantiser.bits.sum()))

    def reconstruct(self, codes: Bytes, size: int, n_columns: int) -> Any:
        projection, quantiser = self.plans[size]
        return projection.inverse(quantiser.decode(codes, projection.width), n_columns)

    def columns(self, size: int) -> list[str]:
        return [f"{self.name}{column}" for column in range(len(self.plans[size][1].bits))]

    def field_bits(self, size: int) -> list[int]:
        return self.plans[size][1].bits.tolist()

    def suits(self, size: int, width: Any) -> bool:
        return len(self.plans[size][0].mean) <= width

    def state(self, size: int) -> Archive:
        projection, quantiser = self.plans[size]
        return Archive({}, projection.arrays() | quantiser.arrays())

    def restore(self, state: Archive, size: int) -> None:
        projection = Projection.restore(state)
        quantiser = self.quantiser.restore(state, projection.width)
        require(quantiser.bits.min() > 0 and quantiser.bits.max() <= MOST_BITS, "bits")
        self.plans = {size: (projection, quantiser)}
