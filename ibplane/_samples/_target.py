"""What a label is, how it is stratified, and what its loss and its accuracy are."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats, Longs

_FEW_VALUES = 20  # so many fractions are still classes: ratings to 10 in half steps have 19 values
_TIE = 1e-12  # probabilities this close differ only by rounding


def is_missing(value: Any) -> bool:
    """None, or a value that is not plainly equal to itself, as NaN and pandas' NA are not."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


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


def _check_classes(distinct: list[Any], rows: int) -> None:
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


def sorted_ids(values: Any, name: str) -> tuple[NDArray[Any], Longs]:
    """The distinct values of a column in sorted order, and each entry's index among them."""
    array = np.asarray(values)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a non-empty array of one dimension, not of shape {array.shape}")
    if array.dtype.kind == "O":
        try:  # by equality, since equal objects can print differently
            listed = sorted(dict.fromkeys(array.tolist()), key=str)
        except TypeError as error:
            raise ValueError(f"{name} must be numbers, strings or other hashable values ({error})") from None
        index = {value: at for at, value in enumerate(listed)}
        distinct = np.fromiter(listed, object, len(listed))
        ids = np.array([index[value] for value in array.tolist()], np.int64)
    else:
        distinct, ids = np.unique(array, return_inverse=True)
    if array.dtype.kind in "fO" and any(map(is_missing, distinct)):
        raise ValueError(f"{name} hold NaN or None; drop those rows")
    return distinct, ids


@dataclass(frozen=True, eq=False)
class Target:
    """The labels of some rows, as classes. Folds are stratified by `labels`.

    `posteriors` is p(y|.) with a row for each of these rows and a column for each class.
    """

    classes: NDArray[Any]  # sorted, in the caller's own type
    labels: Longs  # indices into `classes`

    @classmethod
    def of(cls, values: Any) -> Self:
        """Check a caller's labels."""
        classes, labels = sorted_ids(values, "labels")
        _check_classes(classes.tolist(), len(labels))
        return cls(classes, labels)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def take(self, rows: Longs | slice) -> Self:
        """These rows. The classes stay, so a rare one may have no row."""
        return replace(self, labels=self.labels[rows])

    def require_variety(self) -> None:
        if self.n_classes < 2:
            raise ValueError(
                f"every row has the label {self.classes.tolist()[0]!r:.40}; one class carries no "
                "information, so check the labels"
            )

    def predict(self, posteriors: Floats) -> NDArray[Any]:
        """The likeliest class, for any rows."""
        return self.classes[posteriors.argmax(axis=1)]

    def loss(self, posteriors: Floats) -> Floats:
        """-log2 p(y|.) of each row."""
        return -np.log2(posteriors[np.arange(len(self)), self.labels])

    def credit(self, posteriors: Floats) -> Floats:
        """Each row's share of a correct prediction, whose mean is the accuracy. A tie of k counts 1/k."""
        rows = np.arange(len(self))
        tied = posteriors >= posteriors[rows, posteriors.argmax(axis=1), None] - _TIE
        return tied[rows, self.labels] / np.einsum("nc->n", tied, dtype=float)
