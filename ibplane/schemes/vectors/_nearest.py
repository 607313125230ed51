"""The best documents for each query, kept while blocks of documents pass by."""

import numpy as np

from ibplane._kernels import kernel
from ibplane._types import Longs, Singles

_SCORE_CELLS = 2**20  # the most scores that are in memory at once
_NO_DOCUMENT = 2**63 - 1


@kernel
def _append_better(scores: Singles, first: int, best: Longs, room: Longs) -> int:
    """Copy each query's keys to `room`, followed by those of the documents that beat the last of them.

    A key has the negated score in its high half and the document's number in its low half, so the smallest
    key is the best. Apart from its sign, a float's bits are in the order of its value. The rows of `room` are
    padded to one length, which is returned.
    """
    bits, lengths = scores.view(np.int32), np.empty(len(scores), np.int64)
    for query in range(len(scores)):
        length, worst, own = best.shape[1], best[query, -1], room[query]
        for column in range(length):
            own[column] = best[query, column]
        for column in range(scores.shape[1]):
            size = np.int64(bits[query, column] & 0x7FFFFFFF)
            key = (size if bits[query, column] < 0 else -size) << 32 | first + column
            if key < worst:
                own[length] = key
                length += 1
        lengths[query] = length
    longest = lengths.max()
    for query in range(len(scores)):
        room[query, lengths[query] : longest] = _NO_DOCUMENT
    return longest


class Nearest:
    """Documents are numbered as they are added, and a tie goes to the earlier."""

    def __init__(self, n_queries: int, count: int) -> None:
        self.keys, self.added = np.full((n_queries, count), _NO_DOCUMENT), 0

    def add(self, queries: Singles, documents: Singles) -> None:
        """Add documents whose scores are their dot products with the queries."""
        step, count = _SCORE_CELLS // len(documents) + 1, self.keys.shape[1]
        room = np.empty((min(step, len(queries)), count + len(documents)), np.int64)
        for first in range(0, len(queries), step):
            scores, best = queries[first : first + step] @ documents.T, self.keys[first : first + step]
            rivals = room[: len(best), : _append_better(scores, self.added, best, room)]
            rivals.partition(count - 1)
            best[:] = rivals[:, :count]
        self.added += len(documents)

    def ranking(self) -> tuple[Singles, Longs]:
        """The scores and the numbers of each query's best documents, the best first."""
        keys = np.sort(self.keys)
        negated = (keys >> 32).astype(np.int32)
        return np.copysign(np.abs(negated).view(np.float32), -negated, dtype=np.float32), keys & 0xFFFFFFFF
