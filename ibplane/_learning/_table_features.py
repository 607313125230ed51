"""A table's columns as features for trees and for a linear model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from ibplane._learning._table_bins import (
    Binning,
    binned,
    binnings,
    label_shares,
    main_directions,
    sums_by_bin,
)
from ibplane._learning._table_pairs import Pair, telling_pairs
from ibplane._samples import DataTable, Target
from ibplane._types import Floats, Ints, Longs, Singles

_PARTS = 5  # a fitting row's category is scored by the rows of the other parts
_DIRECTIONS = 4  # of the label, in which a category is scored
# The most categories that are told apart by name, and the rows that each needs.
_COMMON, _COMMON_ROWS = 32, 20
_WILD_SHARE = 0.001  # of a column's numbers at either end, which the linear model takes as equal
# A category's labels are mixed with those of all rows, which count as this many rows at least and at most.
_PRIOR_ROWS = 1.0, 1000.0

Parts = tuple[list[Any], list[Any], Floats]  # one column's features for the linear model, trees and mixture


def _evidence(sums: Floats, prior: Floats, strength: float) -> Floats:
    """log p(share | bin) / p(share), where each bin has `strength` further rows like all others."""
    return np.log((sums / prior + strength) / (sums.sum(axis=1, keepdims=True) + strength))


def _strength(sums: Floats, shares: Singles) -> float:
    """The variance within categories over that between them, as in a one-way analysis of variance."""
    counts, n = sums.sum(axis=1), len(shares)
    sums, counts = sums[counts > 0], counts[counts > 0]
    between = float((np.square(sums - np.outer(counts, shares.mean(axis=0))).sum(axis=1) / counts).sum())
    within = (n * float(shares.var(axis=0).sum()) - between) / max(n - len(counts), 1)
    excess = (between - (len(counts) - 1) * within) / max(n - counts @ counts / n, 1)
    return float(np.clip(within / max(excess, 1e-12), *_PRIOR_ROWS))


@dataclass(frozen=True, eq=False)
class _Categories:
    """Common categories are told apart by name. All are scored by their labels, which suits any number."""

    binning: Binning
    common: Longs
    has_rare: bool
    strength: float
    directions: Singles  # from a category's evidence to its scores
    scores: Floats  # a row for each bin

    @classmethod
    def fit(cls, binning: Binning, bins: Ints, shares: Singles) -> Self:
        sums, counts = sums_by_bin(bins, shares, binning.size), np.bincount(bins, minlength=binning.size)
        strength = _strength(sums, shares)
        evidence = _evidence(sums, shares.mean(axis=0, dtype=np.float64), strength)
        weighted = (evidence - evidence.mean(axis=1, keepdims=True)) * np.sqrt(counts)[:, None]
        directions = main_directions(weighted, _DIRECTIONS)
        common = np.argsort(-counts, kind="stable")[:_COMMON]
        common = common[counts[common] >= _COMMON_ROWS]
        has_rare = bool(counts[common].sum() < len(bins) - _COMMON_ROWS)
        return cls(binning, common, has_rare, strength, directions, evidence @ directions)

    def _held_out_scores(self, bins: Ints, shares: Singles) -> Floats:
        """Of the fitting rows, whose own labels would otherwise be in their scores."""
        parts, size = np.random.default_rng(0).integers(_PARTS, size=len(bins)), len(self.scores)
        sums = sums_by_bin(parts * size + bins, shares, _PARTS * size).reshape(_PARTS, size, -1)
        others = (sums.sum(axis=0) - sums).reshape(_PARTS * size, -1).clip(min=0)
        evidence = _evidence(others, shares.mean(axis=0, dtype=np.float64), self.strength)
        return (evidence @ self.directions)[parts * size + bins]

    def parts(self, column: Floats, bins: Ints, fitted: Singles | None) -> Parts:
        # Trees cut the common ones in the order of their scores, with all others first.
        places, rising = np.zeros(len(self.scores)), np.argsort(self.scores[self.common, 0], kind="stable")
        places[self.common[rising]] = np.arange(len(self.common)) + 1
        named, scores = bins[:, None] == self.common, self.scores[bins]
        if not self.has_rare:
            return [named], [places[bins], scores[:, 1:]], scores[:, 0]
        if fitted is not None:
            scores[: len(fitted)] = self._held_out_scores(bins[: len(fitted)], fitted)
        return [named, scores], [places[bins], scores], scores[:, 0]


@dataclass(frozen=True, eq=False)
class _Numbers:
    """Trees get a number's bin. The linear model gets its normal score, and the number standardised."""

    binning: Binning
    normal_scores: Floats  # of each bin
    ends: Floats
    unit: float  # keeps squares from overflowing
    mean: float
    precision: float  # 1 / the standard deviation, or 0 for a constant

    @classmethod
    def fit(cls, binning: Binning, bins: Ints, column: Floats) -> Self:
        counts, present = np.bincount(bins, minlength=binning.size)[:-1], column[~np.isnan(column)]
        scores = special.ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (len(present) + 1))
        present = present if len(present) else np.zeros(1)
        ends = np.quantile(present, [_WILD_SHARE, 1 - _WILD_SHARE], method="nearest")
        unit = float(np.abs(ends).max()) or 1.0
        scaled = present.clip(*ends) / unit
        precision = float(1 / scaled.std()) if ends[1] > ends[0] else 0.0
        return cls(binning, np.append(scores, 0), ends, unit, float(scaled.mean()), precision)

    def parts(self, column: Floats, bins: Ints, fitted: Singles | None) -> Parts:
        standardised = np.nan_to_num((column.clip(*self.ends) / self.unit - self.mean) * self.precision)
        linear, missing = [self.normal_scores[bins], standardised], bins == self.binning.size - 1
        if self.binning.has_gaps:  # on both sides, so that one cut can send them either way
            return [*linear, missing], [bins, np.where(missing, -1, bins)], linear[0]
        return linear, [np.where(missing, self.binning.size // 2, bins)], linear[0]


@dataclass(frozen=True, eq=False)
class Features:
    """Each matrix has a row for each sample."""

    bins: dict[int, Ints]  # of each column that is used
    linear: Singles
    for_trees: Singles
    for_mixture: Singles  # one for each column, since a mixture has room for only a few
    sources: list[list[int]]  # for each feature of the trees, the table's columns that it is made of

    def take(self, rows: slice) -> "Features":
        bins = {index: own[rows] for index, own in self.bins.items()}
        return Features(bins, self.linear[rows], self.for_trees[rows], self.for_mixture[rows], self.sources)


@dataclass(frozen=True, eq=False)
class TableFeatures:
    """Fitted on a table with labels. Later tables must have its columns and categories."""

    columns: list[_Numbers | _Categories]
    pairs: list[Pair]
    used: list[int]  # the columns that give features

    @classmethod
    def fit(cls, table: DataTable, target: Target) -> Self:
        columns, shares = binnings(table), label_shares(target.labels, target.ordered)
        bins = binned(table, columns)
        makers = [
            _Numbers.fit(own, bins[index], table.column(index))
            if own.ordered
            else _Categories.fit(own, bins[index], shares)
            for index, own in enumerate(columns)
        ]
        return cls(makers, telling_pairs(columns, bins, shares), list(range(len(columns))))

    def of_columns(self, columns: Collection[int]) -> Self:
        """The features that these columns alone make."""
        pairs = [pair for pair in self.pairs if set(pair.columns) <= set(columns)]
        return replace(self, pairs=pairs, used=sorted(columns))

    def __call__(self, table: DataTable, fitted: Target | None = None) -> Features:
        """If the table starts with the rows that were fitted on, `fitted` has their labels."""
        shares = None if fitted is None else label_shares(fitted.labels, fitted.ordered)
        bins, linear, for_trees, for_mixture = {}, [], [], []
        for index in self.used:
            maker, column = self.columns[index], table.column(index)
            bins[index] = maker.binning(column)
            own_linear, own_for_trees, one_number = maker.parts(column, bins[index], shares)
            linear.append(_joined(own_linear))
            for_trees.append(_joined(own_for_trees))
            for_mixture.append(one_number)
        sources = [[index] for index, block in zip(self.used, for_trees, strict=True) for _ in block.T]
        sources += [pair.columns for pair in self.pairs]
        products = [pair.product(bins) for pair in self.pairs]
        matrices = _joined(linear + products), _joined(for_trees + products), _joined(for_mixture)
        return Features(bins, *matrices, sources)


def _joined(parts: list[Any]) -> Singles:
    return np.hstack([part[:, None] if part.ndim == 1 else part for part in parts], dtype=np.float32)
