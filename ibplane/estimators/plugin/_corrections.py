"""Entropies in nats from positive counts, corrected for the values that a sample misses."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ibplane._types import Floats


def _miller_madow(counts: Floats) -> float:
    return special.entr(counts / counts.sum()).sum() + (len(counts) - 1) / (2 * counts.sum())


def _chao_shen(counts: Floats) -> float:
    """Shrink the shares to the sample's coverage, and divide each term by its chance of being seen."""
    n = counts.sum()
    shares = counts / n * (1 - min((counts == 1).sum(), n - 1) / n)
    return (special.entr(shares) / -np.expm1(special.xlog1py(n, -shares))).sum()


def _nsb(counts: Floats) -> float:
    """The posterior mean under the mixture of Dirichlet priors that is nearly flat in entropy.

    The alphabet is the values seen. The integral is over the logarithm of the Dirichlet's parameter.
    """
    n, size = counts.sum(), len(counts)
    if size == 1:
        return 0.0
    values, repeats = np.unique(counts, return_counts=True)
    low, high = -np.log(size) - 15, np.log(n) + 12
    for _ in range(3):  # each pass narrows the grid to where the posterior is
        grid = np.linspace(low, high, 257)
        beta = np.exp(grid)
        slope = size * special.polygamma(1, size * beta + 1) - special.polygamma(1, beta + 1)
        log_weight = special.betaln(size * beta, n) - special.betaln(beta[:, None], values) @ repeats
        log_weight += np.log(np.maximum(slope, 1e-300)) + grid
        inside = np.flatnonzero(log_weight > log_weight.max() - 25)
        low, high = grid[max(inside[0] - 1, 0)], grid[min(inside[-1] + 1, len(grid) - 1)]
    pseudo, total = values + beta[:, None], n + size * beta
    means = special.digamma(total + 1) - (pseudo * special.digamma(pseudo + 1)) @ repeats / total
    return special.softmax(log_weight) @ means


CORRECTIONS: dict[str, Callable[[Floats], float]] = {
    "miller-madow": _miller_madow,
    "chao-shen": _chao_shen,
    "nsb": _nsb,
}
