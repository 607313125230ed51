"""Word clusters by the agglomerative information bottleneck (Slonim and Tishby)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ibplane._files import Archive, require
from ibplane._kernels import kernel
from ibplane._samples import as_texts
from ibplane._text import best_first
from ibplane._types import Floats, Longs
from ibplane.estimators import Code
from ibplane.schemes.text._atoms import AtomScheme, class_counts, distinct_strings
from ibplane.schemes.text._words import word_bag, word_dictionary

_WORDS = 2000  # those that add most to I(word; Y) are clustered
_NAMED = 5  # words in a cluster's name


@kernel
def _merged_entropy(counts: NDArray[np.int64], a: int, b: int, n_log_n: NDArray[np.float64]) -> float:
    """n H(Y) of the union of two clusters, or of one with the empty last row."""
    total, entropy = 0, 0.0
    for label in range(counts.shape[1]):
        total += counts[a, label] + counts[b, label]
        entropy -= n_log_n[np.uint64(counts[a, label] + counts[b, label])]
    return entropy + n_log_n[total]


@kernel
def _agglomerate(counts: NDArray[np.int64], n_log_n: NDArray[np.float64], merges: NDArray[np.int64]) -> None:
    n = counts.shape[0] - 1
    own, loss = np.empty(n), np.full((n, n), np.inf)  # loss[a, b] for a < b, both alive
    nearest, alive = np.zeros(n, np.int64), np.ones(n, np.bool_)
    for a in range(n):
        own[a] = _merged_entropy(counts, a, n, n_log_n)
    for b in range(n):
        for a in range(b + 1, n):
            # Rounded, so that words of one distribution tie, and merge in order.
            loss[b, a] = np.rint(1e6 * (_merged_entropy(counts, a, b, n_log_n) - own[a] - own[b]))
    nearest_loss, to_kept = np.empty(n), np.empty(n)  # copies, as a column of `loss` is slow to read
    kept = gone = 0
    for step in range(n - 1):
        best = 0
        for a in range(n):
            if alive[a]:
                if nearest[a] == kept or nearest[a] == gone or a == kept:
                    closest, least = nearest[a], loss[a, nearest[a]]
                    for b in range(a + 1, n):
                        if loss[a, np.uint64(b)] < least:
                            closest, least = b, loss[a, np.uint64(b)]
                    nearest[a], nearest_loss[a] = closest, least
                elif a < kept and to_kept[a] < nearest_loss[a]:
                    nearest[a], nearest_loss[a] = kept, to_kept[a]
                if nearest_loss[a] < nearest_loss[best]:
                    best = a
        kept, gone = best, nearest[best]
        merges[step, 0], merges[step, 1], alive[gone] = kept, gone, False
        for label in range(counts.shape[1]):
            counts[kept, label] += counts[gone, label]
        own[kept] = _merged_entropy(counts, kept, n, n_log_n)
        for a in range(n):
            if alive[a]:
                loss[a, gone] = np.inf
            if alive[a] and a != kept:
                lost = _merged_entropy(counts, a, kept, n_log_n) - own[a] - own[kept]
                loss[min(a, kept), max(a, kept)] = to_kept[a] = np.rint(1e6 * lost)


def merge_order(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows (kept, gone): each step joins the two clusters whose union loses the least I(cluster; Y)."""
    merges, whole = np.empty((max(len(counts) - 1, 0), 2), np.int64), np.arange(counts.sum() + 1)
    _agglomerate(np.pad(counts, ((0, 1), (0, 0))), special.xlogy(whole, whole), merges)
    return merges


def _level(counts: NDArray[Any]) -> Floats:
    return np.ceil(np.log2(counts)) + 1


class WordClusters(AtomScheme):
    """How many of the text's words fall in each cluster, on the scale 0, 1, 2, 3-4, 5-8 and so on."""

    name = "word-clusters"
    family = "words"
    size_unit = "clusters"
    spare_sizes = ()

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        texts = as_texts(texts)
        words, presence = word_bag(texts)
        allowed = self.allowed(presence, texts)
        counts = class_counts(presence, labels)[allowed]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
        kept = best_first(special.rel_entr(counts, expected).sum(axis=1), _WORDS)
        self.dictionary = word_dictionary(words, allowed[kept])
        self.stop_at(len(kept))
        merges, self.clusters = merge_order(counts[kept].astype(np.int64)).tolist(), {}
        for size in self.sizes:
            cluster = list(range(len(kept)))  # of each word
            for stays, goes in reversed(merges[: max(len(kept) - size, 0)]):
                cluster[goes] = cluster[stays]
            self.clusters[size] = np.unique(cluster, return_inverse=True)[1]

    def encode(self, texts: Sequence[str], size: int) -> Code:
        cluster = self.clusters[size]
        members = sparse.csr_matrix((np.ones(len(cluster)), cluster, np.arange(len(cluster) + 1)))
        counts = self.presence(as_texts(texts)) @ members
        counts.data = _level(counts.data)
        return Code(counts, stored_bits=sum(self.field_bits(size)))

    def field_bits(self, size: int) -> list[int]:
        return [int(most).bit_length() for most in _level(np.bincount(self.clusters[size]))]

    def columns(self, size: int) -> list[str]:
        """Each cluster's most telling words."""
        words: list[list[str]] = [[] for _ in np.bincount(self.clusters[size])]
        for word, cluster in zip(self.dictionary.atoms, self.clusters[size].tolist(), strict=True):
            words[cluster].append(word)
        return [" ".join(own[:_NAMED] + ["…"] * (len(own) > _NAMED)) for own in words]

    def state(self, size: int) -> Archive:
        return Archive({"words": self.dictionary.atoms}, {"clusters": self.clusters[size].astype(np.uint16)})

    def restore(self, state: Archive, size: int) -> None:
        words = distinct_strings(state.header["words"], "the words")
        self.dictionary = word_dictionary(words, np.arange(len(words)))
        self.clusters = {size: state.array("clusters", np.uint16, len(words))}
        require(np.bincount(self.clusters[size]).all(), "clusters")
