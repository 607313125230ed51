"""The three ways to choose atoms, each from any subset of the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import Texts
from ibplane._text import (
    MIXED_VIEWS,
    NOTHING_RECURS,
    Bits,
    Dictionary,
    View,
    best_first,
    by_word,
    first_of_each_sample,
    greedy_dictionary,
    lzw_scan,
    most_powerful,
    score_presence,
)
from ibplane._types import Longs
from ibplane.classifiers._checks import check_choice
from ibplane.classifiers._weights import ClassWeight, check_class_weight, class_factors

Level = Literal["mixed", "char", "word"]
Selection = Literal["information", "dpm", "greedy"]
Coding = Literal["presence", "mdlm"]

# Longer atoms are mostly rare copies of shorter ones: they cost time and accuracy.
_LONGEST_CHARS, _LONGEST_WORDS = 5, 3
_WORD_PREFERENCE = 3.0  # a word competes with many of its own fragments


def encode(
    dictionary: Dictionary, texts: Texts, coding: Coding, size: int | None = None, among: Sequence[int] = ()
) -> Bits:
    """The codes of texts by the first `size` atoms."""
    if coding == "mdlm":
        return Bits.of(dictionary.mdlm(texts, size, among))
    codes = Bits.of(dictionary.presence(texts))
    return codes if size is None or size >= codes.width else codes.select(np.arange(size))


@dataclass(frozen=True, eq=False)
class Choice:
    """Atoms in rank order. A trial on validation rows needs their codes, but seldom their spelling."""

    words: NDArray[np.int32]  # how many each atom has; 0 for an atom of characters
    dictionary: Callable[[], Dictionary]
    codes: Callable[[int], Bits]  # of every text, by the first so many atoms


class _Pool:
    """Every short LZW atom, and the documents that have it. Labels play no part, so trials share it."""

    def __init__(self, texts: Texts, views: tuple[View, ...]) -> None:
        self.views = views
        self.scans = [lzw_scan(texts, v, _LONGEST_WORDS if by_word(v) else _LONGEST_CHARS) for v in views]
        self.firsts = np.cumsum([0, *map(len, self.scans)])
        self.bits = Bits.side_by_side([scan.presence(texts) for scan in self.scans])
        self.lengths = np.concatenate([scan.lengths for scan in self.scans])
        self.words = self.lengths * np.repeat([by_word(view) for view in views], np.diff(self.firsts))

    def rank(self, texts: Texts, rows: Longs, labels: Longs, size: int, keep_unique: bool) -> Longs:
        """The atoms of highest I(the atom occurs; Y)."""
        scores = score_presence(self.bits, labels, rows)
        if keep_unique:  # a phrase met once is not likely to be met again, but a word or a character may be
            useful = np.flatnonzero(scores.documents >= np.where(self.lengths == 1, 1, 2))
        else:
            useful = np.flatnonzero(self.bits.counts(rows[first_of_each_sample(texts)[rows]]) > 1)
        merit = scores.information[useful] * np.where(self.words[useful] > 0, _WORD_PREFERENCE, 1.0)
        return useful[best_first(merit, size)]

    def dictionary(self, atoms: Longs) -> Dictionary:
        sources = np.searchsorted(self.firsts, atoms, side="right") - 1
        spelled = np.empty(len(atoms), object)
        for source, scan in enumerate(self.scans):
            spelled[sources == source] = scan.spell(atoms[sources == source] - self.firsts[source])
        return Dictionary(spelled.tolist(), [self.views[source] for source in sources.tolist()])


@dataclass(frozen=True)
class Selector:
    """The settings that the vectorizer and the classifier share."""

    level: Level
    selection: Selection
    coding: Coding
    class_weight: ClassWeight
    keep_unique: bool

    def __post_init__(self) -> None:
        check_choice("level", self.level, ("mixed", "char", "word"))
        check_choice("selection", self.selection, ("information", "dpm", "greedy"))
        check_choice("coding", self.coding, ("presence", "mdlm"))
        check_class_weight(self.class_weight)
        if self.coding == "mdlm" and self.level == "mixed":
            raise ValueError("MDLM needs atoms of one kind; set the level to 'char' or 'word'")

    def _views(self) -> tuple[View, ...]:
        if self.level != "mixed":
            return (self.level,)
        return MIXED_VIEWS if self.selection == "greedy" else ("char", "folded-word")

    def choose(
        self, texts: Texts, classes: NDArray[Any], labels: Longs, rows: Longs, sizes: Sequence[int]
    ) -> Choice:
        """Choose atoms for these sizes, by the labels of `rows` alone."""
        views, size = self._views(), max(sizes)
        if self.selection == "information":
            pool = texts.shared(("pool", views), lambda: _Pool(texts, views))
            atoms = pool.rank(texts, rows, labels, size, self.keep_unique)
            if self.coding == "presence":
                return Choice(
                    pool.words[atoms], lambda: pool.dictionary(atoms), lambda k: pool.bits.select(atoms[:k])
                )
            chosen = pool.dictionary(atoms)
        else:
            part = texts if len(rows) == len(texts) else Texts(texts[row] for row in rows.tolist())
            if self.selection == "greedy":
                chosen = greedy_dictionary(part, labels[rows], views, size, keep_unique=self.keep_unique)
            else:
                present, members = np.unique(labels[rows], return_counts=True)
                weights = class_factors(self.class_weight, classes[present], members)
                chosen = most_powerful(part, labels[rows], views, size, weights, keep_unique=self.keep_unique)
        pairs = zip(chosen.atoms, chosen.views, strict=True)
        words = np.array([by_word(view) * (atom.count(" ") + 1) for atom, view in pairs], np.int32)
        return Choice(words, lambda: chosen, lambda k: encode(chosen, texts, self.coding, k, sizes))

    def choose_from_all(self, texts: Texts, classes: NDArray[Any], labels: Longs, size: int) -> Choice:
        choice = self.choose(texts, classes, labels, np.arange(len(texts)), [size])
        if not len(choice.words):
            raise ValueError(f"there is no atom to keep: {NOTHING_RECURS}")
        return choice
