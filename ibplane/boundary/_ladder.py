"""Warm starts: clusters merge easily as beta falls, but do not split as it rises."""

from bisect import bisect_left
from collections.abc import Callable

from ibplane.boundary._source import Floats

_RUNG = 2.0


class Ladder:
    """Clusters found so far, by beta. At `top` and above, each cell is a cluster."""

    def __init__(self, cells: Floats, top: float, relax: Callable[[Floats, float], Floats]) -> None:
        self._cells, self._relax = cells, relax
        self._betas, self._clusters = [top], [cells]

    def start(self, beta: float) -> Floats:
        """Clusters from a beta just above this one, reached by rungs if there are none yet."""
        above = bisect_left(self._betas, beta)
        if above == len(self._betas):
            return self._cells
        while (rung := self._betas[above] / _RUNG) > beta:
            self.keep(rung, self._relax(self._clusters[above], rung))
        return self._clusters[above]

    def keep(self, beta: float, clusters: Floats) -> None:
        position = bisect_left(self._betas, beta)
        self._betas.insert(position, beta)
        self._clusters.insert(position, clusters)
