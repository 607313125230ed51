"""The label given the bin of one column, or the bins of a few together: counts, smoothed as much as helps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy  # loads ndimage on first use, which only a table makes

from ibplane._learning._calibration import smoothed_prior
from ibplane._learning._table_bins import Binning
from ibplane._samples import Target
from ibplane._types import Floats, Ints, Longs

_WIDTHS = 32, 16, 8, 4, 2, 1  # in bins of the column
_LABEL_WIDTHS = 0.25, 1, 2, 4  # in bins of a numeric label
_WEIGHTS = 4096, 1024, 256, 64, 16, 4, 1  # how many rows the coarser estimate may be worth
_MARGIN = 3.0  # nats that a finer estimate must gain on all checked rows together, or luck would pick it
_LEFT_OUT_ROWS = 1500  # of the fitting rows, each checked against the counts of the others
_COARSE, _FINE = 8, 64  # ranges of a number, between which an association is measured


def _with_neighbours(counts: Floats, width: int) -> Floats:
    """Each bin of numbers also counts the rows of those near it. Missing values have no neighbours."""
    near = (
        scipy.ndimage.gaussian_filter1d(counts[:-1], width, axis=0, mode="constant")
        * width
        * np.sqrt(2 * np.pi)
    )
    return np.vstack([near, counts[-1:]])


def _spread(prior: Floats, width: float) -> Floats:
    """The matrix that spreads each bin of a numeric label over those near it."""
    places = np.arange(len(prior))
    weights = prior * np.exp(-np.square((places - places[:, None]) / width) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _posteriors(bins: Any, n_bins: int, ordered: bool, target: Target, n_fit: int) -> Floats:
    """p(y|bin) starts as p(y), and counts over ever fewer neighbouring bins each refine it if that helps.

    It must help on the validation rows. Those may be too few to choose by, so fitting rows have a say too,
    each with its own count left out. Alone they would be misled by copies of themselves.
    """
    prior, shape = smoothed_prior(target.labels, target.n_classes), (n_bins, target.n_classes)
    cells = np.ravel_multi_index((bins, target.labels), shape)
    counts = np.bincount(cells[:n_fit], minlength=np.prod(shape)).reshape(shape).astype(np.float64)
    left_out = cells[: n_fit : n_fit // _LEFT_OUT_ROWS + 1]
    # Equal cells are checked once. The lowest bit tells a fitting row's cell from a validation row's.
    checked, times = np.unique(np.append(2 * left_out + 1, 2 * cells[n_fit:]), return_counts=True)
    checked, counted = np.divmod(checked, 2)  # `counted` is 1 for a row that is among the counts
    rows, labels = np.unravel_index(checked, shape)
    widths = [width for width in _WIDTHS if ordered and 2 * width < n_bins]
    spreads = [_spread(prior, width) for width in _LABEL_WIDTHS if target.ordered]
    # What a fitting row itself adds to its own cell under each smoothing, which must be taken out again.
    own_counts = [counted * spread[labels, labels] for spread in spreads] or [counted]

    belief, chances = np.broadcast_to(prior, shape), prior[labels]
    for near in (*(_with_neighbours(counts, width) for width in widths), counts):
        tables, totals = [near @ spread for spread in spreads] or [near], near.sum(axis=1)
        hits = np.array([table.flat[checked] - own for table, own in zip(tables, own_counts, strict=True)])
        weights = np.array(_WEIGHTS)[:, None, None]
        finer = (hits.clip(min=0) + weights * chances) / (totals[rows] - counted + weights)
        logs = np.log(finer / chances, dtype=np.float32)
        gains = np.where(logs @ (times * (1 - counted)) > 0, logs @ times, 0)
        if gains.max() > _MARGIN:
            weight, table = np.unravel_index(gains.argmax(), gains.shape)
            belief = (tables[table] + _WEIGHTS[weight] * belief) / (totals[:, None] + _WEIGHTS[weight])
            chances = finer[weight, table]
    return belief * (1 - 1 / len(bins)) + prior / len(bins)  # as `Calibration` hedges


@dataclass(frozen=True, eq=False)
class Counts:
    columns: list[int]
    log_posteriors: Floats  # with an axis for the bins of each column, and one for the label
    gain: float  # over p(y), in nats on all validation rows

    @classmethod
    def fit(
        cls, binnings: Mapping[int, Binning], bins: Mapping[int, Ints], target: Target, n_fit: int
    ) -> Self:
        """Of the columns that `binnings` has, from the fitting rows and then the validation rows."""
        sizes, ordered = [one.size for one in binnings.values()], [one.ordered for one in binnings.values()]
        cells = np.ravel_multi_index([bins[column] for column in binnings], sizes)
        logs = np.log(_posteriors(cells, math.prod(sizes), ordered == [True], target, n_fit))
        labels, prior = target.labels[n_fit:], smoothed_prior(target.labels, target.n_classes)
        gain = float((logs[cells[n_fit:], labels] - np.log(prior[labels])).sum())
        return cls([*binnings], logs.reshape(*sizes, -1), gain)

    def logits(self, bins: Mapping[int, Ints]) -> Floats:
        return self.log_posteriors[tuple(bins[column] for column in self.columns)]


def association(binning: Binning, bins: Ints, target: Target) -> float:
    """Roughly what the column tells. A number's ranges are tried wide for a trend, and narrow for a wave."""
    labels = target.coarse(_COARSE).labels
    if not binning.ordered:
        return _excess_chi_squared(bins, labels)
    return max(_excess_chi_squared(binning.coarse(bins, most)[bins], labels) for most in (_COARSE, _FINE))


def _excess_chi_squared(levels: Any, labels: Longs) -> float:
    """The statistic less its degrees of freedom, which is about 0 for independent ones."""
    of_levels, of_labels = np.bincount(levels), np.bincount(labels)
    counts = np.bincount(levels * np.int64(len(of_labels)) + labels)
    cells = np.flatnonzero(counts)
    expected = of_levels[cells // len(of_labels)] * of_labels[cells % len(of_labels)] / len(labels)
    freedom = (np.count_nonzero(of_levels) - 1) * (np.count_nonzero(of_labels) - 1)
    return float((counts[cells] ** 2 / expected).sum() - len(labels) - freedom)
