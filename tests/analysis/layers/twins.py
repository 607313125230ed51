"""Plain, slow forms of the layers' estimators."""

from collections import Counter

import numpy as np
from scipy import special, stats
from scipy.spatial.distance import cdist


def entropy(items):
    return stats.entropy(list(Counter(items).values()), base=2)


def plain_count(activity, y, low, high, bins=30):
    edges = np.linspace(np.broadcast_to(low, activity.shape[1:]), high, bins + 1)[1:-1]
    patterns = [tuple((row >= edges).sum(axis=0)) for row in activity]
    return entropy(patterns), entropy(patterns) + entropy(y) - entropy(zip(patterns, y, strict=True))


def plain_bound(activity, variance):
    exponents = -cdist(activity, activity, "sqeuclidean") / (2 * variance)
    return (np.log(len(activity)) - special.logsumexp(exponents, axis=1)).mean() / np.log(2)


def plain_pairwise(activity, y, variance):
    upper = plain_bound(activity, variance)
    within = sum((y == label).mean() * plain_bound(activity[y == label], variance) for label in set(y))
    return upper, plain_bound(activity, 4 * variance), upper - within


def gaussian_information(distance):
    """I(Y;T) of a fair bit that moves a unit Gaussian this far to either side."""
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    return 1 - weights @ np.logaddexp(0, -2 * distance * (distance + z)) / weights.sum() / np.log(2)
