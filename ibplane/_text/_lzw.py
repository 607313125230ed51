"""The LZW scan, and how each of its atoms is spread over the classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ibplane._samples import Texts
from ibplane._slices import slices
from ibplane._text._association import Tally, class_rows
from ibplane._text._bits import Bits
from ibplane._text._phrases import Phrases
from ibplane._text._recurring import first_of_each_sample
from ibplane._text._symbols import Symbols, View, blocks_of, by_word, symbols_of
from ibplane._text._trie import Trie
from ibplane._types import Floats, Ints, Longs

_CODE_POINTS = 0x110000
_MOST_REMEMBERED = 20_000_000  # characters; the scan of more is too large to keep beside later work
_SLICE = 1 << 16  # atoms whose scores are worked on at once


@dataclass(frozen=True, eq=False)
class Scan:
    """Every atom that LZW finds in the concatenated texts, in the order found. Atom a is phrase a + 1."""

    view: View
    phrases: Phrases
    words: list[str] | None

    def __len__(self) -> int:
        return len(self.phrases) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.phrases.paths(np.arange(1, len(self.phrases)))[1])

    def spell(self, atoms: Longs) -> list[str]:
        return Symbols(*self.phrases.paths(atoms + 1), self.words).spell()

    def _trie(self) -> Trie:
        return Trie(self.phrases, np.arange(1, len(self.phrases), dtype=np.int32))

    def presence(self, texts: Texts) -> Bits:
        """Which atoms each of the scanned texts holds."""
        return self._trie().presence(blocks_of(texts, self.view))

    def tallies(self, texts: Texts, groups: list[Longs]) -> Iterator[Tally]:
        """For each group of rows, how many of them have each atom."""
        found = self._trie().tallies(blocks_of(texts, self.view, rows) for rows in groups)
        return (Tally(len(rows), *own) for rows, own in zip(groups, found, strict=True))

    def power(
        self, texts: Texts, labels: Longs, weights: Floats | None = None, *, keep_unique: bool = True
    ) -> Floats:
        """The discriminative power of every atom (eq. 6).

        `weights` multiply eq. 5's counts, one for each class that has rows. By default they balance them.
        Unless `keep_unique`, an atom that only one sample has gets minus infinity.
        """
        sizes = np.unique(labels, return_counts=True)[1]
        factors = len(labels) / (len(sizes) * sizes) if weights is None else weights
        copies = np.flatnonzero([] if keep_unique else ~first_of_each_sample(texts))
        tallies = self.tallies(texts, [copies, *class_rows(labels)])
        # The samples that have an atom are the rows that have it, less those that only copy another.
        n_samples = np.zeros(len(self), np.int32)
        _, atoms, counts = next(tallies)
        n_samples[atoms] = -counts
        mass, power = np.zeros((2, len(self)))
        for (size, atoms, counts), factor in zip(tallies, factors, strict=True):
            weighted = factor * np.arange(size + 1)
            logs = xlogy(weighted, weighted)
            for part in slices(len(atoms), _SLICE):
                np.add.at(mass, atoms[part], weighted.take(counts[part]))
                np.add.at(power, atoms[part], logs.take(counts[part]))
                if not keep_unique:
                    np.add.at(n_samples, atoms[part], counts[part])
        if not keep_unique:
            power[n_samples < 2] = -np.inf
        # c (log M - H(p)), with p = mass by class / c
        return (power + mass * np.log(len(sizes) / np.maximum(mass, 1e-300))) / np.log(2)


def _alphabet(texts: Texts, view: View) -> Ints:
    """The code points in order of first appearance."""
    unseen, alphabet = np.ones(_CODE_POINTS, bool), []
    for block in blocks_of(texts, view):
        rest, size = block.values[unseen.take(block.values)], 512
        # The first few symbols cover most of a block, so the slow search in Python sees little of it.
        while len(rest):
            new = list(dict.fromkeys(rest[:size].tolist()))
            alphabet += new
            unseen[new] = False
            rest, size = rest[unseen.take(rest)], 2 * size
    return np.array(alphabet, np.int32)


def lzw_scan(texts: Texts, view: View, longest: int | None = None, *, across: bool = True) -> Scan:
    """Scan the texts. `longest` limits the symbols in an atom; the paper has no limit.

    An atom may run `across` the end of a document, as in the paper.
    """

    def scan() -> Scan:
        words = symbols_of(texts, view).words if by_word(view) else None
        alphabet = _alphabet(texts, view) if words is None else np.arange(len(words), dtype=np.int32)
        blocks = (
            block.values for block in (blocks_of(texts, view) if across else blocks_of(texts, view, most=1))
        )
        return Scan(view, Phrases.by_lzw(alphabet, blocks, longest or 2**62, across=across), words)

    large = sum(map(len, texts)) > _MOST_REMEMBERED
    return scan() if large else texts.shared(("scan", view, longest, across), scan)
