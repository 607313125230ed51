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
_ROUNDS = 6  # of power iteration; an axis that needs more is hardly better than the next


@kernel
def _summed(bins: Ints, contexts: Ints, rows: Ints, channels: Singles, sums: Floats) -> None:
    """Add each row's channels, which are its curvature and its slopes, to the cell of its bin and context."""
    for at, row in enumerate(rows):
        cell = sums[bins[row], contexts[row]]
        for channel in range(len(cell)):
            cell[channel] += channels[at, channel]


@kernel(error_model="numpy")
def _best_ends(sums: Floats, order: Longs, starts: Longs, gains: Floats, ends: Longs) -> None:
    """For each span of `order`, the greatest gain of a cut, and the place in `order` after its left side.

    A side is worth slope² / curvature. A cut changes the gain only in the contexts where its bin has rows.
    """
    n_contexts, n_channels = sums.shape[1:]
    left, total = np.zeros((n_contexts, n_channels)), np.zeros((n_contexts, n_channels))
    gained = np.zeros(n_contexts)
    for span in range(len(gains)):
        left[:], total[:], gained[:] = 0.0, 0.0, 0.0
        for at in range(starts[span], starts[span + 1]):
            for context in range(n_contexts):
                for channel in range(n_channels):
                    total[context, channel] += sums[order[at], context, channel]
        gains[span] = -np.inf
        for at in range(starts[span], starts[span + 1] - 1):
            gain = 0.0
            for context in range(n_contexts):
                if sums[order[at], context, 0] > 0:
                    for channel in range(n_channels):
                        left[context, channel] += sums[order[at], context, channel]
                    weight, whole = left[context, 0], total[context, 0]
                    on_left = on_right = unsplit = 0.0
                    for channel in range(1, n_channels):
                        part, all_of = left[context, channel], total[context, channel]
                        on_left, on_right = on_left + part**2, on_right + (all_of - part) ** 2
                        unsplit += all_of**2
                    split = on_left / (weight + _RIDGE) + on_right / (whole - weight + _RIDGE)
                    gained[context] = split - unsplit / (whole + _RIDGE) - 2 if weight < whole else 0.0
                gain += gained[context]
            if gain > gains[span]:
                gains[span], ends[span] = gain, at + 1


@dataclass(frozen=True, eq=False)
class Cuts:
    """The best cut of each level of one column."""

    column: int
    ordered: bool
    places: Longs  # the level of each bin
    weights: Floats  # of each bin
    order: Longs  # the bins that have rows, level by level
    starts: Longs  # where each level starts in `order`
    ends: Longs  # where the first side of its cut ends
    gains: Floats  # summed over the contexts; minus infinity where only one bin has rows

    def sides(self, level: int) -> tuple[Longs, Longs]:
        """The bins of each. Those without rows join the larger side, but a threshold lies midway."""
        first = self.order[self.starts[level] : self.ends[level]]
        second = self.order[self.ends[level] : self.starts[level + 1]]
        size, missing = len(self.places), len(self.places) - 1
        left = np.full(size, self.weights[first].sum() >= self.weights[second].sum())
        left[first], left[second] = True, False
        if self.ordered and first[-1] == missing:
            left = np.arange(size) < missing
        elif self.ordered:
            last = missing if second[0] == missing else (first[-1] + second[0] - 1) // 2
            left[:missing] = np.arange(missing) <= last
        own = self.places == level
        return np.flatnonzero(own & left), np.flatnonzero(own & ~left)


def _by_label(sums: Floats, levels: Longs, firsts: Longs) -> Floats:
    """Each category's place along the direction in which the slopes of its level's categories differ most.

    The categories come level by level, and `firsts` says where each level starts.
    """
    weights, totals = sums[:, :, :1], np.add.reduceat(sums, firsts)
    slopes = sums[:, :, 1:] - weights * (totals[:, :, 1:] / (totals[:, :, :1] + _RIDGE))[levels]
    roots = np.sqrt(weights.sum(axis=(1, 2)) + _RIDGE)
    scaled = slopes.reshape(len(sums), -1) / roots[:, None]
    if scaled.shape[1] == 1:
        return scaled[:, 0] / roots
    # Power iteration finds the first principal axes of all levels at once, from their longest rows.
    axes = scaled[np.lexsort((-np.einsum("nd,nd->n", scaled, scaled), levels))[firsts]]
    for _ in range(_ROUNDS):
        along = np.einsum("nd,nd->n", scaled, axes[levels])
        axes = np.add.reduceat(scaled * along[:, None], firsts)
    return along / roots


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

    def cuts(self, column: int, places: Longs, contexts: Ints, rows: Ints, channels: Singles) -> Cuts:
        """Of the levels that `places` gives the bins, by the channels of these rows within each context."""
        binning, n_contexts = self.columns[column], 1 if contexts is self.no_context else contexts.max() + 1
        sums = np.zeros((binning.size, n_contexts, channels.shape[1]))
        _summed(self.bins[column], contexts, rows, channels, sums)
        weights = sums[:, :, 0].sum(axis=1)
        filled = weights.nonzero()[0]
        order = filled[places[filled].argsort(kind="stable")]
        starts = places[order].searchsorted(np.arange(places.max() + 2))
        choices = np.maximum(starts[1:] - starts[:-1] - 1, 1)
        if not binning.ordered and choices.max() > 1:
            order = order[np.lexsort((_by_label(sums[order], places[order], starts[:-1]), places[order]))]
        gains, ends = np.empty(len(starts) - 1), np.zeros(len(starts) - 1, np.int64)
        _best_ends(sums, order, starts, gains, ends)
        if binning.ordered and weights[-1]:  # Missing values are tried at both ends of their level.
            level, turned, gain, end = places[-1], order.copy(), np.empty(1), np.zeros(1, np.int64)
            span = np.s_[starts[level] : starts[level + 1]]
            turned[span] = np.roll(order[span], 1)
            _best_ends(sums, turned, starts[level : level + 2], gain, end)
            if gain[0] > gains[level]:
                order, gains[level], ends[level] = turned, gain[0], end[0]
        freedom = np.log(choices) / 2 if binning.ordered else _SORTED_SHARE * (choices - 1)
        return Cuts(column, binning.ordered, places, weights, order, starts, ends, gains - 2 * freedom)

    def uncut(self, column: int) -> Longs:
        """The `places` of a column that has one level."""
        return np.zeros(self.columns[column].size, np.int64)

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
