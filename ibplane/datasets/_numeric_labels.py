"""When labels are amounts, such as prices, and not classes or ids."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ibplane.datasets._numbers import evidence, is_gap, number, readings
from ibplane.datasets._options import Options
from ibplane.datasets._words import option

FEW_CLASSES = 20  # so many numbers are always classes, as ratings are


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
    from ibplane._samples import are_amounts  # late, so that reading classes loads no SciPy

    return are_amounts(
        list(values), np.array([*values.values()]), np.array([counts[name] for name in values])
    )
