"""Cells that lie so far from the rest of their column that they are likely to be mistakes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats, Longs

_TIMES_FURTHER = 10  # from the column's middle than any ordinary value on that side
_TIMES_FURTHER_IN_FEW = 100  # in a column of few whole numbers, which has no tail to judge by
_MOST_WILD = 10  # distinct values on one side
_TAIL = 30  # values that show how heavy the tail is
_FALSE_ALARMS = 1e-4  # the chance of a warning for data without a wild value
_SCREENED_ROWS = 300
_NAMED = 3


def wild_cell_warnings(values: NDArray[Any]) -> Iterator[str]:
    """One warning or none. NaN is a missing value, and 0 is never wild."""
    found = [
        _described(values[:, column], rows, column)
        for column in _suspects(values).tolist()
        if len(rows := _wild_rows(values[:, column].astype(np.float64), _FALSE_ALARMS / values.shape[1]))
    ]
    if found:
        more = f"; and so do {len(found) - _NAMED:,} more column(s)" * (len(found) > _NAMED)
        yield (
            f"Wild values, far outside the rest of their column: {'; '.join(found[:_NAMED])}{more}. A scheme "
            "that measures distances or ranges may spend its bits on them and score too low. If they are "
            "mistakes, correct them; if they stand for missing values, read the data as a table."
        )


def _described(cells: NDArray[Any], rows: Longs, column: int) -> str:
    row, rest = rows[0], np.delete(cells, rows)
    others = f", and {len(rows) - 1:,} more row(s) are as wild" * (len(rows) > 1)
    return (
        f"row {row + 1}, column {column + 1} (X[{row}, {column}]) holds {cells[row]:.10g}{others}, "
        f"where the other cells lie from {np.nanmin(rest):.3g} to {np.nanmax(rest):.3g}"
    )


@np.errstate(over="ignore")
def _suspects(values: NDArray[Any]) -> Longs:
    """The columns whose range is far wider than their interquartile range. Only these need a full sort."""
    low, high = (extreme.reduce(values).astype(np.float64) for extreme in (np.fmin, np.fmax))
    some = values[:: 1 + len(values) // _SCREENED_ROWS].astype(np.float64)
    some[(some == low) | (some == high)] = np.nan
    some, counts = np.sort(some, axis=0), np.count_nonzero(~np.isnan(some), axis=0)
    ranks = np.array([counts // 4, 3 * counts // 4]).clip(max=len(some) - 1)
    lower, upper = np.nan_to_num(np.take_along_axis(some, ranks, axis=0))
    return np.flatnonzero(high - low > _TIMES_FURTHER * (upper - lower))


@np.errstate(over="ignore")
def _wild_rows(cells: Floats, chance: float) -> Longs:
    """The rows of one column that are wild.

    The outermost value counts once, so a marker such as -9999 stands out however many rows have it.
    """
    distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(distinct) < 3 or counts.sum() - counts.max() < _MOST_WILD:
        return np.zeros(0, np.int64)
    middle, wild = distinct[len(distinct) // 2], np.zeros(len(cells), bool)
    for sign in (-1, 1):
        distances = (sign * (distinct - middle))[::-sign]
        side = distances[distances > 0]
        count = 0
        if len(side) > _MOST_WILD:
            repeats = np.append(1, counts[::-sign][1 : len(side)])
            beyond = _beyond_tail(np.repeat(side, repeats), chance)
            count = int(np.searchsorted(np.cumsum(repeats), beyond, "right"))
        if len(side) < _TAIL and (distinct == distinct.round()).all():
            count = max(count, int(distances[0] > _TIMES_FURTHER_IN_FEW * np.ptp(distances[1:])))
        wild |= np.isin(cells, distinct[::-sign][:count])
    return np.flatnonzero(wild & (cells != 0))


def _beyond_tail(distances: Floats, chance: float) -> int:
    """How many of these falling distances from the middle lie beyond a gap that no power law explains.

    Under any power law the terms j log(x_j / x_(j+1)) are exponential with one mean, so one of them exceeds
    t times the sum of k others with probability (1 + t)^-k.
    """
    ratios = -np.diff(np.log(distances[: min(_MOST_WILD + _TAIL, 3 * len(distances) // 4)]))
    terms = np.arange(1, len(ratios) + 1) * ratios
    for at in np.flatnonzero(ratios[:_MOST_WILD] > np.log(_TIMES_FURTHER))[::-1].tolist():
        if len(tail := terms[at + 1 :]) and (tail.sum() / terms[at:].sum()) ** len(tail) < chance:
            return at + 1
    return 0
