"""The boundary of jointly Gaussian variables (Chechik, Globerson, Tishby and Weiss, 2005)."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ibplane._types import Floats
from ibplane.boundary._result import Boundary

_ROUND_OFF = 1e-12  # of a variance or a squared correlation
_MISREAD = 1e-5  # of a correlation; a matrix in single precision is no further from a true covariance
_STEP = 0.02  # in ln(beta - 1), which keeps each component's chords within 0.00001 bits of its curve
_LEFT = 1e-4  # bits of I(X;Y), or that share of less than a bit, which lie beyond the last point


def _correlations(covariance: ArrayLike, n_x: int) -> Floats:
    try:
        matrix = np.asarray(covariance, np.float64)
    except (TypeError, ValueError):
        raise ValueError("the covariance must be a square table of numbers") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not np.isfinite(matrix).all():
        raise ValueError(
            f"the covariance must be square and finite, and has shape {matrix.shape}; of samples, give "
            "numpy.cov(numpy.hstack([X, Y]), rowvar=False)"
        )
    if not isinstance(n_x, Integral) or not 0 < n_x < len(matrix):
        raise ValueError(
            f"n_x must be a whole number from 1 to {len(matrix) - 1}, the coordinates of X, not {n_x!r}"
        )
    spread = np.sqrt(np.abs(np.diag(matrix)))
    spread[spread == 0] = 1
    matrix = matrix / spread / spread[:, None]
    if np.abs(matrix - matrix.T).max() > _MISREAD or np.linalg.eigvalsh(matrix)[0] < -_MISREAD:
        raise ValueError("this is no covariance: it must be symmetric, with no negative eigenvalue")
    return matrix


def _whitening(block: Floats) -> Floats:
    """Constant and repeated coordinates have no variance of their own, and are dropped."""
    variances, axes = np.linalg.eigh(block)
    kept = variances > _ROUND_OFF * len(block)
    return axes[:, kept] / np.sqrt(variances[kept])


def gaussian_boundary(covariance: ArrayLike, n_x: int) -> Boundary:
    """The information-bottleneck curve of jointly Gaussian X and Y, in closed form.

    Each canonical correlation r joins in once beta passes 1 / r². With l = 1 - r², it then adds
    log2((beta - 1) r² / l) / 2 to I(X;T), and log2((beta - 1) / (beta l)) / 2 to I(Y;T).

    Parameters
    ----------
    covariance : array-like of shape (n_x + n_y, n_x + n_y)
        Of X and Y together.
    n_x : int
        How many of the first coordinates are X.

    Returns
    -------
    Boundary
        Every point lies on the curve. The curve never reaches `information`, so the points stop within 0.0001
        bits of it. T is continuous, so `entropy` is infinite, and there is no `encoder` or `place`.

    Examples
    --------
    >>> curve = gaussian_boundary([[1, 0.8], [0.8, 1]], n_x=1)
    >>> print(f"{np.interp(1, curve.complexity, curve.relevance):.3f} of {curve.information:.3f} bits")
    0.472 of 0.737 bits
    """
    matrix = _correlations(covariance, n_x)
    x, y = np.s_[:n_x], np.s_[n_x:]
    between = _whitening(matrix[x, x]).T @ matrix[x, y] @ _whitening(matrix[y, y])
    squares = np.linalg.svd(between, compute_uv=False) ** 2 if between.size else np.empty(0)
    squares = squares[squares > _ROUND_OFF]
    if (squares > 1 - _ROUND_OFF).any():
        raise ValueError("a part of Y is an exact function of X, so I(X;Y) is infinite; add some noise to Y")
    information = float(-np.log1p(-squares).sum() / np.log(4))
    betas, complexity, relevance, bound = np.zeros(1), np.zeros(1), np.zeros(1), 0.0
    if len(squares):
        starts = (1 - squares) / squares  # beta - 1, where each component joins in
        # Each component lacks less than 1 / (beta - 1) bits.
        end = max(len(squares) / (_LEFT * min(information, 1)), 2 * starts[0])
        excess = np.exp(np.arange(np.log(starts[0]) + _STEP, np.log(end) + _STEP, _STEP))
        active = excess[:, None] > starts
        gains = np.log1p(-1 / (1 + excess))[:, None] - np.log1p(-squares)
        complexity = np.append(0, (np.log(excess[:, None] / starts) * active).sum(axis=1) / np.log(4))
        relevance = np.append(0, (gains * active).sum(axis=1) / np.log(4))
        betas = np.append(0, 1 + excess)
        # A concave curve is above its chord by at most a quarter of the run times the fall in slope.
        slopes = 1 / (1 + np.append(starts[0], excess))
        bound = float(max(information - relevance[-1], (np.diff(complexity) * -np.diff(slopes)).max() / 4))
    return Boundary(
        complexity=complexity,
        relevance=relevance,
        beta=betas,
        entropy=np.where(complexity > 0, np.inf, 0),
        information=information,
        bound=bound,
        rigorous=True,
        cell_loss=0.0,
        solver="closed form",
        alpha=1.0,
    )
