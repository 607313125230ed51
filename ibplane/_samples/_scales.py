"""Whether the columns of an array seem to have different units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats

_UNLIKE = 20  # times the median column's spread; such a column has 400 times its weight in a distance
_VERY_UNLIKE = 100  # times the narrowest column's spread, or in an embedding the median column's
_EMBEDDING_COLUMNS = 128  # so many are likely to be an embedding, which often has a few wide or dead columns
_SAMPLED_ROWS = 300


def column_spreads(values: NDArray[Any]) -> Floats:
    """The interquartile range of each column's distinct values, so that no one value decides it."""
    some = np.sort(values[:: 1 + len(values) // _SAMPLED_ROWS].astype(np.float64), axis=0)
    ranks = np.cumsum(np.diff(some, axis=0, prepend=some[:1]) > 0, axis=0)
    places = [(ranks >= rank).argmax(axis=0) for rank in ((ranks[-1] + 2) // 4, (3 * ranks[-1] + 1) // 4)]
    lower, upper = np.take_along_axis(some, np.array(places), axis=0)
    return upper - lower


def unlike_scale_warnings(values: NDArray[Any]) -> Iterator[str]:
    spreads = column_spreads(values)
    order = np.argsort(spreads, kind="stable")[np.count_nonzero(spreads == 0) :]
    if len(order) < 2:
        return
    narrow, middle, wide = order[[0, (len(order) - 1) // 2, -1]]
    if values.shape[1] >= _EMBEDDING_COLUMNS:
        unlike = spreads[wide] > _VERY_UNLIKE * spreads[middle]
    else:
        unlike = spreads[wide] > min(_UNLIKE * spreads[middle], _VERY_UNLIKE * spreads[narrow])
    if unlike:
        yield (
            f"The columns have very unlike scales: column {wide + 1} spreads "
            f"{spreads[wide] / spreads[narrow]:,.0f} times as far as column {narrow + 1}. The schemes of "
            "vectors assume that all columns share one unit, so they spend their bits on the widest and may "
            "score too low. If the columns have units of their own, treat the data as a table: pass a data "
            "frame with named columns, or use --columns-as table."
        )


def has_own_units(values: Any) -> bool:
    """Whether an array is a table: dense, too narrow for an embedding, and of very unlike scales."""
    is_dense = isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind in "iuf"
    return is_dense and values.shape[1] < _EMBEDDING_COLUMNS and any(unlike_scale_warnings(values))
