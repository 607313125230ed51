"""The LZW scan, and how each of its atoms is spread over the classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ibplane._samples import Texts
from ibplane._text._association import Association, Tally, association, class_rows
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

    def spell(self, atoms: NDArray[np.integer]) -> list[str]:
        return Symbols(*self.phrases.paths(atoms + 1), self.words).spell()

    def presence(self, texts: Texts) -> Bits:
        """Which atoms each of the scanned texts holds."""
        trie = Trie(self.phrases)
        return trie.presence(
            blocks_of(texts, self.view), trie.names(np.arange(1, len(self.phrases))), len(self)
        )

    def _tallies(self, trie: Trie, texts: Texts, labels: NDArray[np.integer]) -> Iterator[Tally]:
        """The counts of each class, indexed by the nodes of the trie and not by atoms."""
        classes = class_rows(labels)
        found = trie.tallies(blocks_of(texts, self.view, rows) for rows in classes)
        for rows, (nodes, counts) in zip(classes, found, strict=True):
            yield Tally(len(rows), nodes.view(np.int32), counts.view(np.int32))

    def recurring(self, texts: Texts) -> Longs:
        """The atoms that occur in two samples or more."""
        trie, rows = Trie(self.phrases), np.flatnonzero(first_of_each_sample(texts))
        [(nodes, counts)] = trie.tallies([blocks_of(texts, self.view, rows)])
        recurs = np.zeros(len(trie), bool)
        recurs[nodes[counts > 1]] = True
        return np.flatnonzero(recurs[trie.nodes[1:]])

    def association(self, texts: Texts, labels: NDArray[np.integer]) -> Association:
        trie = Trie(self.phrases)
        by_node, nodes = association(self._tallies(trie, texts, labels), len(trie)), trie.nodes[1:]
        return Association(by_node.documents[nodes], by_node.information[nodes])

    def power(self, texts: Texts, labels: NDArray[np.integer], weights: Floats | None = None) -> Floats:
        """The discriminative power of every atom (eq. 6).

        `weights` multiply eq. 5's counts, one for each class that has rows. By default they balance them.
        """
        sizes = np.unique(labels, return_counts=True)[1]
        factors = len(labels) / (len(sizes) * sizes) if weights is None else weights
        trie = Trie(self.phrases)
        mass, power = np.zeros(len(trie)), np.zeros(len(trie))
        for (size, nodes, counts), factor in zip(self._tallies(trie, texts, labels), factors, strict=True):
            weighted = factor * np.arange(size + 1)
            logs = xlogy(weighted, weighted)
            for part in _slices(len(nodes)):
                np.add.at(mass, nodes[part], weighted.take(counts[part]))
                np.add.at(power, nodes[part], logs.take(counts[part]))
        for part in _slices(len(trie)):  # c (log M - H(p)), with p = mass by class / c
            power[part] += mass[part] * np.log(len(sizes) / np.maximum(mass[part], 1e-300))
        del mass
        power /= np.log(2)
        return power[trie.nodes[1:]]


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


def _slices(length: int) -> Iterator[slice]:
    return (slice(start, start + _SLICE) for start in range(0, length, _SLICE))
