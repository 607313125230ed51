"""Whether an array seems to be a table, whose columns have units of their own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._typing._numbers import find_markers
from ibplane._types import Floats

_UNLIKE = 20  # times the median column's spread; such a column has 400 times its weight in a distance
_VERY_UNLIKE = 100  # times the narrowest column's spread, or in an embedding the median column's
_EMBEDDING_COLUMNS = 128  # so many are likely to be an embedding, which often has a few wide or dead columns
_STRETCHED = 10  # times the median spread; a marker that widens a column by less costs a quantiser little
_SAMPLED_ROWS, _MARKED_ROWS = 300, 2000
_WILD_SHARE = 0.01  # of a column; the schemes of vectors move fewer wild cells to the end of its usual range


def _spreads(values: NDArray[Any]) -> Floats:
    """The interquartile range of each column's distinct values, so that no one value decides it."""
    some = np.sort(values[:: 1 + len(values) // _SAMPLED_ROWS].astype(np.float64), axis=0)
    ranks = np.cumsum(np.diff(some, axis=0, prepend=some[:1]) > 0, axis=0)
    places = [(ranks >= rank).argmax(axis=0) for rank in ((ranks[-1] + 2) // 4, (3 * ranks[-1] + 1) // 4)]
    lower, upper = np.take_along_axis(some, np.array(places), axis=0)
    return upper - lower


def unlike_scale_warnings(values: NDArray[Any]) -> Iterator[str]:
    spreads = _spreads(values)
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


@np.errstate(over="ignore")
def _has_markers(values: NDArray[Any]) -> bool:
    """Whether a marker such as -9999 is in more rows than the schemes of vectors can pass over."""
    some = values[:: 1 + len(values) // _MARKED_ROWS]
    ranges = some.max(axis=0).astype(float) - some.min(axis=0)
    stretched = some[:, ranges > _STRETCHED * np.median(_spreads(values))].astype(float)
    return any(np.isin(column, find_markers(column)).mean() > _WILD_SHARE for column in stretched.T)


def reads_as_table(values: Any) -> bool:
    """Whether a dense array has missing values, or has few columns of very unlike scales."""
    if not (isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind in "iuf"):
        return False
    return _has_markers(values) or (
        values.shape[1] < _EMBEDDING_COLUMNS and any(unlike_scale_warnings(values))
    )
