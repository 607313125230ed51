"""Warm starts: clusters merge easily as beta falls, but do not split as it rises."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from ibplane._types import Floats
from ibplane.boundary._cells import partition
from ibplane.boundary._source import Source


class Ladder:
    """The solutions found so far, by beta. Above the highest, `finest` has a cluster for each cell.

    With `relax`, a long way down from `top` is taken in rungs, each `factor` times lower than the last,
    and the solution is relaxed on each.
    """

    def __init__(
        self,
        finest: Floats,
        top: float = np.inf,
        relax: Callable[[Floats, float], Floats] | None = None,
        factor: float = 2.0,
    ) -> None:
        self._finest, self._relax, self._factor = finest, relax, factor
        self._betas, self._solutions = [top], [finest]

    def start(self, beta: float) -> Floats:
        """The solution at the nearest beta above this one."""
        above = bisect_left(self._betas, beta)
        if above == len(self._betas):
            return self._finest
        while self._relax and (rung := self._betas[above] / self._factor) > beta:
            self.keep(rung, self._relax(self._solutions[above], rung))
        return self._solutions[above]

    def keep(self, beta: float, solution: Floats) -> None:
        position = bisect_left(self._betas, beta)
        self._betas.insert(position, beta)
        self._solutions.insert(position, solution)


class Coarsenings:
    """Partitions of the cells at a range of sizes: starts for alpha < 1, where clusters merge badly too."""

    def __init__(self, cells: Source) -> None:
        sizes = np.unique(np.geomspace(2, len(cells), 16).round().astype(int))
        self._labels = [partition(cells, size) for size in sizes]
        pooled = [cells.pooled(labels) for labels in self._labels]
        self._entropy, self._relevance = np.array([(p.entropy, p.information) for p in pooled]).T

    def best(self, beta: float) -> list[Floats]:
        """The two with the least H(T) - beta I(Y;T), as encoders p(t|x)."""
        order = np.argsort(self._entropy - beta * self._relevance, kind="stable")
        return [np.eye(self._labels[i].max() + 1)[self._labels[i]] for i in order[:2]]


def blurred(clusters: Floats, share: float) -> Floats:
    """p(t, y) mixed with p(t) p(y), because a cluster never takes in a class that it starts without."""
    return (1 - share) * clusters + share * np.outer(clusters.sum(axis=1), clusters.sum(axis=0))
