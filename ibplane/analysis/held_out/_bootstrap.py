"""Resampling held-out rows, with the same draws for every scheme so that differences are paired."""

import numpy as np
from scipy import sparse

from ibplane._types import Floats, Longs
from ibplane.analysis.results._ipar import envelope_of
from ibplane.analysis.results._result import Curve

REPLICATES = 1000
_MAX_BLOCKS = 2000


class Bootstrap:
    """Rows of one unit are drawn together. Many units are first dealt into random blocks, which are as
    independent as the units, so that the cost does not grow with them."""

    def __init__(self, units: Longs, weights: Floats, rng: np.random.Generator) -> None:
        distinct, unit = np.unique(units, return_inverse=True)
        self.units, blocks = len(distinct), min(len(distinct), _MAX_BLOCKS)
        block = (rng.permutation(len(distinct)) % blocks)[unit]
        self.members = sparse.csr_matrix((weights, (block, np.arange(len(block)))))
        self.draws = rng.multinomial(blocks, np.full(blocks, 1 / blocks), REPLICATES).astype(np.float64)
        self.draws /= (self.draws @ np.bincount(block, weights))[:, None]

    def means(self, values: Floats) -> Floats:
        """The weighted mean over rows (the first axis) in each replicate."""
        return self.draws @ (self.members @ values)


def interval(replicates: Floats) -> Floats:
    """The central 95%, as observed values so that infinities are allowed."""
    return np.quantile(replicates, [0.025, 0.975], axis=0, method="nearest")


def _envelope_on(grid: Floats, complexity: Floats, relevance: Floats) -> Floats:
    corners = envelope_of(complexity, relevance)
    return np.interp(grid, [0, *complexity[corners].tolist()], [0, *relevance[corners].tolist()])


def attained_shares(
    boundary: Curve, heights: Floats, complexity: Floats, relevance: Floats, budget: float
) -> Floats:
    """1 / (1 + IPAR) in each replicate, whose boundary is the estimated one times its entry of `heights`."""
    corners = np.concatenate([boundary.complexity, complexity.mean(axis=0), np.linspace(0, budget, 257)])
    grid = np.unique(np.clip(corners, 0, budget))
    paths = np.array([_envelope_on(grid, x, y) for x, y in zip(complexity, relevance, strict=True)])
    ceilings = np.outer(heights, np.interp(grid, boundary.complexity, boundary.relevance))
    return np.trapezoid(paths, grid) / np.maximum(np.trapezoid(np.maximum(paths, ceilings), grid), 1e-300)
