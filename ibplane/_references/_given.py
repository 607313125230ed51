"""The user's class probabilities, checked, put in the order of the classes, and calibrated."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from ibplane._learning import blend, smoothed_prior
from ibplane._samples import Fold, Target
from ibplane._types import Floats


def _named_columns(given: Any, order: list[str]) -> dict[str, Any] | None:
    """The columns by name, spelled as the classes are where only the letter case differs."""
    names = given.keys() if isinstance(given, Mapping) else getattr(given, "columns", None)
    if names is None:
        return None
    columns = {str(name).strip(): given[name] for name in names}
    if list(columns) == [str(index) for index in range(len(order))] and set(columns) != set(order):
        return dict(zip(order, columns.values(), strict=True))  # the names that pandas gives to an array's
    for name in [name for name in order if name not in columns]:
        alike = [other for other in columns if other.casefold() == name.casefold() and other not in order]
        if len(alike) == 1:
            columns[name] = columns.pop(alike[0])
    return columns


def _sorted_as_given(classes: list[str]) -> list[str]:
    """Numbers sort as numbers, as in scikit-learn's `classes_`, so 10 comes after 9."""
    try:
        return sorted(classes, key=float)
    except ValueError:
        return classes


def _numbers(given: Any) -> Floats:
    try:
        return np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the reference must be numbers: {error}") from None


def _checked_predictions(given: Any, rows: int) -> Floats:
    """A model's predictions of a number, as one column of the normal scores of their ranks."""
    values = _numbers([*given.values()] if isinstance(given, Mapping) else given).squeeze()
    if values.shape != (rows,) or not np.isfinite(values).all():
        raise ValueError(
            f"the label is a number, so the reference must be one finite prediction for each of the {rows:,} "
            f"rows; it has shape {values.shape}"
        )
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    return special.ndtri((np.cumsum(counts) - counts / 2) / rows)[ranks, None]


def checked_posteriors(given: Any, target: Target) -> Floats:
    """p(y|x) with a column for each class. For two classes, the second's probability is enough."""
    classes, rows = target.classes.tolist(), len(target)
    if target.ordered:
        return _checked_predictions(given, rows)
    order = _sorted_as_given(classes)
    if (columns := _named_columns(given, order)) is not None:
        if len(classes) == 2 and len(columns) == 1 and (only := next(iter(columns))) in classes:
            columns[classes[classes.index(only) - 1]] = 1 - _numbers(columns[only])
        if missing := [name for name in classes if name not in columns]:
            raise ValueError(
                f"the reference has no column for class {missing[0]!r}; name its columns after the classes, "
                f"not {list(columns)!r:.80}"
            )
        given = np.column_stack([columns[name] for name in order])
    values = _numbers(given)
    if len(classes) == 2 and values.shape in ((rows,), (rows, 1)):
        values = np.column_stack([1 - values, values])
    if values.shape != (rows, len(classes)):
        raise ValueError(
            f"the reference has shape {values.shape}; it needs {rows:,} rows, one for each sample, "
            f"and {len(classes)} columns, one for each class"
        )
    wrong = ~(values >= 0).all(axis=1) | ~(np.abs(values.sum(axis=1) - 1) <= 0.02)
    if wrong.any():
        raise ValueError(
            f"row {wrong.argmax() + 1} of the reference is not probabilities: they must sum to 1, "
            "with no NaN or negative entry; apply softmax to logits"
        )
    return (values / values.sum(axis=1, keepdims=True))[:, [order.index(name) for name in classes]]


def given_posteriors(given: Floats, target: Target, fold: Fold) -> Floats:
    """The user's p(y|x) of the test rows, with a temperature fitted on the fold's other rows."""
    logits = np.log(np.maximum(given, 1e-9)) if not target.ordered else given
    labels, train = target.labels, np.concatenate([fold.fit, fold.validation])
    # A model made for a given split has usually seen its training rows, but not its dev rows.
    rows = fold.validation if len(fold.validation) >= 100 else train
    prior = smoothed_prior(labels[train], target.n_classes)
    _, calibration = blend([logits[rows]], labels[rows], prior, hedge=1 / len(labels))
    return calibration.probabilities([logits[fold.test]])
