"""Pairs of texts that share many word pairs, found by MinHash in time n log n."""

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._near_copies._words import Words, blocks, mixed
from ibplane._types import Floats, Longs

_HASHES = 48  # in 24 bands of two, which find 99% of the pairs of texts that have 3 of 7 word pairs in common
_BOILERPLATE_SHARE, _BOILERPLATE_TEXTS = 0.02, 20  # a word pair in more texts than both is no text's own
_FEWEST_HASHES = 8
_SAMPLED_TEXTS = 5000
_ALIKE_AS_A_WHOLE = 0.6  # of the hashes; more than a signature alone gives two short texts


def _signatures(words: Words, rows: Longs) -> NDArray[np.uint32]:
    """The least word pair of each text under each hash. Two texts agree as often as they share pairs."""
    factors = mixed(np.arange(1, _HASHES + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)
    signatures = np.empty((len(rows), _HASHES), np.uint32)
    for block in blocks(words.lengths[rows], 1 << 16):
        some = words.take(rows[block])
        pairs = some.runs(2)
        signatures[block] = np.transpose([np.minimum.reduceat(pairs * one, some.starts) for one in factors])
    return signatures


def _own_hashes(signatures: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which hashes are of a text's own word pairs, not of a signature or the like that many texts have."""
    some = signatures[:: 1 + len(signatures) // _SAMPLED_TEXTS]
    values, counts = np.unique(some, return_counts=True)
    common = values[counts > max(_BOILERPLATE_SHARE * len(some), _BOILERPLATE_TEXTS)]
    return np.vstack(
        [
            ~np.isin(block, common)
            for block in np.array_split(signatures, 1 + len(signatures) // _SAMPLED_TEXTS)
        ]
    )


def alike(words: Words, rows: Longs, least: float) -> tuple[Longs, Longs, Floats]:
    """Pairs of places among the rows, and the share of their hashes that agree, which is at least `least`."""
    signatures = _signatures(words, rows)
    own, pairs, likenesses = _own_hashes(signatures), [], []
    for band in signatures.view(np.uint64).T:
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero(np.diff(band[order]) == 0)
        first, second = order[same], order[same + 1]
        agreeing, counted = signatures[first] == signatures[second], own[first] & own[second]
        # Texts that are alike as a whole, or have few hashes of their own as in a flood, are judged by all.
        counted[
            (agreeing.sum(axis=1) > _ALIKE_AS_A_WHOLE * _HASHES) | (counted.sum(axis=1) < _FEWEST_HASHES)
        ] = True
        likeness = (counted & agreeing).sum(axis=1) / counted.sum(axis=1)
        enough = likeness >= least
        pairs.append(np.array([first[enough], second[enough]], np.int32))
        likenesses.append(likeness[enough])
    first, second = np.hstack(pairs)
    return first, second, np.concatenate(likenesses)
