"""Hashed character and word n-grams: features that need neither labels nor a fitted vocabulary."""

from collections.abc import Iterable, Sequence

import mmh3
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._kernels import kernel
from ibplane._samples import Texts
from ibplane._text._bits import Bits, Indices
from ibplane._text._symbols import Symbols, blocks_of, symbols_of
from ibplane._types import Floats, Ints, Longs, Singles

MAX_CHARACTERS = 1000  # character n-grams come from this much of a text, which bounds their memory
_ROWS = 256  # weighted at once


@kernel
def _hash_ngrams(
    values: Indices,
    offsets: Longs,
    shortest: int,
    longest: int,
    shift: int,
    seen: NDArray[np.uint8],
    out: Indices,
    ends: Longs,
) -> None:
    """List each row's distinct buckets. `seen` has a bit for each, and so stays in a near cache."""
    used = np.uint64(0)
    for row in range(offsets.size - 1):
        end = offsets[row + 1]
        for start in range(offsets[row], end):
            state = np.uint64(1)
            for order in range(longest if start + longest < end else end - start):
                state = (state ^ (state >> np.uint64(29))) + values[np.uint64(start + order)]
                state *= np.uint64(0x9E3779B97F4A7C15)
                if order + 1 >= shortest:
                    out[used] = bucket = state >> np.uint64(shift)
                    byte, bit = bucket >> np.uint64(3), np.uint8(np.uint64(1) << (bucket & np.uint64(7)))
                    used += np.uint64(seen[byte] & bit == 0)
                    seen[byte] |= bit
        ends[row + 1] = used
        for entry in range(ends[row], ends[row + 1]):
            seen[out[np.uint64(entry)] >> np.uint64(3)] = 0


def _presence(blocks: Iterable[Symbols], orders: tuple[int, int], bits: int) -> sparse.csr_matrix:
    seen = np.zeros((1 << bits) // 8 + 1, np.uint8)

    def hashed(block: Symbols) -> Bits:
        found = np.empty(len(block.values) * (orders[1] - orders[0] + 1), np.uint32)
        ends = np.zeros_like(block.offsets)
        _hash_ngrams(block.values.view(np.uint32), block.offsets, *orders, 64 - bits, seen, found, ends)
        return Bits(ends, found[: ends[-1]], 1 << bits)

    return Bits.stacked(map(hashed, blocks)).matrix(bool)


def char_ngrams(
    texts: Sequence[str], orders: tuple[int, int], bits: int, *, fold_case: bool
) -> sparse.csr_matrix:
    starts = Texts(f" {text[:MAX_CHARACTERS]} " for text in texts)
    return _presence(blocks_of(starts, "folded-char" if fold_case else "char"), orders, bits)


def word_hashes(texts: Texts) -> Ints:
    """A hash for each word of `symbols_of(texts, "folded-word")`, the same in every corpus."""

    def hashes() -> Ints:
        words = symbols_of(texts, "folded-word").words or []
        return np.array([mmh3.hash(word.encode(errors="surrogatepass")) for word in words], np.int32)

    return texts.shared("word hashes", hashes)


def word_ngrams(texts: Texts, orders: tuple[int, int], bits: int) -> sparse.csr_matrix:
    hashes, blocks = word_hashes(texts), blocks_of(texts, "folded-word")
    return _presence((Symbols(hashes[block.values], block.offsets, None) for block in blocks), orders, bits)


def word_counts(texts: Texts, bits: int) -> sparse.csr_matrix:
    symbols = symbols_of(texts, "folded-word")
    buckets = word_hashes(texts)[symbols.values] & ((1 << bits) - 1)
    counts = sparse.csr_matrix(
        (np.ones(len(buckets), np.float32), buckets, symbols.offsets.copy()), (len(texts), 1 << bits)
    )
    counts.sum_duplicates()
    return counts


def document_counts(presence: sparse.csr_matrix) -> Longs:
    return Bits.of(presence).counts(np.arange(presence.shape[0])).astype(np.int64)


def inverse_frequency(counts: Longs | Singles, documents: int) -> Floats:
    return 1 + np.log((1 + documents) / (1 + counts))


def weighted(presence: sparse.csr_matrix, kept: Longs, weights: Floats) -> sparse.csr_matrix:
    """The `kept` columns times their weights, in rows of length 1."""
    matrix = Bits.of(presence).select(kept).matrix(np.float32)
    singles, ends = weights.astype(np.float32), matrix.indptr
    for first in range(0, len(ends) - 1, _ROWS):
        bounds = ends[first : first + _ROWS + 1]
        own, lengths = slice(bounds[0], bounds[-1]), np.diff(bounds)
        values = singles.take(matrix.indices[own])
        squares = np.add.reduceat(values**2, (bounds[:-1] - bounds[0])[lengths > 0], dtype=np.float64)
        norms = np.sqrt(np.where(squares > 0, squares, 1))
        np.divide(values, np.repeat(norms, lengths[lengths > 0]), out=matrix.data[own], casting="same_kind")
    return matrix
