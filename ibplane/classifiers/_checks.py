"""Checks of labels and settings, and what every estimator of raw text has in common."""

import numbers
from collections.abc import Callable, Collection, Iterable
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, column_or_1d

from ibplane._samples import Target
from ibplane._types import Floats, Longs

_MOST_CLASSES = 2000  # time grows with classes times text


class TextEstimator(BaseEstimator):
    """Tells scikit-learn that X is a list of strings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class TextClassifier(ClassifierMixin, TextEstimator):
    """The answers that follow from each class's score, which is its log probability up to a constant."""

    classes_: NDArray[Any]

    def _from_scores(self, X: Iterable[str], answer: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        raise NotImplementedError

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """The probability of each of `classes_`, of shape (n_texts, n_classes)."""
        return self._from_scores(X, lambda scores: softmax(scores, axis=1))

    def predict_log_proba(self, X: Iterable[str]) -> Floats:
        """The natural logarithm of `predict_proba`, finite even where that rounds to 0."""
        return self._from_scores(X, lambda scores: log_softmax(scores, axis=1))

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """The likeliest class of each text; among equals, the first of `classes_`."""
        return self._from_scores(X, lambda scores: self.classes_[scores.argmax(axis=1)])

    def score(self, X: Iterable[str], y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts that `predict` gets right."""
        predicted = self.predict(X)
        if predicted.dtype.kind == "f":  # scikit-learn would take classes such as 0.5 for measurements
            y, predicted = np.asarray(y, float).astype(str), predicted.astype(str)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))


def as_labels(labels: ArrayLike | None, n_texts: int) -> NDArray[Any]:
    """One label for each text, and all strings or all finite numbers, since a model file holds no others."""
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
        if not (isinstance(label, str) or (isinstance(label, numbers.Real | np.bool_) and isfinite(label))):
            raise ValueError(f"the label {label!r:.40} is no string or number; drop rows without a label")
    if any(isinstance(label, str) for label in given):
        raise ValueError("the labels mix strings and numbers; make them all strings")
    return np.array(given)


def classes_of(labels: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes among these names, if a classifier can take so many."""
    classes = np.array(sorted(set(labels.tolist())), dtype=labels.dtype)
    if len(classes) < 2:
        raise ValueError(f"every label is {labels.tolist()[0]!r:.40}; a classifier needs two classes or more")
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"there are {len(classes):,} classes and the limit is {_MOST_CLASSES:,}; check the label column"
        )
    return classes


def class_indices(labels: NDArray[Any], classes: NDArray[Any]) -> Longs:
    index = {label: position for position, label in enumerate(classes.tolist())}
    try:
        return np.array([index[label] for label in labels.tolist()], np.int64)
    except KeyError as unknown:
        raise ValueError(f"the label {unknown} is not among the model's classes; fit it with all") from None


def numbered_classes(labels: ArrayLike | None, n_texts: int) -> tuple[NDArray[Any], Longs]:
    """The sorted classes of a caller's labels, and each label's index among them."""
    target = Target.of(as_labels(labels, n_texts))
    return classes_of(target.classes), target.labels


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")


def check_positive(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
