"""How surprising a wording is, by the rest of the data."""

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._near_copies._words import Words
from ibplane._types import Floats, Longs

_COMMON = 3  # a word in this many other texts is common; a typo seldom recurs so often
_FEWEST_TEXTS = 300  # among fewer texts any wording looks rare, so they are tested as if there were this many
_COUNTED_WORDS = 1 << 20


class Usage:
    """In how many texts each run of one to three words occurs, where a clump counts as one text."""

    def __init__(self, words: Words, rows: Longs, clumps: Longs) -> None:
        heads, rank = np.unique(clumps, return_inverse=True)
        some = np.flatnonzero(rank % (1 + words.lengths[rows].sum() // _COUNTED_WORDS) == 0)
        counted = words.take(rows[some])
        owners = clumps[some][counted.texts]
        self.runs = [_distinct(_keys(counted.runs(length), owners)) for length in (1, 2, 3)]
        self.rarest = 1 / len(heads)
        self.n_texts, self.n_words = max(len(heads), _FEWEST_TEXTS), len(self.runs[0])

    def _counts(self, some: Words, length: int, clumps: Longs) -> Longs:
        """How many other clumps have the run that each word ends."""
        keys, inverse = np.unique(_keys(some.runs(length), clumps[some.texts]), return_inverse=True)
        runs, lowest = self.runs[length - 1], keys >> 31 << 31
        holders = np.searchsorted(runs, lowest + (2**31 - 1)) - np.searchsorted(runs, lowest)
        own = np.searchsorted(runs, keys + 1) - np.searchsorted(runs, keys)
        return (holders - own)[inverse]

    def bits(self, some: Words, clumps: Longs) -> tuple[Floats, NDArray[np.bool_]]:
        """Each word's least surprisal after up to two words, and whether it is a common word."""
        alone, pairs, triples = (self._counts(some, length, clumps) for length in (1, 2, 3))
        chances = np.maximum(alone / self.n_words, self.rarest)
        for runs, shorter in ((pairs, alone), (triples, pairs)):
            contexts = np.roll(shorter, 1)
            contexts[some.starts] = alone[some.starts - 1]
            chances = np.maximum(chances, runs / (contexts + 0.5))
        return -np.log2(chances.clip(max=1)), alone >= _COMMON


def _distinct(keys: Longs) -> Longs:
    """As numpy.unique, which is slower."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]


def _keys(hashes: NDArray[np.uint32], clumps: Longs) -> Longs:
    """Numbers that sort by hash, then by clump."""
    return hashes.astype(np.int64) << 31 | clumps
