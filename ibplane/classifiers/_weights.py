"""Weights of rows and of classes."""

import numbers
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ibplane._types import Floats, Longs

ClassWeight = Literal["auto", "balanced"] | Mapping[Any, float] | None


def as_weights(weights: ArrayLike | None, n_texts: int) -> Floats:
    """Check a caller's `sample_weight`."""
    try:
        checked = np.array(1.0 if weights is None else weights, np.float64)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold numbers; give one for each text") from None
    if checked.shape not in ((), (n_texts,)):
        raise ValueError(f"sample_weight has shape {checked.shape} for {n_texts} texts; give one for each")
    if not (np.isfinite(checked).all() and (checked >= 0).all() and checked.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero")
    return np.full(n_texts, checked)


def check_class_weight(class_weight: object) -> None:
    if isinstance(class_weight, Mapping):
        weights = class_weight.values()
        if not all(isinstance(weight, numbers.Real) and 0 <= float(weight) < np.inf for weight in weights):
            raise ValueError(f"class_weight must give each label a number of 0 or more, not {class_weight!r}")
    elif not isinstance(class_weight, str | None) or class_weight not in ("auto", "balanced", None):
        raise ValueError(f"class_weight must be 'auto', 'balanced', None or a dict, not {class_weight!r}")


def class_factors(class_weight: ClassWeight, classes: NDArray[Any], sizes: NDArray[Any]) -> Floats:
    """The weight of each class, given how much of each there is. "auto" counts as "balanced"."""
    if isinstance(class_weight, str):
        return sizes.sum() / (len(sizes) * sizes)
    given, names = class_weight or {}, classes.tolist()
    # As in scikit-learn, a fold may lack a class that has a weight, but then no class may lack one.
    unknown = given.keys() - names
    if unknown and set(names) - given.keys():
        raise ValueError(
            f"class_weight names {unknown.pop()!r}, which is not among the labels; check its spelling"
        )
    factors = np.array([given.get(name, 1.0) for name in names], np.float64)
    if not factors.any():
        raise ValueError("class_weight is 0 for every class; give one a weight above 0")
    return factors


def in_proportion(rows: Longs, weights: Floats) -> Longs:
    """Resample the rows in proportion to their weights, for a model or a score that takes no weights."""
    own = weights[rows]
    if np.ptp(own) == 0:
        return rows
    ends = np.cumsum(own)
    return rows[np.searchsorted(ends, (np.arange(len(rows)) + 0.5) / len(rows) * ends[-1])]
