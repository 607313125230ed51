"""A few coordinates of a wide array, in which a mixture can find what that array tells of another.

The arrays are normal scores. The constants were chosen on `benchmarks.information_sources`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ibplane._learning._axes import principal_axes
from ibplane._learning._ranks import RankScores
from ibplane._types import Floats, Longs

MOST_COORDINATES = 4  # of one side of a view; a component's parameters grow with their square
_ROWS_PER_COLUMN = 20  # with fewer, a direction among the columns is mostly noise
WIDEST = 1024  # columns of which all principal axes are found; the time grows with their cube
_NARROW = 12  # columns of both sides together, up to which all of them are a view
_VERY_NARROW = 3  # and up to which their ranks are one too, in which a sharp edge is often straight
_FALSE_FINDS = 0.01  # the chance that a test keeps any column that tells nothing
_MOST_PRODUCTS = 2**33  # multiplications in a search for columns or directions
_SIGNIFICANT = 3.0  # standard errors of a correlation
_AMPLE_ROWS = 100  # for each axis, with which canonical variates hardly overfit
_CURVED_GAIN = 0.015  # bits


def _shapes(scores: Floats) -> Floats:
    """Three standardised functions of each column, which see a rise, a fall on both sides, and a wave."""
    scores = scores.astype(np.float32)
    shapes = np.hstack([scores, np.abs(scores), np.sin(2 * scores)])
    shapes -= shapes.mean(axis=0)
    return shapes / (shapes.std(axis=0) + 1e-6)


def telling_columns(x: Floats, y: Floats) -> tuple[Longs, Longs]:
    """The few columns of each side that depend most on one of the other side, if clearly."""
    pairs = 9 * x.shape[1] * y.shape[1]
    step = pairs * len(x) // _MOST_PRODUCTS + 1
    x, y = x[::step], y[::step]
    scores = np.abs(_shapes(x).T @ _shapes(y)).reshape(3, x.shape[1], 3, -1).max(axis=(0, 2))
    least = -special.ndtri(_FALSE_FINDS / 2 / pairs) * np.sqrt(len(x))  # Bonferroni's rule

    def best(own: Floats) -> Longs:
        order = np.argsort(-own, kind="stable")[:MOST_COORDINATES]
        return np.sort(order[own[order] > least])

    return best(scores.max(axis=1)), best(scores.max(axis=0))


def _whitening(centred: Floats) -> Floats:
    """The matrix that gives uncorrelated columns of variance 1, from the widest principal axis down."""
    if centred.shape[1] > WIDEST:
        axes, lengths = principal_axes(centred, WIDEST // 4, np.random.default_rng(0))
        variances = np.square(lengths) / len(centred)
    else:
        variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
        variances, axes = variances[::-1], axes[:, ::-1]
    kept = variances > max(1e-5 * variances[0], 1e-12)
    return (axes[:, kept] / np.sqrt(variances[kept])).astype(centred.dtype)


def telling_directions(x: Floats, y: Floats) -> Floats:
    """The few directions of x along which its mean or its variance changes with a narrow y, as columns.

    These are sliced inverse regression and principal Hessian directions (Li, 1991 and 1992).
    """
    step = y.shape[1] * x.shape[1] * x.size // _MOST_PRODUCTS + 1
    x, y = (x[::step] - x[::step].mean(axis=0)).astype(np.float32), _shapes(y[::step])
    to_white = _whitening(x)[:, : len(x) // _ROWS_PER_COLUMN]
    x, y = x @ to_white, y @ _whitening(y)
    chosen, found, strengths = np.zeros((x.shape[1], 0)), [], []
    if not x.size or not y.size:
        return to_white @ chosen
    for moments in (x.T @ y, np.hstack([(x.T * shape) @ x for shape in y.T])):
        directions, values, _ = np.linalg.svd(moments / np.sqrt(len(x)), full_matrices=False)
        found.append(directions)
        # The largest singular value of noise is seldom far above the sum of the roots of the matrix's sides.
        strengths.append(values / (np.sqrt(moments.shape).sum() + 1.5))
    strength = np.concatenate(strengths)
    for direction in np.hstack(found).T[np.argsort(-strength)[: np.count_nonzero(strength > 1)]]:
        rest = direction - chosen @ (direction @ chosen)
        if chosen.shape[1] < MOST_COORDINATES and np.linalg.norm(rest) > 0.5:
            chosen = np.column_stack([chosen, rest / np.linalg.norm(rest)])
    return to_white @ chosen


class Variates(NamedTuple):
    x: Floats
    y: Floats
    correlations: Floats  # of each column of x with the same one of y, on the validation rows

    @property
    def bits(self) -> float:
        """If they were Gaussian."""
        return float(-np.log2(1 - np.square(self.correlations)).sum() / 2)


def canonical_variates(x: Floats, y: Floats, n_fit: int, n_known: int) -> Variates:
    """Those of the fitting rows that are also correlated on the validation rows, which follow them.

    Many columns overfit, so the validation rows also choose how many principal axes each side keeps.
    """
    x, y = (side - side[:n_fit].mean(axis=0) for side in (x, y))
    x, y = (side @ _whitening(side[:n_fit]) for side in (x, y))
    cross, found, validation = x[:n_fit].T @ y[:n_fit], [], np.s_[n_fit:n_known]
    axes = min(max(cross.shape), n_fit // 2)
    while True:
        of_x, _, of_y = np.linalg.svd(cross[:axes, :axes], full_matrices=False)
        u, v = x[:, :axes] @ of_x, y[:, :axes] @ of_y.T
        u, v = (one / np.sqrt(np.square(one[validation]).mean(axis=0) + 1e-12) for one in (u, v))
        correlations = (u[validation] * v[validation]).mean(axis=0, dtype=np.float64).clip(0, 1 - 1e-6)
        kept = correlations * np.sqrt(n_known - n_fit) > _SIGNIFICANT
        found.append(Variates(u[:, kept], v[:, kept], correlations[kept]))
        if axes * _AMPLE_ROWS <= n_fit or axes <= 1:
            return max(found, key=lambda one: one.bits)
        axes //= 2


def _length(side: Floats) -> Any:
    """As a normal score. One column gets none, since its length would only repeat it."""
    length = np.linalg.norm(side, axis=1, keepdims=True)
    return RankScores.of_all(length)(length) if side.shape[1] > 1 else side[:, :0]


def _curved(side: Floats, length: Floats) -> Floats:
    """The columns and their squares; and their products with the length and its square, if there is one."""
    scaled = [side * length, side * np.square(length)] if length.size else []
    return np.hstack([side, np.square(side), *scaled])


def paired_views(
    x: Floats, y: Floats, linear: Variates, n_fit: int, n_known: int
) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of a few coordinates of x and a few of y. `linear` are their canonical variates."""
    width = x.shape[1] + y.shape[1]
    if width <= _NARROW:
        yield x, y
    if width <= _VERY_NARROW:
        yield special.ndtr(x), special.ndtr(y)
    if width == 2:
        return
    of_x, of_y = telling_columns(x[:n_fit], y[:n_fit])
    if 0 < len(of_x) + len(of_y) < width:
        yield x[:, of_x], y[:, of_y]

    # The lengths carry a scale that both sides share.
    x_length, y_length = _length(x), _length(y)
    u = np.hstack([linear.x[:, :MOST_COORDINATES], x_length]) if x.shape[1] > 2 else x
    v = np.hstack([linear.y[:, :MOST_COORDINATES], y_length]) if y.shape[1] > 2 else y
    if width * _ROWS_PER_COLUMN <= n_fit:
        in_x, in_y = telling_directions(x[:n_fit], v[:n_fit]), telling_directions(y[:n_fit], u[:n_fit])
        u, v = np.hstack([x @ in_x, x_length]), np.hstack([y @ in_y, y_length])
    if u.size and v.size:
        yield u, v

    if 4 * width * _ROWS_PER_COLUMN <= n_fit:
        curved = canonical_variates(_curved(x, x_length), _curved(y, y_length), n_fit, n_known)
        if curved.bits > linear.bits + _CURVED_GAIN:
            # The weak ones are mostly curves of the strong ones, on which a mixture would waste components.
            strong = np.flatnonzero(curved.correlations > curved.correlations.max() / 2)[:MOST_COORDINATES]
            yield curved.x[:, strong], curved.y[:, strong]
