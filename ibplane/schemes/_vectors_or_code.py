"""Whether a matrix holds vectors to quantise, or is a code already."""

from typing import Any, Literal

import numpy as np
from scipy import sparse

from ibplane.estimators import whole_numbers

ReadAs = Literal["auto", "vectors", "code"]

_ROWS = 5000
_WIDE = 8  # columns; fewer are no embedding
_MANY_LEVELS = 16
_BELL = 0.38  # the middle half's share of the middle 99%: 0.26 for a Gaussian, 0.5 for even levels
_SMOOTH = 0.75


def _are_measurements(values: Any) -> bool:
    """Measurements thin out smoothly from their middle. Indices and packed bits are even, or jagged."""
    low, lower, middle, upper, high = np.quantile(
        values, [0.005, 0.25, 0.5, 0.75, 0.995], axis=0, method="lower"
    )
    spread = np.median(high - low)
    if spread < _MANY_LEVELS or np.median((upper - lower) / np.maximum(high - low, 1)) > _BELL:
        return False
    levels = np.floor((values - middle).clip(-spread, spread) / np.ceil(spread / 256)).astype(np.int64)
    counts = np.bincount((levels - levels.min()).ravel())
    return bool(np.minimum(counts[1:], counts[:-1]).sum() > _SMOOTH * counts.sum())


def holds_vectors(matrix: Any, read_as: ReadAs, name: str) -> tuple[bool, list[str]]:
    """Whether it holds vectors, and a warning if that is a guess."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"the vectors of {name} hold NaN or infinity; replace those values")
    continuous = values.dtype.kind == "f" and not whole_numbers(
        values.astype(np.result_type(values, np.float32), copy=False)
    )
    if continuous and read_as == "code":
        raise ValueError(f"{name} holds fractions, so it is no code; read it as vectors")
    if continuous or read_as != "auto":
        return read_as != "code", []
    if (
        sparse.issparse(matrix)
        or matrix.ndim != 2
        or matrix.shape[1] < _WIDE
        or values.dtype.kind not in "iuf"
    ):
        return False, []
    sample = matrix[:: len(matrix) // _ROWS + 1].astype(np.float64)
    if _are_measurements(sample):
        return True, []
    if len(np.unique(sample)) <= 2:
        return False, []
    return False, [
        f"{name} holds whole numbers and was scored as one code, as suits packed bits or centroid indices. "
        'If it holds rounded vectors, to be compressed further, pass --codes-as vectors (read_as="vectors"); '
        "--codes-as code ends this warning."
    ]
