"""Texts as hashed words, without what a copy changes freely: links, handles, case, spacing, punctuation."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Longs

Hashes = NDArray[np.uint64]

_LINK = re.compile(r"(?:https?://|www\.|\b[a-z0-9.-]{1,40}\.[a-z]{2,4}/)[!-~]+")
_HANDLE = re.compile(r"@\w{1,30}")
_RETWEET = re.compile(r"\W*rt\b")
_SEPARATOR, _DIGIT, _LETTER, _WHOLE_WORD = 1, 2, 3, 4  # 0 is a character that was not yet looked up
_UNSPACED = (0x0E00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)
_BLOCK = 1 << 18  # characters
_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2^64


@cache
def _class_of(point: int) -> int:
    """In Thai, Lao, Burmese, Khmer, kana and Han, which use no spaces, each character is a word."""
    category = unicodedata.category(chr(point))[0]
    if category not in "LMN" or 0xFE00 <= point <= 0xFE0F:  # these marks only choose how an emoji looks
        return _SEPARATOR
    if category == "N":
        return _DIGIT
    return _WHOLE_WORD if any(low <= point <= high for low, high in _UNSPACED) else _LETTER


def mixed(hashes: Hashes) -> Hashes:
    """Every bit of the result depends on every bit of the hash."""
    hashes = (hashes ^ (hashes >> np.uint64(32))) * np.uint64(_BASE)
    return hashes ^ (hashes >> np.uint64(29))


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some texts, end to end. Each text ends with the word 0."""

    hashes: NDArray[np.uint32]
    lengths: Longs  # of each text, with its end

    @cached_property
    def starts(self) -> Longs:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def texts(self) -> Longs:
        """The text of each word."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def runs(self, length: int) -> NDArray[np.uint32]:
        """A hash of the run of so many words that each word ends. No run spans two texts."""
        hashes = self.hashes
        for _ in range(length - 1):
            before = np.roll(hashes, 1).astype(np.uint64)
            before[self.starts] = 0
            hashes = mixed(before << np.uint64(32) | self.hashes).astype(np.uint32)
        return hashes

    def are_numbers(self) -> NDArray[np.bool_]:
        """Whether each word has a digit."""
        return self.hashes % 2 == 1

    def take(self, rows: Longs) -> "Words":
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        return Words(self.hashes[np.arange(lengths.sum()) + np.repeat(shifts, lengths)], lengths)


def blocks(lengths: Longs, size: int = _BLOCK) -> list[Longs]:
    """Runs of consecutive rows whose lengths add up to about `size`."""
    return np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(np.cumsum(lengths) // size)) + 1)


def _bare(text: str) -> str:
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()
    if retweet := _RETWEET.match(text):
        text = text[retweet.end() :]
    if "/" in text or "www." in text:
        text = _LINK.sub(" ", text)
    return _HANDLE.sub(" ", text) if "@" in text else text


class _Reader:
    """Hashes are polynomials in the characters, so that sums over a block give those of its parts."""

    def __init__(self) -> None:
        self.classes = np.zeros(0x110000, np.uint8)
        self.powers: Hashes = np.zeros(0, np.uint64)
        self.inverses = self.powers

    def _classes(self, points: NDArray[np.uint32]) -> NDArray[np.uint8]:
        classes = self.classes.take(points)
        if classes.all():
            return classes
        new = np.flatnonzero(np.bincount(points[classes == 0]))
        self.classes[new] = [_class_of(point) for point in new.tolist()]
        return self.classes.take(points)

    def read(self, texts: Sequence[str]) -> tuple[NDArray[np.uint32], Longs, Hashes]:
        """The fields of `Words`, and the spellings."""
        bare = [_bare(text) for text in texts]
        points = np.frombuffer(f" {' '.join(bare)} ".encode("utf-32-le", "surrogatepass"), "<u4")
        if len(points) > len(self.powers):
            self.powers, self.inverses = (
                np.cumprod(np.full(2 * len(points), base, np.uint64), dtype=np.uint64)
                for base in (_BASE, pow(_BASE, -1, 2**64))
            )
        classes = self._classes(points)
        kept = np.flatnonzero(classes != _SEPARATOR)
        apart = (classes == _SEPARATOR) | (classes == _WHOLE_WORD)
        starts = np.flatnonzero((apart[1:] | apart[:-1])[kept - 1])
        text_ends = np.searchsorted(kept, np.cumsum([len(text) + 1 for text in bare]))
        sums = np.append(np.uint64(0), np.cumsum(points[kept] * self.powers[: len(kept)]))
        digits = np.append(0, np.cumsum(classes[kept] == _DIGIT))

        word_bounds, text_bounds = np.append(starts, len(kept)), np.append(0, text_ends)
        words = mixed(np.diff(sums[word_bounds]) * self.inverses[starts]).astype(np.uint32)
        words = words << np.uint32(1) | (np.diff(digits[word_bounds]) > 0)
        spellings = np.diff(sums[text_bounds]) * self.inverses[text_bounds[:-1]]
        spellings[np.diff(digits[text_bounds]) == np.diff(text_bounds)] = 0
        ends = np.searchsorted(starts, text_ends)
        return np.insert(words, ends, 0), np.diff(ends, prepend=0) + 1, spellings


def read_words(texts: Sequence[str]) -> tuple[Words, Hashes]:
    """The words, and a hash of each text's letters and digits run together: 0 if it has no letter."""
    reader, lengths = _Reader(), np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    parts = [reader.read(texts[rows[0] : rows[-1] + 1]) for rows in blocks(lengths)]
    hashes, counts, spellings = map(np.concatenate, zip(*parts, strict=True))
    return Words(hashes, counts), spellings
