"""A table's columns as bins. Only the order of a column's numbers counts, so its unit cannot."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import comb

from ibplane._learning._trees import last_of_bins
from ibplane._samples import DataTable
from ibplane._types import Floats, Ints, Longs, Singles

_MOST_CUTS = 254  # so that the bins, with that of missing values, fit the trees' bytes
_MOST_CATEGORIES = 4096
_LEAST_ROWS = 2  # of a category with a bin of its own; an id tells nothing of other rows
_ORDERED_SHARES = 4  # cubic polynomials of a label's rank, which follow its mean, spread and skew


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins of one column. The last holds its missing values.

    Bin i of numbers ends at `values[i]`, and the next holds all larger ones. Bin i of categories is the one
    of index `values[i]`, the commonest first, and the next holds all others.
    """

    values: Floats
    n_levels: int | None  # of the table's categories; None for numbers
    has_gaps: bool

    @classmethod
    def fit(cls, column: Floats, n_levels: int | None) -> Self:
        present = column[~np.isnan(column)]
        if n_levels is None:
            ordered = np.sort(present)
            values = ordered[last_of_bins(ordered, _MOST_CUTS)]
        else:
            counts = np.bincount(present.astype(np.int64), minlength=n_levels)[:n_levels]
            commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
            values = commonest[counts[commonest] >= _LEAST_ROWS].astype(np.float64)
        return cls(values, n_levels, len(present) < len(column))

    @property
    def ordered(self) -> bool:
        return self.n_levels is None

    @property
    def size(self) -> int:
        return len(self.values) + 2

    def __call__(self, column: Floats) -> Ints:
        bins, present = np.full(len(column), self.size - 1, np.int32), ~np.isnan(column)
        if self.n_levels is None:
            bins[present] = np.searchsorted(self.values, column[present])
        else:
            places = np.full(self.n_levels + 1, len(self.values))
            places[self.values.astype(np.int64)] = np.arange(len(self.values))
            bins[present] = places[column[present].astype(np.int64)]
        return bins

    def coarse(self, bins: Ints, most: int) -> Longs:
        """For each bin, one of few: `most` of about equal counts, or the commonest categories."""
        counts = np.bincount(bins, minlength=self.size)[:-1]
        if self.ordered:
            levels = (most * (np.cumsum(counts) - counts / 2) / (counts.sum() + 1)).astype(np.int64)
        else:
            levels = np.minimum(np.arange(len(counts)), most - 1)
        levels = np.unique(levels, return_inverse=True)[1]
        return np.append(levels, levels[-1] + self.has_gaps)


def binnings(table: DataTable) -> list[Binning]:
    counts = [None if levels is None else len(levels) for levels in table.levels]
    return [Binning.fit(table.column(index), count) for index, count in enumerate(counts)]


def binned(table: DataTable, columns: list[Binning]) -> Ints:
    """A row for each column. The table has the categories of the one that was fitted on."""
    return np.array([binning(table.column(index)) for index, binning in enumerate(columns)])


def label_shares(labels: Longs, ordered: bool) -> Singles:
    """Each row's label as shares that sum to 1, so that one rule finds cuts for classes and for numbers.

    A class has a share of its own. A number is spread over a few, by the Bernstein polynomials of its rank.
    """
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if not ordered or len(counts) <= _ORDERED_SHARES:
        return (labels[:, None] == np.arange(len(counts))).astype(np.float32)
    ranks, degree = ((np.cumsum(counts) - counts / 2) / len(labels))[:, None], _ORDERED_SHARES - 1
    powers = np.arange(_ORDERED_SHARES)
    return (comb(degree, powers) * ranks**powers * (1 - ranks) ** (degree - powers)).astype(np.float32)[
        labels
    ]


def main_directions(values: Singles, most: int) -> Singles:
    """The matrix that takes rows which sum to 0 to their few coordinates of greatest variance."""
    axes = np.linalg.eigh((values.T @ values).astype(np.float64))[1][:, ::-1]
    axes = axes[:, : max(min(most, values.shape[1] - 1), 1)]
    return (axes * np.where(axes[-1] < 0, -1, 1)).astype(np.float32)


def sums_by_bin(bins: Ints | Longs, values: Singles | Floats, size: int) -> Floats:
    """The sum of the rows of `values` in each bin."""
    if values.shape[1] <= 4:  # quicker than a sparse product
        return np.column_stack([np.bincount(bins, column, size) for column in values.T])
    members = sparse.csc_matrix((np.ones(len(bins)), bins, np.arange(len(bins) + 1)), (size, len(bins)))
    return members @ values
