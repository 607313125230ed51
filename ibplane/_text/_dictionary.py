"""A ranked dictionary, and the two ways to code texts with it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import numpy as np
from scipy import sparse

from ibplane._files import Archive, require
from ibplane._samples import Texts, as_texts
from ibplane._text._association import best_first
from ibplane._text._bits import Bits
from ibplane._text._lzw import lzw_scan
from ibplane._text._mdlm import Mdlm
from ibplane._text._mdlm_steps import Stepper
from ibplane._text._phrases import Phrases
from ibplane._text._symbols import Symbols, View, blocks_of, by_word, char_symbols, symbols_of, word_symbols
from ibplane._text._trie import Trie
from ibplane._types import Floats, Longs

_CHARS_AT_ONCE, _WORDS_AT_ONCE = 32_000, 3000  # in all the atoms; MDLM with more is faster step by step
_MOST_FLAGS = 1 << 21  # documents times atoms, in one block of MDLM


class _Matcher:
    """The atoms that share one view."""

    def __init__(self, atoms: Sequence[str], view: View) -> None:
        self.view = view
        self.atoms = word_symbols(atom.split(" ") for atom in atoms) if by_word(view) else char_symbols(atoms)
        self.word_index = {word: index for index, word in enumerate(self.atoms.words or ())}
        self.trie = Trie(*Phrases.of(self.atoms))
        self._steppers: dict[int, Stepper] = {}  # of the last size asked for

    def _blocks(self, texts: Texts, **limits: int) -> Iterator[Symbols]:
        blocks = blocks_of(texts, self.view, None, **limits)
        if not by_word(self.view):
            return blocks
        unknown, words = len(self.word_index), symbols_of(texts, self.view).words or ()
        renumbered = np.array([self.word_index.get(word, unknown) for word in words], np.int32)
        return (Symbols(renumbered[block.values], block.offsets, None) for block in blocks)

    def presence(self, texts: Texts) -> Bits:
        return self.trie.presence(self._blocks(texts))

    def _stepper(self, size: int) -> Stepper:
        stepper = self._steppers.get(size) or Stepper(self.atoms, self.trie, size)
        self._steppers = {size: stepper}
        return stepper

    def steps(self, text: str, size: int) -> list[int]:
        """The atoms that MDLM takes, in order."""
        return self._stepper(size).steps(next(self._blocks(Texts([text])))).columns.tolist()

    def stepped(self, texts: Texts, size: int, stride: int, tolerance: float) -> sparse.csr_matrix:
        blocks = (self._stepper(size).steps(block, stride, tolerance) for block in self._blocks(texts))
        by_atom = Bits.stacked(blocks).matrix(bool).tocsc()  # sorts in linear time, so repeats are neighbours
        by_atom.sum_duplicates()
        return by_atom.tocsr()

    def mdlm(self, texts: Texts, sizes: tuple[int, ...]) -> dict[int, tuple[Bits, ...]]:
        """For each of these growing sizes, the codes in blocks."""
        blocks = self._blocks(texts, most=max(1, _MOST_FLAGS // sum(sizes)))
        return dict(zip(sizes, zip(*map(Mdlm(self.atoms, sizes).code, blocks), strict=True), strict=True))


class Dictionary:
    """Distinct atoms in rank order, each with the view in which it is matched.

    The dictionary of size k is the first k atoms. Codes are boolean CSR matrices, a row for each text
    and a column for each atom, whose indices are not sorted.
    """

    def __init__(self, atoms: Sequence[str], views: Sequence[View]) -> None:
        self.atoms, self.views = list(atoms), list(views)
        self.ranks = {view: np.flatnonzero([own == view for own in views]) for view in dict.fromkeys(views)}
        self.matchers = {
            view: _Matcher([self.atoms[rank] for rank in ranks.tolist()], view)
            for view, ranks in self.ranks.items()
        }

    def __len__(self) -> int:
        return len(self.atoms)

    def take(self, ranks: Longs) -> "Dictionary":
        return Dictionary([self.atoms[rank] for rank in ranks], [self.views[rank] for rank in ranks])

    def state(self, size: int | None = None) -> Archive:
        """The first `size` atoms, as a file holds them."""
        names = list(dict.fromkeys(self.views[:size]))
        kinds = np.array([names.index(view) for view in self.views[:size]], np.uint8)
        return Archive({"atoms": self.atoms[:size], "views": names}, {"views": kinds})

    @classmethod
    def restore(cls, state: Archive) -> "Dictionary":
        atoms = as_texts(state.header["atoms"])
        views = [state.header["views"][kind] for kind in state.array("views", np.uint8, len(atoms)).tolist()]
        require(set(views) <= set(get_args(View)), "views")
        require(atoms and all(atoms) and len(set(zip(atoms, views, strict=True))) == len(atoms), "the atoms")
        return cls(atoms, views)

    def presence(self, texts: Texts) -> sparse.csr_matrix:
        """A bit for each atom that occurs in the text."""
        if not self.atoms:
            return sparse.csr_matrix((len(texts), 0), dtype=bool)
        parts = [matcher.presence(texts) for matcher in self.matchers.values()]
        if len(parts) == 1:
            return parts[0].matrix(bool)
        ranks = np.concatenate(list(self.ranks.values())).astype(np.int32)
        return Bits.side_by_side(parts).renamed(ranks, len(self)).matrix(bool)

    def mdlm(
        self,
        texts: Texts,
        size: int | None = None,
        among: Iterable[int] = (),
        *,
        stride: int = 0,
        tolerance: float = 1.0,
    ) -> sparse.csr_matrix:
        """A bit for each of the first `size` atoms that minimum-distortion longest match takes.

        If `size` is `among` several that will be asked for, all are coded now, at little more than the cost
        of the largest, and the texts remember them. For other readings of the paper, a `stride` advances by
        so many symbols instead of the atom's length, and a share of mismatches above `tolerance` sets no bit
        and advances by one.
        """
        if not self.atoms:
            return self.presence(texts)
        if len(self.matchers) > 1:
            raise ValueError("MDLM needs atoms of one kind, characters or words; use presence coding")
        size, matcher = len(self) if size is None else min(size, len(self)), self.matchers[self.views[0]]
        symbols = _WORDS_AT_ONCE if by_word(matcher.view) else _CHARS_AT_ONCE
        most = np.searchsorted(matcher.atoms.offsets, symbols) - 1
        if size > most or stride or tolerance < 1:
            return matcher.stepped(texts, size, stride, tolerance)
        sizes = tuple(sorted(own for own in {min(other, len(self)) for other in among} if own <= most))
        if size in sizes:
            codes = texts.shared(("mdlm", self, sizes), lambda: matcher.mdlm(texts, sizes))
        else:
            codes = matcher.mdlm(texts, (size,))
        return Bits.stacked(codes[size]).matrix(bool)


def most_powerful(
    texts: Texts,
    labels: Longs,
    views: Sequence[View],
    size: int,
    weights: Floats | None = None,
    *,
    across: bool = True,
    keep_unique: bool = True,
) -> Dictionary:
    """The `size` LZW atoms of most discriminative power (Algorithm 1), with the `weights` of `Scan.power`.

    As published, it keeps the atoms that only one sample has.
    """
    atoms, kinds, powers = [], [], []
    for view in views:
        scan = lzw_scan(texts, view, across=across)
        power = scan.power(texts, labels, weights, keep_unique=keep_unique)
        best = best_first(power, size)
        best = best[power[best] > -np.inf]
        atoms += scan.spell(best)
        kinds += [view] * len(best)
        powers.append(power[best])
    order = best_first(np.concatenate(powers), size).tolist()
    return Dictionary([atoms[i] for i in order], [kinds[i] for i in order])


def dpm_dictionary(
    texts: Texts, labels: Longs, view: View, size: int, *, keep_unique: bool = True
) -> Dictionary:
    """The paper's dictionary, which the texts remember."""
    key = "dpm", view, size, keep_unique, labels.tobytes()
    return texts.shared(key, lambda: most_powerful(texts, labels, [view], size, keep_unique=keep_unique))
