"""The caller's options, and what those left open default to."""

from math import isqrt, log
from typing import NamedTuple

from ibplane.boundary._source import Source

_MOST_WORK = 4_000_000


class Settings(NamedTuple):
    alpha: float
    tolerance: float | None  # nats
    max_iter: int
    max_cells: int | None

    def cells_for(self, source: Source, most: int) -> int:
        """As many cells as keep an iteration, cells^2 * classes, affordable; always one a class."""
        affordable = min(most, isqrt(_MOST_WORK // source.n_classes))
        return self.max_cells or max(affordable, min(1024, source.n_classes + 32))

    def tolerance_for(self, source: Source, cell_loss: float, *, bits: float, times: float = 1.0) -> float:
        """`bits`, but finer for a low curve, and no finer than the cells make worthwhile. Nats.

        A costly table gets `times` that, up to a small share of the curve's height.
        """
        usual = max(min(bits * log(2), source.information / 1000), cell_loss / 100, 1e-10)
        return self.tolerance or min(times * usual, max(usual, source.information / 250))
