"""Which pieces of text occur in more than one sample.

A piece that only one sample has, such as a phone number, must not be stored: a model's file is passed on.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._samples import Texts, numbered
from ibplane._types import Longs

NOTHING_RECURS = (
    "the texts are blank or all alike, or no two different ones have a piece in common; "
    "check the text column, or give more texts"
)

# A text with more rows than both of these is common wording, such as a standard reply, and not one message
# that was copied. The folds draw the same line.
_COMMON_ROWS, _COMMON_SHARE = 25, 0.01
# Where there are no more distinct texts than this, and each is repeated, they are all such wordings.
_SHORT_LIST = 10


def first_of_each_sample(texts: Texts) -> NDArray[np.bool_]:
    """Which rows count as a sample. Copies and near copies of an earlier row do not, unless it is common."""

    def is_common(ids: Longs) -> NDArray[np.bool_]:
        return np.bincount(ids)[ids] > max(_COMMON_ROWS, _COMMON_SHARE * len(texts))

    def firsts(ids: Longs) -> NDArray[np.bool_]:
        found = np.zeros(len(ids), bool)
        found[np.unique(ids, return_index=True)[1]] = True
        return found

    def find() -> NDArray[np.bool_]:
        equal = numbered(texts)
        repeats = np.bincount(equal)
        if len(repeats) <= _SHORT_LIST and (repeats > 1).all():
            return np.ones(len(texts), bool)
        families = texts.families()
        return is_common(equal) | np.where(is_common(families), firsts(equal), firsts(families))

    return texts.shared("first of each sample", find)


def recurring(presence: sparse.spmatrix, texts: Texts) -> Longs:
    """The columns that are set in two samples or more, of a matrix with a row for each text."""
    return np.flatnonzero(presence.T @ first_of_each_sample(texts).astype(np.int32) > 1)
