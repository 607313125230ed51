"""Whether labels that are numbers are classes or amounts."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ibplane._samples._typing._numbers import FEW_VALUES, number
from ibplane._types import Floats, Longs

_MANY_CLASSES, _MOST_CLASSES = 100, 1000
_UNIFORM = 1.63  # the Kolmogorov-Smirnov bound at the 1% level, times the root of the count
_YEARS = 1500, 2100
_CHANCE_ERRORS = 3  # standard errors


def _numbers(distinct: Sequence[Any]) -> Floats:
    """NaN for a value that is no number."""
    return np.array([number(str(value)) for value in distinct], np.float64)


def are_amounts(given: Sequence[Any], numbers: Floats, rows: Longs) -> bool:
    """Whether distinct labels, of these values and so many rows each, are amounts and not classes or ids.

    Fractions are amounts. Whole numbers are if like values are about as common, as counts and ages are.
    Codes and numbered classes each have a share of their own, whatever their neighbours have.
    """
    count = len(numbers)
    if count <= FEW_VALUES or any(str(one)[:1] == "0" and str(one)[1:2].isdecimal() for one in given):
        return False
    if np.mean(numbers % 1 > 0) > 0.5:
        return True
    numbers, rows = np.sort(numbers), rows[np.argsort(numbers)]
    dense = np.ptp(numbers) < 2 * count
    numbering = dense and numbers[0] in (-1, 0, 1)
    if count > 0.9 * rows.sum():
        return not (dense or (rows.max() == 1 and _are_drawn_ids(numbers)))
    if dense and _YEARS[0] <= numbers[0] < numbers[-1] <= _YEARS[1]:
        return True
    steps = np.diff(numbers)
    if (np.diff(rows) <= 0).all() and np.ptp(steps) == 0:
        return False  # balanced classes, or classes that are numbered by their size
    sizes = np.log(rows) - np.log(rows).mean()
    smooth = sizes[1:] @ sizes[:-1] > sizes @ sizes * _CHANCE_ERRORS / np.sqrt(count)
    if count > _MOST_CLASSES or (smooth and steps.mean() < 2 * steps.min()):
        return True
    # This is about 1 where the counts of neighbours differ only by chance, as two Poisson counts do.
    roughness = np.mean(np.square(np.diff(rows)) / (rows[1:] + rows[:-1]))
    if numbering or (numbers[0] >= 100 and len(str(numbers[0])) == len(str(numbers[-1]))):
        return bool(roughness < 2 and (np.median(rows) <= 2 or count > 2 * _MANY_CLASSES))
    return bool(dense or np.mean(rows <= 2) >= (0.05 if count > _MANY_CLASSES else 0.25))


def _are_drawn_ids(numbers: Floats) -> bool:
    """Ids are spread evenly over their range, or are very long. Amounts bunch, or are round."""
    if (numbers % 10 == 0).all():
        return False
    uneven = np.abs((numbers - numbers[0]) / np.ptp(numbers) - np.linspace(0, 1, len(numbers))).max()
    return bool(uneven < _UNIFORM / np.sqrt(len(numbers)) or numbers[0] >= 1e9)


def seem_amounts(distinct: list[Any], rows: Longs) -> bool:
    numbers = _numbers(distinct)
    return not np.isnan(numbers).any() and are_amounts(
        distinct, np.nan_to_num(numbers, posinf=0, neginf=0), rows
    )


def finite_numbers(distinct: list[Any]) -> Floats:
    numbers = _numbers(distinct)
    if not np.isfinite(numbers).all():
        wrong = distinct[np.isfinite(numbers).argmin()]
        raise ValueError(
            f"the labels are read as numbers, but one is {wrong!r:.40}; mend it, or drop its row"
        )
    return numbers


def check_classes(distinct: list[Any], rows: int) -> None:
    """Refuse measurements that seldom recur, and warn of any other numbers that may not be classes."""
    numbers, seldom_recur = _numbers(distinct), len(distinct) > rows / 2
    fractions = np.nan_to_num(numbers, posinf=0, neginf=0) % 1 > 0
    continuous = len(distinct) > FEW_VALUES and fractions.mean() > 0.5
    scattered = len(distinct) > _MANY_CLASSES and np.ptp(numbers) >= len(numbers)
    message = (
        f"the labels look continuous: {len(distinct):,} different numbers in {rows:,} rows. Each would be a "
        "class of its own, which finds information in noise; cut them into a few classes, as with "
        "numpy.digitize"
    )
    if continuous and seldom_recur:
        raise ValueError(message)
    if continuous or (seldom_recur and len(distinct) > 4 and (scattered or fractions.any())):
        warnings.warn(message, stacklevel=5)
