"""Texts as integer symbols, and the ways of reading them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Literal

import numpy as np

from ibplane._samples import Texts
from ibplane._types import Ints, Longs

# "char" and "word" are the paper's: no cleaning, and words end at white space.
# The folded views ignore case, and "folded-word" also parts words from punctuation.
View = Literal["char", "word", "folded-char", "folded-word"]

# Thai, Lao, Burmese, Khmer, kana and Han use no spaces, so each of their characters is a word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
# Combining accents and vowel signs belong to their word, though \w leaves them out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"[^\W{_UNSPACED}]"
_FOLDED_WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*|['’]{_LETTER}+)*|\S")
_WORD = re.compile(r"\S+")
_BLOCK = 1 << 18  # characters


def fold_case(text: str) -> str:
    """Lower case of the same length, so that positions still point into the original."""
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer


def by_word(view: View) -> bool:
    return view.endswith("word")


def words_of(text: str, view: View) -> list[str]:
    return text.split() if view == "word" else _FOLDED_WORD.findall(fold_case(text))


def word_spans(text: str, view: View) -> list[tuple[int, int]]:
    """Where each of `words_of(text, view)` starts and ends."""
    found = _WORD.finditer(text) if view == "word" else _FOLDED_WORD.finditer(fold_case(text))
    return [match.span() for match in found]


@dataclass(frozen=True, eq=False)
class Symbols:
    """Documents end to end: document i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Ints  # code points, or indices into `words`
    offsets: Longs
    words: list[str] | None

    def spell(self) -> list[str]:
        """The text of each document; words are joined by one space."""
        spans = pairwise(self.offsets.tolist())
        if self.words is None:
            text = self.values.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")
            return [text[start:end] for start, end in spans]
        words = [self.words[index] for index in self.values.tolist()]
        return [" ".join(words[start:end]) for start, end in spans]

    def take(self, rows: Longs | Ints) -> "Symbols":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.append(0, np.cumsum(lengths))
        picked = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Symbols(self.values[picked], offsets, self.words)

    def alone(self, rows: Longs) -> "Symbols":
        """The words of these rows, numbered as if no other row had been read."""
        taken, words = self.take(rows), self.words or []
        first = np.full(len(words), len(taken.values))
        np.minimum.at(first, taken.values, np.arange(len(taken.values)))
        order = np.argsort(first)[: np.count_nonzero(first < len(taken.values))]
        numbers = np.zeros(len(words), np.int32)
        numbers[order] = np.arange(len(order))
        return Symbols(numbers[taken.values], taken.offsets, [words[word] for word in order.tolist()])

    def spelled_by(self, parts: "Symbols") -> tuple[Ints, Longs]:
        """The values and offsets of these documents, with word i replaced by document i of `parts`."""
        values = [
            parts.take(some).values for some in np.array_split(self.values, 1 + len(self.values) // _BLOCK)
        ]
        ends = np.append(0, np.cumsum(np.diff(parts.offsets).astype(np.int32)[self.values]))
        return np.concatenate(values), ends[self.offsets]


def char_symbols(texts: Sequence[str]) -> Symbols:
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<i4")
    return Symbols(points.astype(np.int32), np.cumsum([0, *map(len, texts)], dtype=np.int64), None)


def word_symbols(documents: Iterable[list[str]]) -> Symbols:
    index: defaultdict[str, int] = defaultdict(count().__next__)
    lengths = [0]

    def measured(words: list[str]) -> list[str]:
        lengths.append(len(words))
        return words

    values = np.fromiter(map(index.__getitem__, chain.from_iterable(map(measured, documents))), np.int32)
    return Symbols(values, np.cumsum(lengths, dtype=np.int64), list(index))


def _folded_words(texts: Sequence[str]) -> Symbols:
    """No word holds white space, so the slow pattern need see each distinct run between spaces only once."""
    runs = word_symbols(map(str.split, texts))
    inside = word_symbols(words_of(run, "folded-word") for run in runs.words or ())
    return Symbols(*runs.spelled_by(inside), inside.words)


def _read(texts: Sequence[str], view: View) -> Symbols:
    if by_word(view):
        return word_symbols(map(str.split, texts)) if view == "word" else _folded_words(texts)
    return char_symbols(texts if view == "char" else [fold_case(text) for text in texts])


def symbols_of(texts: Texts, view: View) -> Symbols:
    if by_word(view):
        return texts.by_row(view, lambda whole: _read(whole, view), Symbols.alone)
    return texts.shared(view, lambda: _read(texts, view))


def blocks_of(texts: Texts, view: View, rows: Longs | None = None, most: int = 1 << 16) -> Iterator[Symbols]:
    """The symbols of these rows, or of all, in at least one block of up to `most` whole documents.

    Characters are read anew each time, which is quick, where keeping them would take four bytes each.
    """
    rows = np.arange(len(texts)) if rows is None else rows
    lengths = texts.shared("lengths", lambda: np.fromiter(map(len, texts), np.int64, len(texts)))[rows]
    weights = np.maximum(lengths, _BLOCK // most)
    for part in np.split(rows, np.flatnonzero(np.diff((np.cumsum(weights) - weights) // _BLOCK)) + 1):
        yield (
            symbols_of(texts, view).take(part)
            if by_word(view)
            else _read([texts[row] for row in part.tolist()], view)
        )
