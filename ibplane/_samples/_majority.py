"""What an accuracy hides where the classes are uneven."""

from typing import Any

import numpy as np
import scipy

from ibplane._samples._target import Target
from ibplane._types import Floats, Longs

_UNEVEN = 1.5  # times as many rows in the largest class as in the smallest
_MOST_CLASSES = 100  # nobody reads more recalls, and they would be most of a result's file
_STANDARD_ERRORS = 1.96  # as in a 95% interval


def beats_majority(correct: Floats, labels: Longs, units: Longs) -> Any:
    """Whether predictions are right more often than always naming the largest class, beyond chance.

    `correct` is 1 for each row that is predicted rightly. If it has columns, each gets an answer.
    """
    gains = (np.asarray(correct, float).T - (labels == np.bincount(labels).argmax())).T
    members = scipy.sparse.csr_matrix((np.ones(len(units)), (units, np.arange(len(units)))))
    error = np.linalg.norm(members @ (gains - gains.mean(axis=0)), axis=0)
    return (gains.sum(axis=0) > _STANDARD_ERRORS * error).tolist()


def class_recalls(correct: Floats, target: Target) -> dict[str, float] | None:
    """The share of each class's rows that is predicted rightly; None unless the classes are uneven."""
    counts = np.bincount(target.labels)
    present = np.flatnonzero(counts)
    if target.ordered or len(present) > _MOST_CLASSES or counts.max() < _UNEVEN * counts[present].min():
        return None
    recalls = np.bincount(target.labels, correct)[present] / counts[present]
    return dict(zip(target.spelt(target.classes[present]), recalls.tolist(), strict=True))
