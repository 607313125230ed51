"""The best way to part some bins of one column in two.

A cut's gain is its chi-squared statistic, less twice its degrees of freedom. By Akaike's argument that is
in proportion to what it adds on new rows, so a column of many categories has no advantage.
"""

from dataclasses import dataclass, replace

import numpy as np

from ibplane._kernels import kernel
from ibplane._learning import Binning, Pair, binned, binnings, label_shares, main_directions, telling_pairs
from ibplane._samples import DataTable
from ibplane._types import Floats, Ints, Longs, Singles
from ibplane.schemes.tables._conditions import Condition

_MOST_CELLS, _LEAST_ROWS = 2**22, 5000  # rows times columns or classes, and the rows that are used regardless
_DIRECTIONS = 8  # of the label, by which cuts are chosen
_RIDGE = 2.0  # rows, so that a side of a few rows cannot seem to tell much
_SORTED_SHARE = 2 / np.pi  # of the variance of noise, which the best cut of sorted categories explains


@kernel
def _summed(bins: Ints, contexts: Ints, rows: Ints, channels: Singles, sums: Floats) -> None:
    for at, row in enumerate(rows):
        cell = sums[bins[row], contexts[row]]
        for channel in range(len(cell)):
            cell[channel] += channels[at, channel]


@kernel(error_model="numpy")
def _best_end(sums: Floats, order: Longs) -> tuple[float, int]:
    """The greatest gain, and how many bins of `order` then go left. A side is worth slope² / curvature."""
    left, total = np.zeros_like(sums[0]), np.zeros_like(sums[0])
    for own in order:
        for context in range(len(total)):
            for channel in range(total.shape[1]):
                total[context, channel] += sums[own, context, channel]
    best, end = -np.inf, 0
    for at in range(len(order) - 1):
        gain = 0.0
        for context in range(len(total)):
            for channel in range(total.shape[1]):
                left[context, channel] += sums[order[at], context, channel]
            weight, whole = left[context, 0], total[context, 0]
            if 0 < weight < whole:
                gain -= 2
                for channel in range(1, total.shape[1]):
                    part, all_of = left[context, channel], total[context, channel]
                    gain += part**2 / (weight + _RIDGE) + (all_of - part) ** 2 / (whole - weight + _RIDGE)
                    gain -= all_of**2 / (whole + _RIDGE)
        if gain > best:
            best, end = gain, at + 1
    return best, end


@dataclass(frozen=True, eq=False)
class Cut:
    gain: float
    column: int
    sides: tuple[Longs, Longs]  # the bins of each


def _by_label(sums: Floats) -> Longs:
    """The order of categories along the direction in which their slopes differ most."""
    weights, slopes = sums[:, :, :1], sums[:, :, 1:]
    slopes = slopes - weights * slopes.sum(axis=0) / (weights.sum(axis=0) + _RIDGE)
    sizes = weights.sum(axis=1) + _RIDGE
    scaled = slopes.reshape(len(sums), -1) / np.sqrt(sizes)
    if scaled.shape[1] > 1:
        scaled = scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, -1:]
    return np.argsort((scaled / np.sqrt(sizes))[:, 0], kind="stable")


class CutFinder:
    """A sample of a table's rows in bins, with their labels as `label_shares` gives them."""

    def __init__(self, table: DataTable, labels: Longs, ordered_labels: bool, most_rows: int) -> None:
        affordable = max(_MOST_CELLS // max(table.dimensions, int(labels.max()) + 1), _LEAST_ROWS)
        rows = np.sort(np.random.default_rng(0).permutation(len(table))[: min(most_rows, affordable)])
        self.table = table.scores.aligned(table.take(rows))  # so that no rule names one sample's category
        self.shares = label_shares(labels[rows], ordered_labels)
        self.columns: list[Binning] = binnings(self.table)
        self.bins, self.rows = binned(self.table, self.columns), np.arange(len(rows), dtype=np.int32)
        if not np.ptp(self.bins, axis=1).any():
            raise ValueError("no column tells rows apart, as each is constant or an id; check the table")
        self.pairs: list[Pair] = telling_pairs(self.columns, self.bins, self.shares)
        self.directions = main_directions(self.shares - self.shares.mean(axis=0), _DIRECTIONS)
        self.no_context = np.zeros(len(rows), np.int32)

    def partners(self) -> list[list[tuple[int, Ints]]]:
        """For each telling pair, either column with the coarse levels of the other as its context."""
        return [
            [
                (column, levels[self.bins[other]].astype(np.int32))
                for column, other, levels in zip(
                    pair.columns, pair.columns[::-1], pair.levels[::-1], strict=True
                )
            ]
            for pair in self.pairs
        ]

    def channels(self, rows: Ints, beliefs: Floats) -> Singles:
        """Each row's curvature and slopes of the log loss, scaled so that a cut of noise is worth about 1."""
        curvatures = 1 - np.einsum("nc,nc->n", beliefs, beliefs) + 1e-6
        slopes = (self.shares[rows] - beliefs) @ self.directions
        slopes /= np.sqrt(np.square(slopes).sum() / len(rows) + 1e-12)
        return np.column_stack([curvatures / curvatures.mean(), slopes]).astype(np.float32)

    def sums(self, column: int, contexts: Ints, rows: Ints, channels: Singles) -> Floats:
        """The channels of these rows, by bin and context."""
        n_contexts = 1 if contexts is self.no_context else contexts.max() + 1
        sums = np.zeros((self.columns[column].size, n_contexts, channels.shape[1]))
        _summed(self.bins[column], contexts, rows, channels, sums)
        return sums

    def best(self, column: int, sums: Floats, bins: Longs) -> Cut | None:
        """Of these rising bins, with the gain summed over the contexts. None if only one bin has rows."""
        weights, binning = sums[:, :, 0].sum(axis=1), self.columns[column]
        if len(filled := bins[weights[bins] > 0]) < 2:
            return None
        if binning.ordered:  # missing values are tried at both ends
            orders = [filled, np.roll(filled, 1)] if filled[-1] == binning.size - 1 else [filled]
            freedom = np.log(len(filled) - 1) / 2
        else:
            orders, freedom = [filled[_by_label(sums[filled])]], _SORTED_SHARE * (len(filled) - 2)
        gain, end, order = max(((*_best_end(sums, own), own) for own in orders), key=lambda found: found[0])

        # Bins without rows join the larger side, but a threshold lies midway between those with rows.
        first, second, missing = order[:end], order[end:], binning.size - 1
        left = np.full(binning.size, weights[first].sum() >= weights[second].sum())
        left[first], left[second] = True, False
        if binning.ordered and first[-1] == missing:
            left = np.arange(binning.size) < missing
        elif binning.ordered:
            last = missing if second[0] == missing else (first[-1] + second[0] - 1) // 2
            left[:missing] = np.arange(missing) <= last
        return Cut(gain - 2 * freedom, column, (bins[left[bins]], bins[~left[bins]]))

    def condition(self, column: int, bins: Longs) -> Condition:
        """What the values in these rising bins meet."""
        binning, levels = self.columns[column], self.table.levels[column]
        values, missing = binning.values, bool(bins[-1] == binning.size - 1)
        own = Condition(self.table.names[column], missing=missing, gaps=binning.has_gaps)
        if not len(bins := bins[: len(bins) - missing]):
            return replace(own, categories=())
        open_ended = bool(bins[-1] == len(values))
        if levels is None:
            above = float(values[bins[0] - 1]) if bins[0] else None
            return replace(own, above=above, up_to=None if open_ended else float(values[bins[-1]]))
        listed = np.setdiff1d(np.arange(len(values)), bins) if open_ended else bins
        names = sorted(levels[int(index)] for index in values[listed])
        return replace(own, categories=tuple(names), others=open_ended)
