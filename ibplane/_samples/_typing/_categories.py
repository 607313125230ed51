"""Typed columns, and which spellings are one category or class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._typing._numbers import MISSING

_CASED = re.compile(r"(.)\1*|((.)\3)+")  # a single letter, or a genotype such as AaBb
_ABBREVIATIONS = set("yntfm")  # of yes, no, true, false, male and female
_ANSWERS = (  # the spellings of the two answers to a question
    (("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")),
    (("male", "m"), ("female", "f")),
)


class Column(NamedTuple):
    name: str
    values: NDArray[Any]  # numbers with NaN, or else indices into `levels` with -1
    levels: tuple[str, ...] | None = None

    def spelt(self, row: int) -> str:
        value = self.values[row]
        if self.levels is not None:
            return self.levels[value] if 0 <= value < len(self.levels) else "?"
        return "?" if np.isnan(value) else f"{value:.7g}"


def compact(values: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in the smallest usual type that holds them exactly."""
    for kind in np.int8, np.uint8, np.float32:
        with np.errstate(invalid="ignore", over="ignore"):
            smaller = values.astype(kind)
        if np.array_equal(smaller, values, equal_nan=kind is np.float32):
            return smaller
    return values


def _code_type(levels: Sequence[str]) -> np.dtype[Any]:
    return np.min_scalar_type(-len(levels) - 1)


def categories(name: str, texts: Sequence[str], rows: NDArray[Any]) -> Column:
    """`rows` index the `texts`. Those that differ only by spacing, NULs or Unicode form are one category."""
    tidy = [" ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split()) for text in texts]
    levels = tuple(sorted({level for level in tidy if level.lower() not in MISSING}))
    places = {level: index for index, level in enumerate(levels)}
    return Column(name, np.array([places.get(level, -1) for level in tidy], _code_type(levels))[rows], levels)


def _without_ending(name: str) -> str:
    """pandas writes 1 as 1.0 in a column with a gap, and UCI's test files end each label with a period."""
    return re.sub(r"^(-?\d+)\.0+$|(?<=\w)[.。!,;]+$", r"\1", unicodedata.normalize("NFKC", name))


def loosely(name: str) -> str:
    """Equal for spellings that differ only by case, by what parts two words, by quotes or by their ending."""
    name = _without_ending(re.sub(r"""^(['"])(\w.*)\1$""", r"\2", name))
    folded = name.replace("İ", "i").replace("ı", "i").casefold()  # Turkish has two pairs of i.
    return re.sub(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])", "", folded)


def usual_spellings(counts: Mapping[str, int], every: bool = False) -> dict[str, str]:
    """The commonest spelling of each of these names.

    Case carries meaning in a single letter, as in a and A, and in a genotype such as Aa. Those stay apart
    unless they abbreviate answers, or `every` spelling is to be merged. Where all names are answers, Y, TRUE
    and 1 are spellings of yes, and M is one of male.
    """
    keys = {name: loosely(name) for name in counts}
    every = every or set(filter(_CASED.fullmatch, keys.values())) <= _ABBREVIATIONS
    for pair in _ANSWERS:
        answers = {word: words[0] for words in pair for word in words}
        # Letters alone may be something else, as t, f and n are true, false and neutral.
        if set(keys.values()) <= answers.keys() and any(len(key) > 1 for key in keys.values()):
            keys = {name: answers[key] for name, key in keys.items()}
    alike = defaultdict(list)
    for name in sorted(counts, key=lambda name: (_without_ending(name) != name, -counts[name], name)):
        case_counts = not every and _CASED.fullmatch(keys[name])
        alike[_without_ending(name) if case_counts else keys[name]].append(name)
    return {name: re.sub(r"^(-?\d+)\.0+$", r"\1", names[0]) for names in alike.values() for name in names}


def with_levels(column: Column, levels: tuple[str, ...]) -> Column:
    """The column with these categories, in whatever spelling. Any other is one past the last of them."""
    exact = {level: index for index, level in enumerate(levels)}
    loose = {loosely(level): index for level, index in exact.items()} if column.levels != levels else {}
    for pair in _ANSWERS:
        if all(len(loose.keys() & words) == 1 for words in pair):
            for words in pair:
                [fitted] = loose.keys() & words
                loose |= dict.fromkeys(words, loose[fitted])
    # pandas and spreadsheets read the code 02139 as the number 2139.
    loose = {key.lstrip("0"): index for key, index in loose.items() if key.isdecimal()} | loose
    codes = [
        exact[level] if level in exact else loose.get(loosely(level), len(levels))
        for level in column.levels or ()
    ]
    return Column(column.name, np.array([*codes, -1], _code_type(levels))[column.values], levels)


def merged(column: Column) -> Column:
    """The column with one spelling of each category."""
    if not column.levels:
        return column
    rows = np.bincount(column.values.astype(int) + 1, minlength=len(column.levels) + 1)[1:]
    usual = usual_spellings(dict(zip(column.levels, rows, strict=True)))
    return categories(column.name, [*map(usual.__getitem__, column.levels), ""], column.values)
