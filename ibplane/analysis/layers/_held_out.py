"""The held-out estimator of layers: which rows are copies, the folds, and the scores."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._samples import CROSS_FIT_SAMPLES, Labelled, Samples, Target, Vectors, make_folds, numbered
from ibplane._types import Longs
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.held_out._scoring import Scorer
from ibplane.analysis.layers._inputs import input_code
from ibplane.analysis.layers._snapshots import Activity
from ibplane.estimators import Bins, as_codes, estimate_held_out, extents, held_out_lengths, whole_numbers
from ibplane.schemes import FoldRows

FOLDS, _FEWER_FOLDS = 5, 2
# Learning a weight costs half a nat. With this many samples for each weight, a linear decoder loses only
# 0.003 bits to the fewer fitting rows of two folds. Trees need thousands of samples at any width.
_AMPLE_PER_WEIGHT, _AMPLE = 200, 4000
# With ample samples a gain shows early. Waiting for 20 trees found only 0.003 bits more in tanh layers.
_IDLE_TREES = 10
_MOST_COPIES = 10  # of the average sample; past that, equal rows are a few states that recur
# A unit's bulk lies between these quantiles. Its bins reach beyond the bulk by this share of its width,
# which for a Gaussian is 4.1 standard deviations from the mean, so that only outliers fall outside.
_BULK, _REACH = (0.05, 0.95), 0.75


def bins_without_outliers(values: Activity, count: int) -> Bins:
    """Equal bins over each unit's own activity. An outlier goes to an end bin, and widens none."""
    low, high = np.quantile(values, _BULK, axis=0).astype(np.float64)
    least, greatest = extents(values)
    # A unit that mostly rests at one value, as a ReLU does at 0, is judged by its other values.
    for unit in np.flatnonzero((low == high) & (least < greatest)):
        column, rest = values[:, unit], low[unit]
        ends = [rest, *np.quantile(column[column != rest], _BULK, method="nearest")]
        low[unit], high[unit] = min(ends), max(ends)
    reach = _REACH * (high - low)
    return Bins(np.maximum(low - reach, least), np.minimum(high + reach, greatest), count)


def _copies_by_activity(layers: Collection[Activity], rows: Longs) -> Longs:
    """Equal for copies of one sample, which are known by real activity that is equal in every layer.

    Whole numbers agree by chance, and so do the many samples that leave every unit dead or saturated.
    """
    if all(map(whole_numbers, layers)):
        return rows
    patterns = numbered(zip(*(Vectors(values).keys() for values in layers), strict=True))
    if (patterns.max() + 1) * _MOST_COPIES < len(rows):
        return rows
    common = np.bincount(patterns)[patterns] > max(_MOST_COPIES, len(rows) / 100)
    return numbered(np.where(common, len(rows) + rows, patterns).tolist())


def counted_rows(
    target: Target, groups: Longs | None, inputs: Samples | None, first: Collection[Activity], repeats: str
) -> Labelled:
    """The rows with their copies, which the inputs show or else the `first` snapshot's layers."""
    rows = np.arange(len(target))
    alone = Labelled(Vectors(rows[:, None]), target, rows, groups)
    if repeats == "draws":
        return alone
    if inputs is None:
        return replace(alone, identities=_copies_by_activity(first, rows))
    return Labelled(inputs, target, numbered(inputs.keys()), groups).counting(repeats)


def fold_count(data: Labelled, width: int) -> int:
    """Fewer folds for a layer that has ample samples, unless so many that only one fold is scored."""
    outputs = 1 if data.target.ordered else data.target.n_classes - 1
    ample = max(_AMPLE, _AMPLE_PER_WEIGHT * width * outputs)
    return (
        _FEWER_FOLDS
        if ample <= len(np.unique(data.units)) and data.identities.max() < CROSS_FIT_SAMPLES
        else FOLDS
    )


class HeldOut:
    """The same folds for every step, so that a path moves only where the layer does."""

    def __init__(self, data: Labelled, seed: int, count: int) -> None:
        rng = np.random.default_rng(seed)
        folds = make_folds(data, count, rng)[0]
        self.folds = [FoldRows.of(fold, data, rng) for fold in folds]
        self.scorer = Scorer(data, folds, rng)
        _ = self.scorer.bootstrap  # drawn now, before threads could race for the generator

    def input_bits(self, inputs: Samples) -> float | None:
        """The inputs' own code length, which bounds H(X) from above; None if they are continuous."""
        code = input_code(inputs, np.unique(self.scorer.data.copies, return_index=True)[1])
        if code is None:
            return None
        lengths = [
            held_out_lengths(replace(code, values=code.values[one.rows]), one.n_fit, one.n_validation)
            for one in self.folds
        ]
        return min(
            float(np.concatenate(lengths).mean()), np.inf if code.stored_bits is None else code.stored_bits
        )

    def __call__(self, values: Activity, count: int, stated: Bins | None) -> dict[str, Any]:
        """Without `stated` bins, each fold finds them from its fitting rows."""
        scorer, tests = self.scorer, []
        idle = _IDLE_TREES if len(self.folds) == _FEWER_FOLDS else None
        for fold in self.folds:
            rows = values[fold.rows]
            levels = (stated or bins_without_outliers(rows[: fold.n_fit], count)).cut(rows)[0]
            code = replace(as_codes(levels), stored_bits=rows.shape[1] * float(np.log2(count)), ordered=True)
            test, _ = estimate_held_out(
                code, fold.target, fold.n_fit, fold.n_validation, flexible=True, idle_trees=idle
            )
            tests.append([test.code_length, test.label_loss, test.correct])
        lengths, losses, correct = np.hstack(tests)
        gains = scorer.gains(losses)
        low, high = interval(scorer.replicates(gains))
        return {
            "complexity": lengths.mean(),
            "relevance": gains.mean(),
            "relevance_low": low,
            "relevance_high": high,
            **scorer.target.quality(correct.mean()),
        }
