"""What the presence of each feature says about the label: the one scorer of atoms, words and n-grams."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ibplane._text._bits import Bits
from ibplane._types import Floats, Ints, Longs


class Tally(NamedTuple):
    """The features that occur in one class. Going class by class, nothing costs features times classes."""

    size: int  # the documents of the class
    features: Ints
    counts: Ints  # how many of those documents have each


@dataclass(frozen=True, eq=False)
class Association:
    """One value for each feature."""

    documents: Ints  # how many have it
    information: Floats  # I(it occurs; Y) in bits; times n ln 2, the log-likelihood ratio of a G-test


def class_rows(labels: Longs, rows: Longs | None = None) -> list[Longs]:
    """The rows of each class that has any, among these or all."""
    rows = np.arange(len(labels)) if rows is None else rows
    ordered = rows[np.argsort(labels[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(labels[ordered])) + 1)


def tallies(presence: Bits, labels: Longs, rows: Longs | None = None) -> Iterator[Tally]:
    groups = class_rows(labels, rows)
    return (Tally(len(own), *found) for own, found in zip(groups, presence.tally(groups), strict=True))


def _log_likelihoods(n: int) -> Floats:
    """Of each count from 0 to n among n documents, at its own rate."""
    table = xlogy(np.arange(n + 1), np.arange(n + 1))
    return table + table[::-1] - table[n]


def association(classes: Iterable[Tally], width: int) -> Association:
    documents, nats, n = np.zeros(width, np.int32), np.zeros(width), 0
    for size, features, counts in classes:
        np.add.at(documents, features, counts)
        np.add.at(nats, features, _log_likelihoods(size).take(counts))
        n += size
    nats -= _log_likelihoods(n).take(documents)
    return Association(documents, np.maximum(nats, 0) / (max(n, 1) * np.log(2)))


def score_presence(
    presence: Bits | sparse.csr_matrix, labels: Longs, rows: Longs | None = None
) -> Association:
    """Score each column by these rows, or by as many first rows as have labels. Any stored entry is a bit."""
    bits = presence if isinstance(presence, Bits) else Bits.of(presence)
    return association(tallies(bits, labels, rows), bits.width)


def best_first(scores: Floats, size: int) -> Longs:
    """The `size` highest scores; among equals, the first."""
    # Rounding keeps scores that are equal on paper equal, whatever order their sums took.
    cut = np.partition(scores, -size)[-size] - 2e-9 if size < len(scores) else -np.inf
    kept = np.flatnonzero(scores >= cut)
    return kept[np.argsort(-np.round(scores[kept], 9), kind="stable")][:size]
