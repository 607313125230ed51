"""The best documents for each query, kept while blocks of documents pass by."""

import numpy as np

from ibplane._kernels import kernel
from ibplane._types import Longs, Singles

_SCORE_CELLS = 2**20  # the most scores that are in memory at once


@kernel
def _replace_worst(best: Singles, documents: Longs, score: float, document: int) -> None:
    """Replace the root of a heap that has the worst document there. Of two ties, the later one is worse."""
    at, child = 0, 1
    while child < len(best):
        other = child + 1
        if other < len(best) and (best[other], -documents[other]) < (best[child], -documents[child]):
            child = other
        if not best[child] < score:
            break
        best[at], documents[at] = best[child], documents[child]
        at, child = child, 2 * child + 1
    best[at], documents[at] = score, document


@kernel
def _keep_best(scores: Singles, first: int, best: Singles, documents: Longs) -> None:
    for query in range(len(scores)):
        own, worst = scores[query], best[query, 0]
        for column in range(len(own)):
            if own[column] > worst:
                _replace_worst(best[query], documents[query], own[column], first + column)
                worst = best[query, 0]


class Nearest:
    """A score is a dot product. Documents are numbered as they are added, and a tie goes to the earlier."""

    def __init__(self, queries: Singles, count: int) -> None:
        self.queries, self.added = queries, 0
        self.best = np.full((len(queries), count), -np.inf, np.float32)
        self.documents = np.zeros(self.best.shape, np.int64)

    def add(self, block: Singles) -> None:
        step = _SCORE_CELLS // len(block) + 1
        for first in range(0, len(self.queries), step):
            some = np.s_[first : first + step]
            _keep_best(self.queries[some] @ block.T, self.added, self.best[some], self.documents[some])
        self.added += len(block)

    def ranking(self) -> Longs:
        """Each query's best documents, the best first."""
        return np.take_along_axis(self.documents, np.lexsort((self.documents, -self.best)), axis=1)
