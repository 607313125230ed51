"""Whether labels that are numbers are classes or amounts."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from ibplane._types import Floats, Longs

_FEW_VALUES = 20  # so many fractions are still classes: ratings to 10 in half steps have 19 values
_MANY_CLASSES, _MOST_CLASSES = 100, 1000
_UNIFORM = 1.63  # the Kolmogorov-Smirnov bound at the 1% level, times the root of the count


def _numbers(distinct: Collection[Any]) -> Floats:
    """Those of the values that are numbers or spell one, with a decimal point or a decimal comma."""
    numbers = []
    for value in distinct:
        try:
            numbers.append(float(value.replace(",", ".") if isinstance(value, str) else value))
        except (TypeError, ValueError, OverflowError):
            continue
    return np.array(numbers)


def are_continuous(distinct: Collection[Any]) -> bool:
    """The one rule that tells measurements from classes: many distinct values, most of them fractions."""
    if len(distinct) <= _FEW_VALUES:
        return False
    numbers = _numbers(distinct)
    return int((np.round(numbers) != numbers)[np.isfinite(numbers)].sum()) > len(distinct) / 2


def are_amounts(given: list[Any], numbers: Floats, rows: Longs) -> bool:
    """Whether distinct labels, of these values and so many rows, are amounts and not classes or ids.

    Fractions are amounts. Whole numbers are if they are many, some of them rare, and no numbering.
    """
    if len(numbers) <= _FEW_VALUES or are_continuous(numbers.tolist()):
        return len(numbers) > _FEW_VALUES
    if any(isinstance(one, str) and one[:1] == "0" and one[1:2].isdecimal() for one in given):
        return False  # codes such as 01234
    numbers = np.sort(numbers)
    dense = np.ptp(numbers) < 2 * len(numbers)
    if len(numbers) > 0.9 * rows.sum():
        return not (dense or (rows.max() == 1 and _are_drawn_ids(numbers)))
    if len(numbers) > _MOST_CLASSES:
        return bool(numbers[0] > 1 or np.ptp(numbers) >= len(numbers))  # a numbering has no gaps
    if dense and (numbers[0] in (-1, 0, 1) or len(numbers) <= _MANY_CLASSES):
        return False
    # Amounts thin out towards their extremes, while a class has rows enough to be worth naming.
    return bool(np.mean(rows <= 2) >= (0.05 if len(numbers) > _MANY_CLASSES else 0.25))


def _are_drawn_ids(numbers: Floats) -> bool:
    """Ids are spread evenly over their range, or are very long. Amounts bunch, or are round."""
    if (numbers % 10 == 0).all():
        return False
    uneven = np.abs((numbers - numbers[0]) / np.ptp(numbers) - np.linspace(0, 1, len(numbers))).max()
    return bool(uneven < _UNIFORM / np.sqrt(len(numbers)) or numbers[0] >= 1e9)


def seem_amounts(distinct: list[Any], rows: Longs) -> bool:
    numbers = _numbers(distinct if len(distinct) > _FEW_VALUES else [])
    return len(numbers) == len(distinct) and are_amounts(
        distinct, np.nan_to_num(numbers, posinf=0, neginf=0), rows
    )


def finite_numbers(distinct: list[Any]) -> Floats:
    if len(numbers := _numbers(distinct)) < len(distinct) or not np.isfinite(numbers).all():
        wrong = next(one for one in distinct if not np.isfinite(_numbers([one])).any())
        raise ValueError(
            f"the labels are read as numbers, but one is {wrong!r:.40}; mend it, or drop its row"
        )
    return numbers


def check_classes(distinct: list[Any], rows: int) -> None:
    """Refuse measurements that seldom recur, and warn of any other numbers that may not be classes."""
    seldom_recur, continuous = len(distinct) > rows / 2, are_continuous(distinct)
    message = (
        f"the labels look continuous: {len(distinct):,} different numbers in {rows:,} rows. Each would be a "
        "class of its own, which finds information in noise; cut them into a few classes, as with "
        "numpy.digitize"
    )
    if continuous and seldom_recur:
        raise ValueError(message)
    if seldom_recur and len(numbers := _numbers(distinct)) == len(distinct) > 4:
        scattered = len(numbers) > 5 * _FEW_VALUES and np.ptp(numbers) >= len(numbers)
        continuous = bool(scattered or (numbers != np.round(numbers)).any())
    if continuous:
        warnings.warn(message, stacklevel=5)
