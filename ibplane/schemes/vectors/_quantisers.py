"""Ways from coordinates to whole numbers and back, and the scheme that projects and then quantises."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ibplane._files import Archive, require
from ibplane._samples import Vectors
from ibplane._types import Singles
from ibplane.estimators import Code
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.vectors._projection import Projection

Bytes = NDArray[np.uint8]

MOST_BITS = 8  # in one column of a code
STAGE_ROWS = 4096  # 16 centres gain nothing from more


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

    family = "own coordinates"
    quantiser: ClassVar[type[Quantiser]] = EvenSteps
    nested = True  # each size takes the first coordinates of one projection
    plans: dict[int, tuple[Projection, Quantiser]]

    def end_near(self, space: Projection, bits_each: int) -> None:
        """End at so many bits a coordinate, or more if those are few. Rounded, so that folds agree."""
        width = min(len(space.mean), 2 ** (space.width - 1).bit_length())
        self.end_at(min(max(bits_each * width, 64), MOST_BITS * width), MOST_BITS * width)

    def _blocks(self, vectors: Vectors, projection: Projection) -> Iterator[tuple[slice, Singles]]:
        """As `projection.blocks`. Sizes that take the first of the same coordinates share one projection."""
        widest = max((own for own, _ in self.plans.values()), key=lambda own: own.width)
        if len(self.plans) == 1 or not self.nested:
            yield from projection.blocks(vectors.values)
            return
        known = vectors.shared("coordinates", WeakKeyDictionary[Projection, list[Any]])  # freed with this fit
        if widest not in known:
            known[widest] = list(widest.blocks(vectors.values))
        yield from ((rows, block[:, : projection.width]) for rows, block in known[widest])

    def encode(self, vectors: Vectors, size: int) -> Code:
        projection, quantiser = self.plans[size]
        codes = np.empty((len(vectors), len(quantiser.bits)), np.uint8)
        for rows, coordinates in self._blocks(vectors, projection):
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
