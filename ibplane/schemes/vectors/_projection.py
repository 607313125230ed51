"""The coordinates that the schemes of vectors quantise: the vectors' own, or their principal ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ibplane._files import Archive, require
from ibplane._learning import principal_axes, without_wild_cells
from ibplane._samples import Vectors
from ibplane._types import Floats, Singles

WIDEST = 4096  # wider vectors are first reduced to their leading principal coordinates
_WIDEST_SPARSE = 1024
_REDUCED = 256
FIT_ROWS = 20_000
_FIT_CELLS = 2**24
_BLOCK_CELLS = 2**21


def dense(values: Any) -> Any:
    return values.toarray() if sparse.issparse(values) else values


def sample_of(vectors: Vectors, seed: int, least: int = 4096) -> Any:
    """Enough of the rows to fit a quantiser on, in random order. A wild cell must not set its scale."""
    values = vectors.values
    most = FIT_ROWS if _too_wide(values) and sparse.issparse(values) else _FIT_CELLS // values.shape[1]
    rows = np.random.default_rng(seed).permutation(len(vectors))[: max(min(most, FIT_ROWS), least)]
    return without_wild_cells(values[rows])


def _too_wide(values: Any) -> bool:
    return values.shape[1] > (_WIDEST_SPARSE if sparse.issparse(values) else WIDEST)


@dataclass(frozen=True, eq=False)
class Projection:
    """coordinates = (the first len(mean) columns - mean) @ axes / unit"""

    mean: Floats
    unit: float  # keeps squares within single precision
    axes: Singles | None = None  # orthonormal columns; None leaves the columns as they are

    @classmethod
    def centring(cls, sample: Any) -> Self:
        low, high = (dense(end).astype(np.float64) for end in (sample.min(axis=0), sample.max(axis=0)))
        mean = np.asarray(sample.mean(axis=0, dtype=np.float64)).ravel()
        return cls(mean, float((high - low).max()) or 1.0)

    @property
    def width(self) -> int:
        return len(self.mean) if self.axes is None else self.axes.shape[1]

    def first(self, count: int) -> "Projection":
        if self.axes is None:
            return Projection(self.mean[:count], self.unit)
        return Projection(self.mean, self.unit, self.axes[:, :count])

    def blocks(self, values: Any) -> Iterator[tuple[slice, Singles]]:
        """Rows and their coordinates.

        The order of a product's sums depends on the batch. Taken in double precision and rounded to
        single, the result does not.
        """
        axes: Any = None if self.axes is None else self.axes.astype(np.float64)
        stays_sparse = axes is not None and sparse.issparse(values)
        step = _BLOCK_CELLS // (self.width if stays_sparse else len(self.mean)) + 1
        for first in range(0, values.shape[0], step):
            block = values[(rows := np.s_[first : first + step]), : len(self.mean)]
            if stays_sparse:
                block = block @ axes - self.mean @ axes
            else:
                block = dense(block) - self.mean
                block = block if axes is None else block @ axes
            block /= self.unit
            yield rows, np.clip(block, -1e15, 1e15, out=block).astype(np.float32)

    def __call__(self, values: Any) -> Singles:
        return np.vstack([block for _, block in self.blocks(values)])

    def inverse(self, coordinates: Singles, n_columns: int) -> Floats:
        """Vectors with these coordinates. Columns that are not read are 0."""
        turned = coordinates if self.axes is None else coordinates @ self.axes.T
        return np.pad(turned * np.float64(self.unit) + self.mean, ((0, 0), (0, n_columns - len(self.mean))))

    def arrays(self) -> dict[str, Any]:
        return {"mean": self.mean, "unit": np.array([self.unit])} | (
            {} if self.axes is None else {"axes": self.axes}
        )

    @classmethod
    def restore(cls, state: Archive) -> Self:
        mean, (unit,) = state.array("mean", np.float64, None), state.array("unit", np.float64, 1)
        axes = state.array("axes", np.float32, len(mean), None) if "axes" in state.arrays else None
        require(unit > 0 and len(mean) and (axes is None or axes.size), "the projection")
        return cls(mean, unit, axes)


def _exact_axes(centred: Singles) -> tuple[Floats, Any]:
    """The squared spreads, largest first, and their axes, from the smaller of the two Gram matrices."""
    wide, doubles = centred.shape[0] < centred.shape[1], centred.astype(np.float64)
    squares, axes = np.linalg.eigh(doubles @ doubles.T if wide else doubles.T @ doubles)
    if wide and squares[-1] > 0:
        axes = centred.T @ (axes / np.sqrt(squares.clip(min=1e-14 * squares[-1]))).astype(np.float32)
    elif wide:  # all rows are alike, so any axis will do
        axes = np.eye(centred.shape[1], len(squares))
    return squares[::-1], axes[:, ::-1]


def principal(vectors: Vectors, seed: int = 0) -> tuple[Projection, Singles]:
    """The axes along which the vectors vary, the most first, and a sample's coordinates on them."""

    def find() -> tuple[Projection, Singles]:
        centring = Projection.centring(sample := sample_of(vectors, seed))
        if _too_wide(sample):
            count = int(np.clip(2 * _FIT_CELLS // sample.shape[1], 16, _REDUCED))
            scaled = (sample * (1 / centring.unit)).astype(np.float32, copy=False)
            axes, spreads = principal_axes(scaled, count, np.random.default_rng(seed), centre=True)
            variances = spreads**2
        else:
            variances, axes = _exact_axes(centring(sample))
        axes = axes[:, : max(np.count_nonzero(variances > 1e-12 * variances[0]), 1)]
        axes = axes * np.where(axes.max(axis=0) >= -axes.min(axis=0), 1, -1)  # a solver's sign is arbitrary
        turn = axes.astype(np.float32, order="C")
        projection = Projection(centring.mean, centring.unit, turn)
        # With more columns than rows this product is a large part of the work, so it is in single precision.
        quick = not _too_wide(sample) and sample.shape[0] < sample.shape[1]
        return projection, centring(sample) @ turn if quick else projection(sample)

    return vectors.shared(("principal", seed), find)


def own(vectors: Vectors, seed: int) -> tuple[Projection, Singles]:
    """As `principal`, but the vectors' own coordinates unless they are too many."""
    if _too_wide(vectors.values):
        return principal(vectors, seed)
    centring = Projection.centring(sample := sample_of(vectors, seed))
    return centring, centring(sample)
