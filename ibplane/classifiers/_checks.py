"""Checks of labels and settings, and what every estimator of raw text has in common."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, column_or_1d

from ibplane._samples import Target
from ibplane._types import Longs

_MOST_CLASSES = 2000  # time grows with classes times text


class TextEstimator(BaseEstimator):
    """Tells scikit-learn that X is a list of strings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def as_labels(labels: ArrayLike | None, n_texts: int) -> NDArray[Any]:
    """Check a caller's labels: one string, whole number or boolean for each text."""
    if labels is None or isinstance(labels, str):
        raise ValueError("fitting needs labels; pass a list with one label for each text")
    # As objects, so that NumPy does not spell a NaN among strings as "nan".
    given = column_or_1d(np.asarray(labels, dtype=object), warn=True).tolist()
    if len(given) != n_texts:
        raise ValueError(f"there are {n_texts} texts but {len(given)} labels; give one label for each text")
    if not given:
        raise ValueError("there are no texts; pass at least one text of each class")
    if all(issubclass(kind, str) for kind in set(map(type, given))):
        return np.array(given, dtype=object)
    for label in dict.fromkeys(given):
        if not isinstance(label, str | numbers.Real | np.bool_) or label != label:
            raise ValueError(f"the label {label!r:.40} is no string or number; drop rows without a label")
        if not isinstance(label, str) and not float(label).is_integer():
            raise ValueError(
                f"the label {label!r} is a fraction; cut continuous values into classes, named by strings or "
                "integers"
            )
    if any(isinstance(label, str) for label in given):
        raise ValueError("the labels mix strings and numbers; make them all strings")
    return np.array(given)


def classes_of(labels: NDArray[Any]) -> NDArray[Any]:
    classes = np.array(sorted(set(labels.tolist())), dtype=labels.dtype)
    if len(classes) < 2:
        raise ValueError(
            f"every label is {classes.tolist()[0]!r:.40}; a classifier needs two classes or more"
        )
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"there are {len(classes):,} classes and the limit is {_MOST_CLASSES:,}; check the label column"
        )
    return classes


def class_indices(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int64]:
    index = {label: position for position, label in enumerate(classes.tolist())}
    try:
        return np.array([index[label] for label in labels.tolist()], np.int64)
    except KeyError as unknown:
        raise ValueError(f"the label {unknown} is not among the model's classes; fit it with all") from None


def numbered_classes(labels: ArrayLike | None, n_texts: int) -> tuple[NDArray[Any], Longs]:
    """The sorted classes of a caller's labels, and each label's index among them."""
    classes = classes_of(given := as_labels(labels, n_texts))
    if len(classes) > n_texts / 2:
        Target.of(given)  # for its check of continuous values, also spelled as strings
    return classes, class_indices(given, classes)


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")


def check_positive(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
