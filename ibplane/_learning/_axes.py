"""The leading principal axes of a matrix that is too large for an exact SVD."""

from typing import Any

import numpy as np
from scipy import linalg

from ibplane._types import Floats

_SPARE_AXES = 10  # followed beside the wanted ones, which then converge sooner
_CHEAP_CELLS = 2**22  # of a basis that is quick to orthonormalise


def _orthonormal(columns: Floats) -> Floats:
    if columns.size < _CHEAP_CELLS:
        return linalg.qr(columns, mode="economic")[0]
    doubles = columns.astype(np.float64)  # the Gram matrix is several times quicker, but squares the rounding
    squares, turn = linalg.eigh(doubles.T @ doubles)
    return (doubles @ (turn / np.sqrt(squares.clip(1e-14 * squares[-1] + 1e-300)))).astype(columns.dtype)


def principal_axes(
    matrix: Any, count: int, rng: np.random.Generator, centre: bool = False
) -> tuple[Floats, Floats]:
    """The first right singular vectors, as columns, and their singular values.

    `centre` takes off each column's mean, yet a sparse matrix stays sparse. The method is subspace iteration
    (Halko, Martinsson and Tropp, 2011). scikit-learn has it too, but takes longer to import than this to run.
    """

    def centred(rows: Floats) -> Floats:
        return rows - rows.mean(axis=0) if centre else rows

    to_rows, to_columns = (lambda columns: centred(matrix @ columns)), (lambda rows: matrix.T @ centred(rows))
    wide, rank = matrix.shape[0] < matrix.shape[1], min(count, *matrix.shape)
    to_long, to_short = (to_columns, to_rows) if wide else (to_rows, to_columns)
    start = np.random.RandomState(rng.integers(2**32)).normal(size=(min(matrix.shape), rank + _SPARE_AXES))
    basis = to_long(start.astype(matrix.dtype))
    for _ in range(3):  # once a round is enough to keep the columns apart; twice loses less to rounding
        basis = to_long(_orthonormal(to_short(_orthonormal(basis) if basis.size < _CHEAP_CELLS else basis)))
    basis = _orthonormal(basis)
    left, spreads, right = linalg.svd(to_short(basis).T, full_matrices=False)
    return (basis @ left if wide else right.T)[:, :rank], spreads[:rank]
