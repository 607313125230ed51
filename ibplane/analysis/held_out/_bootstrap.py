"""Resampling held-out rows, with the same draws for every scheme so that differences are paired."""

import numpy as np
from scipy import sparse, special

from ibplane._types import Floats, Longs
from ibplane.analysis.results._result import Curve

REPLICATES = 1000
_MAX_BLOCKS = 2000
_FEW_UNITS = 100  # with more, the correction for few units would be under 2%
_LEAST_BITS = 1e-9  # a complexity that keeps the slope from the origin finite


class Bootstrap:
    """Rows of one unit are drawn together. Many units are first dealt into random blocks, which are as
    independent as the units, so that the cost does not grow with them."""

    def __init__(self, units: Longs, rng: np.random.Generator) -> None:
        distinct, unit = np.unique(units, return_inverse=True)
        self.units, blocks = len(distinct), min(len(distinct), _MAX_BLOCKS)
        block = (rng.permutation(len(distinct)) % blocks)[unit]
        self.members = sparse.csr_matrix((np.ones(len(block)), (block, np.arange(len(block)))))
        picks = rng.integers(blocks, size=(REPLICATES, blocks), dtype=np.int32)
        self.draws = np.array([np.bincount(own, minlength=blocks) for own in picks], np.float64)
        self.draws /= (self.draws @ np.bincount(block))[:, None]
        if 1 < blocks < _FEW_UNITS:
            # The draws of few units vary too little, by the ratio of Student's interval to the normal one.
            wider = special.stdtrit(blocks - 1, 0.975) / special.ndtri(0.975) * np.sqrt(blocks / (blocks - 1))
            self.draws = 1 / len(block) + wider * (self.draws - 1 / len(block))

    def means(self, values: Floats) -> Floats:
        """The mean over rows (the first axis) in each replicate."""
        return self.draws @ (self.members @ values)


def interval(replicates: Floats) -> Floats:
    """The central 95%, as observed values so that infinities are allowed."""
    return np.quantile(replicates, [0.025, 0.975], axis=0, method="nearest")


def _envelopes_on(grid: Floats, complexity: Floats, relevance: Floats) -> Floats:
    """The envelope of each replicate's points, for all replicates at once.

    From the origin, each edge leads to the point of the steepest rise. A concave curve is the least of the
    lines through its edges.
    """
    if not complexity.size:  # no size gained anything on the validation rows
        return np.zeros((len(complexity), len(grid)))
    replicates, complexity = np.arange(len(complexity))[:, None], np.maximum(complexity, _LEAST_BITS)
    x, y = np.zeros((2, len(complexity), 1))
    heights = np.full((len(complexity), len(grid)), np.inf)
    while True:
        slopes = (relevance - y).clip(0) / np.where(complexity > x, complexity - x, np.inf)
        steepest = replicates, slopes.argmax(axis=1, keepdims=True)
        np.minimum(heights, y + slopes[steepest] * (grid - x), out=heights)
        if not (rising := (slopes[steepest] > 0) & (complexity[steepest] < grid[-1])).any():
            return heights
        x, y = np.where(rising, complexity[steepest], x), np.where(rising, relevance[steepest], y)


def attained_shares(
    boundary: Curve, heights: Floats, complexity: Floats, relevance: Floats, budget: float
) -> Floats:
    """1 / (1 + IPAR) in each replicate, whose boundary is the estimated one times its entry of `heights`."""
    corners = np.concatenate([boundary.complexity, complexity.mean(axis=0), np.linspace(0, budget, 257)])
    grid = np.unique(np.clip(corners, 0, budget))
    paths = _envelopes_on(grid, complexity, relevance)
    ceilings = np.outer(heights, np.interp(grid, boundary.complexity, boundary.relevance))
    return np.trapezoid(paths, grid) / np.maximum(np.trapezoid(np.maximum(paths, ceilings), grid), 1e-300)
