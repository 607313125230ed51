"""A table's columns as features for trees and for a linear model, each of which knows its columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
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
from ibplane._learning._table_pairs import telling_pairs
from ibplane._samples import DataTable, Target
from ibplane._types import Floats, Ints, Singles

_PARTS = 5  # a fitting row's category is scored by the rows of the other parts
_DIRECTIONS = 4  # of the label, in which a category is scored
_COMMON, _COMMON_ROWS = (
    32,
    20,
)  # the most categories that are told apart by name, and the rows that each needs
_WILD_SHARE = 0.001  # of a column's numbers at either end, which the linear model takes as equal
_PRIOR_ROWS = 1.0, 1000.0  # the least and the most by which a category's labels are drawn to all rows'


@dataclass(frozen=True, eq=False)
class Features:
    values: Singles  # a row for each sample
    sources: list[tuple[int, ...]]  # for each feature, the table's columns that it is made of

    @classmethod
    def of(cls, parts: list[tuple[tuple[int, ...], Floats]], n_rows: int) -> Self:
        blocks = [values.reshape(n_rows, -1).astype(np.float32) for _, values in parts]
        sources = [own for (own, _), block in zip(parts, blocks, strict=True) for _ in range(block.shape[1])]
        return cls(np.hstack(blocks), sources)

    def of_columns(self, columns: Collection[int]) -> Singles:
        """The features that these columns alone make."""
        return np.ascontiguousarray(self.values[:, [set(own) <= set(columns) for own in self.sources]])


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


class _Categories:
    """Common categories are told apart by name. All are scored by their labels, which suits any number."""

    def __init__(self, binning: Binning, bins: Ints, shares: Singles) -> None:
        self.prior, sums = shares.mean(axis=0, dtype=np.float64), sums_by_bin(bins, shares, binning.size)
        self.strength, counts = _strength(sums, shares), np.bincount(bins, minlength=binning.size)
        evidence = _evidence(sums, self.prior, self.strength)
        weighted = (evidence - evidence.mean(axis=1, keepdims=True)) * np.sqrt(counts)[:, None]
        self.directions = main_directions(weighted, _DIRECTIONS)
        self.scores = evidence @ self.directions
        common = np.argsort(-counts, kind="stable")[:_COMMON]
        self.common = common[counts[common] >= _COMMON_ROWS]
        self.has_rare = counts[self.common].sum() < len(bins) - _COMMON_ROWS
        # Trees cut the common ones in the order of their scores, with all others first.
        self.places = np.zeros(binning.size)
        self.places[self.common[np.argsort(self.scores[self.common, 0], kind="stable")]] = (
            np.arange(len(self.common)) + 1
        )

    def held_out_scores(self, bins: Ints, shares: Singles) -> Floats:
        """Of the fitting rows, whose own labels would otherwise be in their scores."""
        parts, size = np.random.default_rng(0).integers(_PARTS, size=len(bins)), len(self.scores)
        sums = sums_by_bin(parts * size + bins, shares, _PARTS * size).reshape(_PARTS, size, -1)
        others = (sums.sum(axis=0) - sums).reshape(_PARTS * size, -1).clip(min=0)
        return (_evidence(others, self.prior, self.strength) @ self.directions)[parts * size + bins]


class _Numbers:
    """For the linear model: the normal score of a number's bin, and the number itself, standardised."""

    def __init__(self, binning: Binning, bins: Ints, column: Floats) -> None:
        counts, present = np.bincount(bins, minlength=binning.size)[:-1], column[~np.isnan(column)]
        self.scores = np.append(special.ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (len(present) + 1)), 0)
        present = present if len(present) else np.zeros(1)
        self.ends = np.quantile(present, [_WILD_SHARE, 1 - _WILD_SHARE], method="nearest")
        self.unit = np.abs(self.ends).max() or 1.0  # keeps squares from overflowing
        scaled = present.clip(*self.ends) / self.unit
        self.mean, self.spread = scaled.mean(), scaled.std()

    def standardised(self, column: Floats) -> Floats:
        spread = self.spread if self.ends[1] > self.ends[0] else np.inf
        return np.nan_to_num((column.clip(*self.ends) / self.unit - self.mean) / spread)


class TableFeatures:
    """Fitted on a table with labels. Later tables must have its categories."""

    def __init__(self, table: DataTable, target: Target) -> None:
        self.columns, self._shares = binnings(table), label_shares(target.labels, target.ordered)
        bins = binned(table, self.columns)
        self.pairs = telling_pairs(self.columns, bins, self._shares)
        self._makers = [
            _Numbers(own, bins[index], table.column(index))
            if own.ordered
            else _Categories(own, bins[index], self._shares)
            for index, own in enumerate(self.columns)
        ]

    def _of_column(
        self, index: int, table: DataTable, bins: Ints, n_fitted: int
    ) -> Iterator[tuple[str, Any]]:
        maker, binning = self._makers[index], self.columns[index]
        if isinstance(maker, _Numbers):
            missing = bins == binning.size - 1
            yield "linear", np.column_stack([maker.scores[bins], maker.standardised(table.column(index))])
            if binning.has_gaps:  # on both sides, so that one cut can send them either way
                yield from (("trees", bins), ("trees", np.where(missing, -1, bins)), ("linear", missing))
            else:
                yield "trees", np.where(missing, binning.size // 2, bins)
            return
        yield from (("trees", maker.places[bins]), ("linear", bins[:, None] == maker.common))
        if maker.has_rare:
            scores = maker.scores[bins]
            if n_fitted:
                scores[:n_fitted] = maker.held_out_scores(bins[:n_fitted], self._shares)
            yield from (("trees", scores), ("linear", scores))
        else:
            yield "trees", maker.scores[bins, 1:]

    def __call__(self, table: DataTable, *, fitted_first: bool = False) -> tuple[Features, Features]:
        """Those for a linear model, and those for trees. `fitted_first`: it starts with the fitting rows."""
        bins, n_fitted = binned(table, self.columns), len(self._shares) * fitted_first
        parts: dict[str, list[tuple[tuple[int, ...], Floats]]] = {"linear": [], "trees": []}
        for index, own in enumerate(bins):
            for model, values in self._of_column(index, table, own, n_fitted):
                parts[model].append(((index,), values))
        for pair in self.pairs:
            for own_parts in parts.values():
                own_parts.append((pair.columns, pair.product(bins)))
        return Features.of(parts["linear"], len(table)), Features.of(parts["trees"], len(table))
