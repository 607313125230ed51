"""The information between two arrays of numbers, by the InfoNCE bound (Poole et al., 2019).

A *critic* scores how well a row of x and a row of y fit together. Among a block of m rows that it was not
fitted on, it gives each x a chance of finding its own y. A row's *ratio* is m times that chance, and the mean
log2 of the ratios is in expectation a lower bound on I(X;Y), whatever the critic.
"""

# numba calls its intrinsics without their first argument.
# mypy: disable-error-code="call-arg, var-annotated"

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ibplane._kernels import kernel
from ibplane._lanes import REAL_LANES as LANES, exp, if_greater, like, load, store
from ibplane._learning import Mixture, canonical_variates, mixtures, paired_views, shares_of
from ibplane._types import Floats, Singles

LARGEST_BLOCK = 2048  # the time for each row grows with the block
_VALIDATION_BLOCK = 128
_SPARE_BITS = 7  # between an estimate and log2 of its block, so that the block loses about 0.01 bits
_CHUNK_ROWS = 4 * LARGEST_BLOCK  # scored at a time, to bound the memory
_MOST_COMPONENTS = 64
_LEAST_WEIGHT = 0.03  # of a critic that is worth scoring the test rows with
# These change the critic a little, and so cannot break the bound.
_LEAST_SHARE, _LEAST_SCORE, _LARGEST_EXPONENT = 1e-4, 1e-7, 60.0


@kernel(fastmath={"reassoc", "contract"})
def _ratios(shares: Singles, centres: Singles, ys: Singles, heights: Singles, block: int) -> Floats:
    """Rows i and j score the sum over k of shares[k,i] exp(heights[k,j] - |ys[k,:,j] - centres[k,:,i]|² / 2).

    `ys` and `heights` have LANES spare rows at their end.
    """
    (count, width, n), padded = centres.shape, heights.shape[1]
    blocks, scores, ratios = max(n // block, 1), np.zeros(padded, np.float32), np.empty(n)
    largest = like(scores, _LARGEST_EXPONENT)
    for part in range(blocks):
        start, stop = part * n // blocks, (part + 1) * n // blocks
        for row in range(start, stop):
            scores[start : stop + LANES] = _LEAST_SCORE
            for k in range(count):
                if shares[k, row] < _LEAST_SHARE:
                    continue
                for first in range(start, stop, LANES):
                    logs = load(heights, k * padded + first)
                    for axis in range(width):
                        gaps = load(ys, (k * width + axis) * padded + first) - centres[k, axis, row]
                        logs = logs - gaps * gaps * 0.5
                    terms = exp(if_greater(logs, largest, largest, logs)) * shares[k, row]
                    store(scores, first, load(scores, first) + terms)
            ratios[row] = scores[row] / scores[start:stop].mean()
    return ratios


@dataclass(frozen=True, eq=False)
class Critic:
    """A mixture of some coordinates of x and of y, whose score is p(y|x) / p(y)."""

    x: Floats
    y: Floats
    mixture: Mixture

    def ratios(self, rows: slice, block: int) -> Floats:
        x, y = self.x[rows], np.pad(self.y[rows], ((0, LANES), (0, 0)))
        logs, centres, scales = self.mixture.given(x)
        _, marginal = shares_of(self.mixture.marginal(np.s_[x.shape[1] :]).given(y)[0])
        heights = np.log(scales.diagonal(0, 1, 2)).sum(axis=1, keepdims=True) - marginal
        arrays = shares_of(logs)[0], centres, scales @ y.T, heights
        return _ratios(*(np.ascontiguousarray(one, np.float32) for one in arrays), block)


def _critics(
    x: Floats, y: Floats, n_fit: int, n_known: int, rng: np.random.Generator
) -> Iterator[tuple[Critic, Floats]]:
    """One Gaussian of all the canonical variates, and mixtures of each view, with their validation ratios."""

    def check(x: Floats, y: Floats, mixture: Mixture) -> Floats:
        return Critic(x, y, mixture).ratios(np.s_[n_fit:n_known], _VALIDATION_BLOCK)

    variates = canonical_variates(x, y, n_fit, n_known)
    if count := len(variates.correlations):
        across = np.diag(variates.correlations, count)
        gaussian = Mixture(
            np.ones(1), np.zeros((1, 2 * count)), (np.eye(2 * count) + across + across.T)[None]
        )
        yield Critic(variates.x, variates.y, gaussian), check(variates.x, variates.y, gaussian)
    for view in paired_views(x, y, variates, n_fit, n_known):
        points = np.hstack([side[:n_fit] for side in view])
        for mixture, ratios in mixtures(points, _MOST_COMPONENTS, rng, partial(check, *view)):
            yield Critic(*view, mixture), ratios


def pooling_weights(ratios: Floats) -> Floats:
    """The weights of the rows of `ratios` whose weighted mean has the greatest mean logarithm.

    A weighted mean of ratios is again a ratio, and so gives a lower bound too.
    """
    weights = np.full(len(ratios), 1 / len(ratios))
    for _ in range(200):  # steps of expectation maximisation
        weights *= ratios @ (1 / (weights @ ratios)) / ratios.shape[1]
    return weights


def pair_ratios(x: Floats, y: Floats, n_fit: int, n_known: int, rng: np.random.Generator) -> Floats:
    """The ratios of the test rows, by the critics that help on the validation rows.

    `x` and `y` hold normal scores of the fitting, validation and test rows, each part in random order.
    """
    found = list(_critics(x, y, n_fit, n_known, rng))
    if not found:
        return np.ones(len(x) - n_known)
    critics, checked = zip(*found, strict=True)
    weights = pooling_weights(np.array(checked))
    block = int(
        np.clip(2 ** (np.log2(weights @ checked).mean() + _SPARE_BITS), _VALIDATION_BLOCK, LARGEST_BLOCK)
    )
    kept = np.flatnonzero(weights >= min(_LEAST_WEIGHT, weights.max()))
    ends = np.linspace(n_known, len(x), (len(x) - n_known) // _CHUNK_ROWS + 2, dtype=int)
    ratios = [
        np.concatenate([critics[one].ratios(np.s_[a:b], block) for a, b in pairwise(ends)]) for one in kept
    ]
    return np.average(ratios, axis=0, weights=weights[kept])
