"""The held-out estimator of layers: which rows are copies, the folds, and the scores."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ibplane._samples import CROSS_FIT_SAMPLES, Labelled, Samples, Target, Vectors, make_folds, numbered
from ibplane._types import Floats, Longs
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.held_out._measuring import FoldRows, measure
from ibplane.analysis.held_out._scoring import Scorer
from ibplane.analysis.layers._inputs import input_code
from ibplane.analysis.layers._snapshots import Activity
from ibplane.estimators import as_codes, held_out_lengths, whole_numbers

_FOLDS, _FEWER_FOLDS = 5, 2
# Learning a weight costs half a nat. With this many samples for each weight, a linear decoder loses only
# 0.003 bits to the fewer fitting rows of two folds. Trees need thousands of samples at any width.
_AMPLE_PER_WEIGHT, _AMPLE = 200, 4000
# With ample samples a gain shows early. Waiting for 20 trees found only 0.003 bits more in tanh layers.
_IDLE_TREES = 10
_MOST_COPIES = 10  # of the average sample; past that, equal rows are a few states that recur


def _few_states(patterns: Longs) -> bool:
    return bool((patterns.max() + 1) * _MOST_COPIES < len(patterns))


def _copies_by_activity(layers: list[Activity]) -> Longs:
    """Equal for copies of one sample, which are known by real activity that is equal in every layer.

    Whole numbers agree by chance, and so do the many samples that leave every unit dead or saturated.
    """
    rows = np.arange(len(layers[0]))
    if all(map(whole_numbers, layers)):
        return rows
    patterns = numbered(zip(*(Vectors(values).keys() for values in layers), strict=True))
    if _few_states(patterns):
        return rows
    common = np.bincount(patterns)[patterns] > max(_MOST_COPIES, len(rows) / 100)
    return numbered(np.where(common, len(rows) + rows, patterns).tolist())


def counted_rows(
    target: Target, groups: Longs | None, inputs: Samples | None, first: list[Activity], repeats: str
) -> Labelled:
    """The rows with their copies, which the inputs show or else the `first` snapshot's layers."""
    rows = np.arange(len(target))
    alone = Labelled(Vectors(rows[:, None]), target, rows, groups)
    if repeats == "draws":
        return alone
    if inputs is None:
        return replace(alone, identities=_copies_by_activity(first))
    identities = numbered(inputs.keys())
    return (
        alone if _few_states(identities) else Labelled(inputs, target, identities, groups).counting(repeats)
    )


def fold_count(data: Labelled, width: int) -> int:
    """Fewer folds for a layer that has ample samples, unless so many that only one fold is scored."""
    outputs = 1 if data.target.ordered else data.target.n_classes - 1
    ample = max(_AMPLE, _AMPLE_PER_WEIGHT * width * outputs)
    return (
        _FEWER_FOLDS
        if ample <= len(np.unique(data.units)) and data.identities.max() < CROSS_FIT_SAMPLES
        else _FOLDS
    )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The same folds for every step, so that a path moves only where the layer does."""

    scorer: Scorer
    folds: list[FoldRows]

    @classmethod
    def of(cls, data: Labelled, seed: int, count: int = _FOLDS) -> Self:
        folds = make_folds(data, count, rng := np.random.default_rng(seed))[0]
        rows, scorer = [FoldRows.of(fold, data, rng) for fold in folds], Scorer(data, folds, rng)
        _ = scorer.bootstrap  # drawn now, before threads could race for the generator
        return cls(scorer, rows)

    def _mean(self, by_fold: list[Floats]) -> float:
        return float(self.scorer.mean(np.concatenate(by_fold)))

    def input_bits(self, inputs: Samples) -> float | None:
        """The inputs' own code length, which bounds H(X) from above; None if they are continuous."""
        code = input_code(inputs, np.unique(self.scorer.data.copies, return_index=True)[1])
        if code is None:
            return None
        lengths = [
            held_out_lengths(replace(code, values=code.values[one.rows]), one.n_fit, one.n_validation)
            for one in self.folds
        ]
        return min(self._mean(lengths), np.inf if code.stored_bits is None else code.stored_bits)

    def __call__(self, levels: Any, count: int) -> dict[str, Any]:
        """The fields of a `Point`, of a layer's activity in `count` bins."""
        codes = replace(as_codes(levels), stored_bits=levels.shape[1] * float(np.log2(count)), ordered=True)
        scorer, idle = self.scorer, _IDLE_TREES if len(self.folds) == _FEWER_FOLDS else None
        folds = [measure([codes.take(one.rows)], one, flexible=True, idle_trees=idle) for one in self.folds]
        gains = scorer.gains(np.concatenate([fold.label_loss[:, 0] for fold in folds]))
        low, high = interval(scorer.replicates(gains, len(folds))).tolist()
        return {
            "complexity": self._mean([fold.code_length[:, 0] for fold in folds]),
            "relevance": float(scorer.mean(gains)),
            "relevance_low": low,
            "relevance_high": high,
            **scorer.target.quality(self._mean([fold.correct[:, 0] for fold in folds]), scorer.weights),
        }
