"""Cells that lie so far from the rest of their column that they are likely to be mistakes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._scales import column_spreads
from ibplane._types import Floats

_TIMES_FURTHER = 10  # from the column's middle than any ordinary value on that side
_TIMES_FURTHER_IN_FEW = 100  # in a column of few whole numbers, which has no tail to judge by
_MOST_WILD = 10  # values on one side
_TAIL = 30  # values that show how heavy the tail is
_FALSE_ALARMS = 1e-4  # the chance of a warning for data without a wild value
_NAMED = 3


def wild_cell_warnings(values: NDArray[Any]) -> Iterator[str]:
    """One warning or none."""
    found = _wild_columns(values)
    if found:
        more = f"; and so do {len(found) - _NAMED:,} more column(s)" if len(found) > _NAMED else ""
        yield (
            f"Wild values, far outside the rest of their column: {'; '.join(found[:_NAMED])}{more}. A scheme "
            "that measures distances or ranges may spend its bits on them and score too low. If they are "
            "mistakes, correct them; if they stand for missing values, read the data as a table."
        )


@np.errstate(over="ignore")
def _wild_columns(values: NDArray[Any]) -> list[str]:
    """A clause for each. Only a column whose range is far wider than its spread needs to be sorted."""
    found, chance = [], _FALSE_ALARMS / values.shape[1]
    ranges = values.max(axis=0).astype(float) - values.min(axis=0)
    for column in np.flatnonzero(ranges > _TIMES_FURTHER * column_spreads(values)):
        cells = values[:, column].astype(float)
        wild = (cells >= _least_wild(cells, chance)) | (-cells >= _least_wild(-cells, chance))
        rows, rest = np.flatnonzero(wild & (cells != 0)), cells[~wild]  # 0 is never wild.
        if len(rows):
            others = f", and {len(rows) - 1:,} more row(s) are as wild" if len(rows) > 1 else ""
            found.append(
                f"row {rows[0] + 1}, column {column + 1} (X[{rows[0]}, {column}]) holds {cells[rows[0]]:.10g}"
                f"{others}, where the other cells lie from {rest.min():.3g} to {rest.max():.3g}"
            )
    return found


def _least_wild(cells: Floats, chance: float) -> float:
    """The least of the values that lie wildly far above the others, or infinity."""
    distinct, counts = np.unique(cells, return_counts=True)
    if len(distinct) < 3 or len(cells) - counts.max() < _MOST_WILD:
        return np.inf
    if len(distinct) > 2 * _MOST_WILD + 1:
        counts[-1] = 1  # so that a marker such as 9999 stands out however many rows have it
        falling, middle = np.repeat(distinct, counts)[::-1], distinct[len(distinct) // 2]
        if count := _beyond_tail(falling[falling > middle] - middle, chance):
            return falling[count - 1]
    are_few_levels = len(distinct) < 2 * _TAIL and not (distinct % 1).any()
    is_far = distinct[-1] - distinct[-2] > _TIMES_FURTHER_IN_FEW * np.ptp(distinct[:-1])
    return distinct[-1] if are_few_levels and is_far else np.inf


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
