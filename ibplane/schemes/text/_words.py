"""Schemes on case-folded words: the most frequent, the highest chi-squared, and hashed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._files import Archive
from ibplane._samples import Texts, as_texts
from ibplane._text import Dictionary, View, best_first, symbols_of, word_hashes
from ibplane._types import Longs
from ibplane.estimators import Code
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes.text._atoms import AtomScheme, class_counts


def bag(items: NDArray[np.integer], offsets: NDArray[np.int64], width: int) -> sparse.csc_matrix:
    """Whether each document holds each item; document i holds `items[offsets[i]:offsets[i + 1]]`."""
    columns = sparse.csr_matrix(
        (np.ones(len(items), bool), items, offsets), (len(offsets) - 1, width)
    ).tocsc()
    columns.sum_duplicates()
    return columns


def word_bag(texts: Texts, view: View = "folded-word") -> tuple[list[str], sparse.csc_matrix]:
    symbols = symbols_of(texts, view)
    words = symbols.words or []
    return words, texts.shared(("word bag", view), lambda: bag(symbols.values, symbols.offsets, len(words)))


def word_dictionary(words: list[str], ranks: NDArray[np.integer]) -> Dictionary:
    return Dictionary([words[rank] for rank in ranks], ["folded-word"] * len(ranks))


def by_chi_squared(presence: sparse.spmatrix, labels: Longs, size: int) -> Longs:
    used, dense = np.flatnonzero(presence.getnnz(axis=0)), np.unique(labels, return_inverse=True)[1]
    counts = class_counts(presence[:, used], dense)
    expected = np.outer(counts.sum(axis=1), np.bincount(dense) / len(dense))
    return used[best_first(((counts - expected) ** 2 / expected).sum(axis=1), size)]


class FrequentWords(AtomScheme):
    """The words that the most documents hold."""

    name = "words-frequent"
    family = "words"
    size_unit = "words"
    uses_labels = False

    def choose(self, texts: Texts, labels: Longs) -> Dictionary:
        words, presence = word_bag(texts)
        allowed = self.allowed(presence, texts)
        return word_dictionary(words, allowed[self.best(presence[:, allowed], labels)])

    def best(self, presence: sparse.spmatrix, labels: Longs) -> Longs:
        return best_first(presence.getnnz(axis=0).astype(float), self.largest_size)


class ChiSquaredWords(FrequentWords):
    """The words of highest chi-squared statistic against the label."""

    name = "words-chi2"
    uses_labels = True

    def best(self, presence: sparse.spmatrix, labels: Longs) -> Longs:
        return by_chi_squared(presence, labels, self.largest_size)


class HashedWords(BuiltIn):
    """A bit for each bucket that a word of the text hashes to."""

    name = "hashing"
    family = "words"
    size_unit = "buckets"
    uses_labels = False

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        pass

    def encode(self, texts: Sequence[str], size: int) -> Code:
        checked = as_texts(texts)
        symbols = symbols_of(checked, "folded-word")
        return Code(
            bag((word_hashes(checked) % size)[symbols.values], symbols.offsets, size), stored_bits=size
        )

    def columns(self, size: int) -> list[str]:
        return [f"bucket {bucket}" for bucket in range(size)]

    def field_bits(self, size: int) -> list[int]:
        return [1] * size

    def state(self, size: int) -> Archive:
        return Archive({}, {})

    def restore(self, state: Archive, size: int) -> None:
        pass
