"""The label given one column's bin: counts, smoothed as much as the validation rows ask."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # loads ndimage on first use, which only a table makes

from ibplane._learning._calibration import smoothed_prior
from ibplane._learning._table_bins import Binning
from ibplane._samples import Target
from ibplane._types import Floats, Ints

_WIDTHS = 32, 16, 8, 4, 2, 1  # in bins of the column
_LABEL_WIDTHS = 0.25, 1, 2, 4  # in bins of a numeric label
_WEIGHTS = 4096, 1024, 256, 64, 16, 4, 1  # how many rows the coarser estimate may be worth
_MARGIN = 1.0  # nats that a finer estimate must gain on all validation rows together, or luck would pick it
_COARSE = 8  # ranges of a number, between which an association is measured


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


def _posteriors_by_bin(binning: Binning, bins: Ints, target: Target, n_fit: int) -> Floats:
    """p(y|bin), from the fitting rows and then the validation rows.

    It starts as p(y), and counts over ever fewer neighbouring bins each refine it if that helps.
    """
    prior, shape = smoothed_prior(target.labels, target.n_classes), (binning.size, target.n_classes)
    cells = np.ravel_multi_index((bins, target.labels), shape)
    counts = np.bincount(cells[:n_fit], minlength=np.prod(shape)).reshape(shape).astype(np.float64)
    checked, times = np.unique(cells[n_fit:], return_counts=True)
    widths = [width for width in _WIDTHS if binning.ordered and 2 * width < binning.size]
    spreads = [_spread(prior, width) for width in _LABEL_WIDTHS if target.ordered]

    belief, weights = np.broadcast_to(prior, shape), np.array(_WEIGHTS)[:, None]
    for near in (*(_with_neighbours(counts, width) for width in widths), counts):
        tables, totals = [near @ spread for spread in spreads] or [near], near.sum(axis=1)
        coarser, rows = belief.flat[checked], totals[checked // target.n_classes]
        scores = np.array(
            [np.log((own.flat[checked] + weights * coarser) / (rows + weights)) for own in tables]
        )
        table, weight = np.unravel_index((scores @ times).argmax(), scores.shape[:2])
        if (scores[table, weight] - np.log(coarser)) @ times > _MARGIN:
            belief = (tables[table] + _WEIGHTS[weight] * belief) / (totals[:, None] + _WEIGHTS[weight])
    return belief * (1 - 1 / len(bins)) + prior / len(bins)  # as `Calibration` hedges


@dataclass(frozen=True, eq=False)
class OneColumn:
    column: int
    log_posteriors: Floats  # ln p(y|bin)
    gain: float  # over p(y), in nats on all validation rows

    @classmethod
    def fit(cls, column: int, binning: Binning, bins: Ints, target: Target, n_fit: int) -> Self:
        logs, labels = np.log(_posteriors_by_bin(binning, bins, target, n_fit)), target.labels[n_fit:]
        prior = smoothed_prior(target.labels, target.n_classes)
        gain = float((logs[bins[n_fit:], labels] - np.log(prior[labels])).sum())
        return cls(column, logs, gain if gain > _MARGIN else 0.0)


def association(binning: Binning, bins: Ints, target: Target) -> float:
    """Roughly what the column tells: the chi-squared statistic of its counts, less its degrees of freedom."""
    levels = binning.coarse(bins, _COARSE)[bins] if binning.ordered else bins
    labels = target.coarse(_COARSE).labels
    of_levels, of_labels = np.bincount(levels), np.bincount(labels)
    cells, counts = np.unique(levels * np.int64(len(of_labels)) + labels, return_counts=True)
    expected = of_levels[cells // len(of_labels)] * of_labels[cells % len(of_labels)] / len(labels)
    freedom = (np.count_nonzero(of_levels) - 1) * (np.count_nonzero(of_labels) - 1)
    return float((counts**2 / expected).sum() - len(labels) - freedom)
