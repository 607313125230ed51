"""A few columns or directions of a wide array, in which a mixture can find what it tells of another.

The arrays are normal scores, or at least have no wild values.
"""

import numpy as np
from scipy import special

from ibplane._types import Floats, Longs

MOST_COORDINATES = 4  # of one side of a view; a component's parameters grow with their square
_FALSE_FINDS = 0.01  # the chance that a test keeps any column that tells nothing
_SCREENED_PRODUCTS = 2**33


def _shapes(scores: Floats) -> Floats:
    """Standardised functions of each column, which see a rise, a fall on both sides, and a wave."""
    scores = scores.astype(np.float32)
    shapes = np.hstack([scores, np.abs(scores), np.sin(2 * scores)])
    shapes -= shapes.mean(axis=0)
    return shapes / (shapes.std(axis=0) + 1e-6)


def telling_columns(x: Floats, y: Floats) -> tuple[Longs, Longs]:
    """The few columns of each side that depend most on one of the other, by Bonferroni's rule."""
    pairs = 9 * x.shape[1] * y.shape[1]
    step = pairs * len(x) // _SCREENED_PRODUCTS + 1
    x, y = x[::step], y[::step]
    scores = np.abs(_shapes(x).T @ _shapes(y)).reshape(3, x.shape[1], 3, -1).max(axis=(0, 2))
    least = -special.ndtri(_FALSE_FINDS / 2 / pairs) * np.sqrt(len(x))

    def best(own: Floats) -> Longs:
        order = np.argsort(-own, kind="stable")[:MOST_COORDINATES]
        return np.sort(order[own[order] > least])

    return best(scores.max(axis=1)), best(scores.max(axis=0))


def whitening(centred: Floats) -> Floats:
    """The matrix that gives uncorrelated columns of variance 1, the widest axis first."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    kept = np.flatnonzero(variances > max(1e-5 * variances[-1], 1e-12))[::-1]
    return axes[:, kept] / np.sqrt(variances[kept])


def telling_directions(x: Floats, y: Floats) -> Floats:
    """The few directions of x along which its mean or its variance changes with y, as columns.

    These are sliced inverse regression and principal Hessian directions (Li, 1991 and 1992).
    """
    x, y = x - x.mean(axis=0), _shapes(y)
    to_white = whitening(x)
    x, y = x @ to_white, y @ whitening(y)
    n, width = x.shape
    found, strengths = [], []
    for moments in (x.T @ y, np.hstack([(x.T * shape) @ x for shape in y.T])):
        directions, values, _ = np.linalg.svd(moments / np.sqrt(n), full_matrices=False)
        found.append(directions)
        # The largest singular value of noise is about the sum of the roots of the matrix's sides.
        strengths.append(values / (np.sqrt(moments.shape).sum() + 1.5))
    strength = np.concatenate(strengths)
    chosen = np.zeros((width, 0))
    for direction in np.hstack(found).T[np.argsort(-strength)[: np.count_nonzero(strength > 1)]]:
        rest = direction - chosen @ (direction @ chosen)
        if chosen.shape[1] < MOST_COORDINATES and rest @ rest > 0.25:
            chosen = np.column_stack([chosen, rest / np.linalg.norm(rest)])
    return to_white @ chosen
