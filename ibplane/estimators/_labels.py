"""Labels as class numbers, and the faults in them that would give a wrong estimate in silence."""

import warnings
from typing import Any

import numpy as np
from scipy import special

from ibplane._types import Longs
from ibplane.estimators.codes._codes import is_missing

_FEW_VALUES = 20  # fractions such as ratings in half stars are classes
_BY_CHANCE = 1e-6  # a difference between the parts that shuffled rows would show less often is real
_SHIFTED_SHARE = 0.2
_UNTAUGHT_SHARE = 0.1


def _check_discrete(classes: Any, rows: int) -> None:
    try:
        numbers = np.array([float(one) for one in np.asarray(classes).tolist()])
    except (TypeError, ValueError, OverflowError):
        return
    fractions, count = bool((numbers != np.round(numbers)).any()), len(numbers)
    message = (
        f"the labels look continuous: {count:,} different numbers in {rows:,} rows. Each would be a class of "
        "its own, which finds information in noise; cut them into a few classes, as with numpy.digitize"
    )
    if fractions and count > max(_FEW_VALUES, rows / 2):
        raise ValueError(message)
    if (fractions and count > min(_FEW_VALUES, max(rows / 2, 4))) or (
        count > max(5 * _FEW_VALUES, rows / 2) and np.ptp(numbers) >= count
    ):
        warnings.warn(message, stacklevel=4)


def _numbered(values: Any, name: str) -> tuple[Any, Longs]:
    array = np.asarray(values)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a non-empty array of one dimension, not of shape {array.shape}")
    distinct: Any
    if array.dtype.kind == "O":
        try:  # by equality, since equal objects can print differently
            distinct = sorted(dict.fromkeys(array.tolist()), key=str)
        except TypeError as error:
            raise ValueError(f"{name} must be numbers, strings or other hashable values ({error})") from None
        index = {value: at for at, value in enumerate(distinct)}
        ids = np.array([index[value] for value in array.tolist()], np.int64)
    else:
        distinct, ids = np.unique(array, return_inverse=True)
    if array.dtype.kind in "fO" and any(map(is_missing, distinct)):
        raise ValueError(f"{name} hold NaN or None; drop those rows")
    return distinct, ids


def as_ids(values: Any, name: str) -> Longs:
    """Number the distinct values of a one-dimensional array from 0, in sorted order."""
    return _numbered(values, name)[1]


def as_labels(labels: Any, rows: int) -> Longs:
    """As `as_ids`, for the classes of so many rows."""
    classes, ids = _numbered(labels, "labels")
    if len(ids) != rows:
        raise ValueError(f"there are {rows} codes for {len(ids)} labels")
    _check_discrete(classes, rows)
    return ids


def check_shuffled(labels: Longs, n_fit: int, n_validation: int) -> None:
    """Refuse rows that are sorted by class, and warn if the parts' classes differ by more than chance."""
    n, n_classes = len(labels), labels.max() + 1
    parts = np.array(
        [np.bincount(part, minlength=n_classes) for part in np.split(labels, [n_fit, n_fit + n_validation])]
    )
    totals, sizes = parts.sum(axis=0), parts.sum(axis=1, keepdims=True)
    expected = totals * sizes / n
    # Chernoff's bound on a class's count in a part. A rare class is too small to be improbable.
    surprise = special.rel_entr(parts, expected) + special.rel_entr(totals - parts, totals - expected)
    odd = surprise.max(axis=0) > -np.log(_BY_CHANCE / n_classes)
    changes = np.count_nonzero(np.diff(labels))
    in_order = changes < n_classes and n >= max(4 * n_classes, 20)
    if not (odd.any() or in_order):
        return
    shares, untaught = parts / sizes, parts[0] == 0
    remedy = "shuffle the codes and the labels together, as with numpy.random.default_rng(0).permutation"
    if in_order or shares[2, untaught & odd].sum() > _UNTAUGHT_SHARE:
        lack = f"the fitting rows lack {untaught.sum()} of the {n_classes} classes"
        effect = lack if untaught.any() else "the test rows do not have the classes of the fitting rows"
        raise ValueError(f"the rows {'are' if in_order else 'seem'} sorted by class, so {effect}; {remedy}")
    if (untaught & odd).any() or np.abs(shares[1:] - shares[0]).sum(axis=1).max() / 2 > _SHIFTED_SHARE:
        warnings.warn(
            "the classes have other shares in the fitting rows than in the rows after them, which lowers "
            f"the relevance; if the rows are sorted or grouped by class, {remedy}",
            stacklevel=3,
        )
