"""Rows held out of a fit, and the temperature that they calibrate."""

import numpy as np

from ibplane._learning import calibrate
from ibplane._samples import Texts, deal, numbered
from ibplane._types import Floats, Longs

_FOLDS = 5
_ENOUGH_ROWS, _MOST_ROWS = 800, 10_000
_MANY_NEAR_COPIES = 0.4  # of the distinct texts; one near copy of every text makes a half
_USUAL_SHARPNESS = 3.0  # of an SVM's margins, as log odds
_HOTTEST = 1000.0


def _copies(texts: Texts) -> Longs:
    """Equal for equal texts, and for near copies where so many would decide the validation."""
    families, equal = texts.near_copies(), numbered(texts)
    return families if 1 - (families.max() + 1) / (equal.max() + 1) > _MANY_NEAR_COPIES else equal


def validation_splits(
    texts: Texts, labels: Longs, rng: np.random.Generator, groups: Longs | None = None
) -> list[tuple[Longs, Longs]]:
    """(Training rows, validation rows): one fifth, or on small data as many fifths as give enough rows.

    A text validates once, however many copies it has, and not at all if its class needs it for training.
    The rows of a group stay on one side.
    """
    identities = _copies(texts)
    units = identities if groups is None else groups
    parts, firsts = deal(units, labels, _FOLDS, rng), np.unique(identities, return_index=True)[1]
    splits: list[tuple[Longs, Longs]] = []
    for part in range(_FOLDS):
        held = parts == part
        held &= ~np.isin(units, units[~np.isin(labels, labels[~held])])
        held &= ~np.isin(identities, identities[~held])  # copies may lie in several groups
        if held.any() and sum(len(rows) for _, rows in splits) < _ENOUGH_ROWS:
            scored = firsts[held[firsts]]
            splits.append((np.flatnonzero(~held), scored[:: 1 + len(scored) // _MOST_ROWS]))
    return splits


def calibrated(scores: Floats, labels: Longs) -> tuple[float, float]:
    """The T at which softmax(scores / T) makes held-out labels likeliest, and their log-likelihood then."""
    even = np.full(scores.shape[1], 1 / scores.shape[1])
    best = calibrate([scores * _USUAL_SHARPNESS], labels, even, hedge=0)
    return float(1 / max(best.weights[0] * _USUAL_SHARPNESS, 1 / _HOTTEST)), best.log_likelihood
