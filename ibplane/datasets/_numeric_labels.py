"""When labels are amounts, such as prices, and not classes or ids."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets._clues import are_continuous
from ibplane.datasets._limits import LIMITS
from ibplane.datasets._numbers import evidence, is_gap, number, readings
from ibplane.datasets._options import Options
from ibplane.datasets._words import option

FEW_CLASSES = 20  # so many numbers are always classes, as ratings are
_MANY_CLASSES = 100
_UNIFORM = 1.63  # the Kolmogorov-Smirnov bound at the 1% level, times the root of the count


def amounts(counts: Counter[str], options: Options) -> dict[str, float] | None:
    """Each label's value, NaN for a gap, if the labels are to be read as numbers."""
    asked = options.target == "number"
    if not asked and (options.target or options.positive or len(counts) <= FEW_CLASSES):
        return None
    names = [name for name in counts if not is_gap(name)]
    if not asked and 10 * sum(not readings(name) for name in names[:1000]) > len(names[:1000]):
        return None
    needed, ambiguous = evidence(names[:5000])
    # Commas that are always followed by three digits, in so many different labels, mark thousands.
    decimal = options.decimal or ("," if needed == {","} else ".")
    values = {name: _value(name, decimal) for name in counts}
    found = {name: value for name, value in values.items() if value is not None and not np.isinf(value)}
    real = {name: value for name, value in found.items() if value == value}
    if not (asked or _are_amounts(real, counts)):
        return None
    if len(found) < len(values):
        wrong = next(name for name in values if name not in found)
        raise ValueError(
            f"the labels are read as numbers, but one is {wrong!r:.40}; mend it, give it as "
            f"{option('no_label')}, or give {option('target', 'classes')}"
        )
    if (
        ambiguous
        and not needed
        and not options.decimal
        and "," in ambiguous
        and all("," in name for name in real)
    ):
        raise ValueError(
            f"the comma of the label {ambiguous!r} may mark thousands or decimals; give "
            f"{option('decimal', 'point')} if it marks thousands, or else {option('decimal', 'comma')}"
        )
    return found


def _value(name: str, decimal: str) -> float | None:
    try:
        return float(name) if decimal == "." and "_" not in name else number(name, decimal)
    except ValueError:
        return number(name, decimal)


def _are_amounts(values: Mapping[str, float], counts: Counter[str]) -> bool:
    """Fractions are amounts. Whole numbers are if they are many, some of them rare, and no numbering."""
    if len(values) <= FEW_CLASSES:
        return False
    if are_continuous(list(map(repr, values.values()))):
        return True
    if any(name[0] == "0" and name[1:2].isdecimal() for name in values):
        return False  # codes such as 01234
    numbers, rows = np.sort(list(values.values())), np.array([counts[name] for name in values])
    dense = np.ptp(numbers) < 2 * len(numbers)
    if len(numbers) > 0.9 * rows.sum():
        return not (dense or (rows.max() == 1 and _are_drawn_ids(numbers)))
    if len(numbers) > LIMITS["classes"]:
        return bool(numbers[0] > 1 or np.ptp(numbers) >= len(numbers))  # A numbering has no gaps.
    if dense and (numbers[0] in (-1, 0, 1) or len(numbers) <= _MANY_CLASSES):
        return False
    # Amounts thin out towards their extremes, while a class has rows enough to be worth naming.
    return bool(np.mean(rows <= 2) >= (0.05 if len(numbers) > _MANY_CLASSES else 0.25))


def _are_drawn_ids(numbers: NDArray[np.float64]) -> bool:
    """Ids are spread evenly over their range, or are very long. Amounts bunch, or are round."""
    if (numbers % 10 == 0).all():
        return False
    uneven = np.abs((numbers - numbers[0]) / np.ptp(numbers) - np.linspace(0, 1, len(numbers))).max()
    return bool(uneven < _UNIFORM / np.sqrt(len(numbers)) or numbers[0] >= 1e9)
