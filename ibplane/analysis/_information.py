"""The mutual information between two arrays."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning import RankScores, principal_axes
from ibplane._references import built_in_posteriors
from ibplane._samples import (
    DataTable,
    Fold,
    Labelled,
    Samples,
    Target,
    Texts,
    Vectors,
    array_cells,
    as_array,
    as_samples,
    frame_cells,
    is_frame,
    make_folds,
    numbered,
    seed_of,
    sorted_ids,
)
from ibplane._threads import one_blas_thread
from ibplane._types import Floats, Longs
from ibplane.analysis.held_out._bootstrap import interval
from ibplane.analysis.held_out._scoring import Scorer
from ibplane.datasets import as_corpus
from ibplane.estimators import LARGEST_BLOCK, fit_whole, ids_of, pair_ratios, pooling_weights, row_hashes

_FOLDS, _LEAST_ROWS = 5, 30
_MOST_ROWS = 64_000, 8_000  # to fit and to validate
_SAMPLED_ROWS = 400_000  # so many give an interval of about 0.01 bits each way, which is less than the bias
_SPARSE_AXES = 256  # the mixtures see a wider sparse matrix by so many of its principal axes
_ROWS_PER_CLASS = 10  # on average, for numbers or rows of them to count as classes
_FEW_CLASSES = 20  # in so few, a model gains nothing by knowing their order
_MOST_CLASSES = 256  # more distinct numbers are measurements
_NEAR_BITS = 2.5  # below the ceiling, where it begins to cost 0.1 bits


class Information(float):
    """What `mutual_information` returns: a float, in bits, that is a lower bound in expectation.

    Attributes
    ----------
    interval : tuple of float
        The 95% interval of that bound.
    ceiling : float
        The most bits that these rows could show.

    Examples
    --------
    >>> coins = np.random.default_rng(0).integers(2, size=500)
    >>> bits = mutual_information(coins, coins)
    >>> round(bits, 1), round(bits.ceiling, 1)
    (1.0, 1.0)
    """

    interval: tuple[float, float] = (0.0, 0.0)
    ceiling: float = 0.0

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<at least {self:.3f} bits (95% interval {low:.3f} to {high:.3f})>"

    def __str__(self) -> str:
        return str(float(self))


def _matrix(given: Any) -> Any:
    """An array, a tensor or a sequence, with a row for each sample."""
    if np.ma.isMaskedArray(given):
        given = np.ma.filled(given.astype(float if given.dtype.kind in "biuf" else object), np.nan)
    if hasattr(given, "shape"):
        cells = as_array(given) if hasattr(given, "detach") else np.asarray(given)
    else:
        cells = np.array(list(given) if isinstance(given, Iterator) else given, object)
    if cells.ndim not in (1, 2) or not cells.size or cells.dtype.kind == "c":
        raise ValueError(
            f"give a real value or a row of them for each sample, not {cells.dtype} of shape {cells.shape}"
        )
    cells = cells.reshape(len(cells), -1)
    if cells.dtype.kind == "f" and np.isinf(cells).any():
        row = np.isinf(cells).any(axis=1).argmax() + 1
        raise ValueError(f"row {row} is infinite; give a number, or NaN for a missing one")
    return cells


def _samples(given: Any) -> Samples:
    """Unlike the X of an analysis, this may be one plain column, and an array may have gaps or classes."""
    if sparse.issparse(given) or isinstance(given, Texts | DataTable | Vectors):
        return as_samples(given)
    given = given.to_frame() if hasattr(given, "to_frame") else given  # a series may declare categories
    if not is_frame(given):
        given = _matrix(given)
        if given.dtype.kind in "biuf" and not np.isnan(given).any():
            return as_samples(given)
    columns = frame_cells(given) if is_frame(given) else array_cells(given)
    kinds = {cells.kind for cells in columns if cells.floats is None}
    if len(columns) == 1 and kinds & {"text", "id", "vector"}:
        return as_samples(columns[0].values if "vector" in kinds else columns[0].texts)
    if is_frame(given) and kinds & {"text", "vector"}:  # read as an analysis would, for which any labels do
        return as_corpus(given, np.arange(len(given)) % 2).labelled().samples
    return DataTable.of(given)


@dataclass(frozen=True, eq=False)
class _Side:
    samples: Samples  # as the reference takes them
    scores: Any  # the normal scores of the columns that vary; None for texts
    label: Target | None  # if it is one column, or has few distinct rows

    @classmethod
    def of(cls, samples: Samples, rng: np.random.Generator) -> "_Side":
        if isinstance(samples, Texts):
            return cls(samples, None, None)
        scores, modelled = samples.views()["vectors"].plain(), samples
        if sparse.issparse(scores) and scores.shape[1] > _SPARSE_AXES:
            scores = scores @ principal_axes(scores.astype(np.float32), _SPARSE_AXES, rng, centre=True)[0]
        elif isinstance(samples, Vectors):
            values = scores.toarray() if sparse.issparse(scores) else scores
            scores = RankScores.of_all(values)(values).astype(np.float32, copy=False)
            modelled = Vectors(scores)
        varies = np.ptp(scores, axis=0) > 0
        scores = scores if varies.all() else scores[:, varies]
        return cls(modelled, scores, _label(samples, scores))

    @property
    def is_classes(self) -> bool:
        return self.label is not None and not self.label.ordered


def _label(samples: Samples, scores: Floats) -> Target | None:
    """Only which values are equal, and their order, decide it; so no rising function changes it."""
    if samples.dimensions == 1 and not sparse.issparse(samples.plain()):
        column = np.asarray(samples.plain(), np.float64)[:, 0]
        # A missing value is one more value, below the others.
        distinct, labels = np.unique(np.nan_to_num(column, nan=-np.inf), return_inverse=True)
        is_words = isinstance(samples, DataTable) and samples.levels[0] is not None
        is_classes = (
            is_words
            or len(distinct) <= _FEW_CLASSES
            or (len(distinct) * _ROWS_PER_CLASS <= len(column) and len(distinct) <= _MOST_CLASSES)
        )
        return Target(distinct, labels) if is_classes else Target.of(labels, "number")
    patterns = ids_of(row_hashes((scores + 0).view(np.int32)))
    if patterns.max() < min(len(patterns) / _ROWS_PER_CLASS, _MOST_CLASSES):
        return Target(np.arange(patterns.max() + 1), patterns)
    return None


def _counted(x: _Side, y: _Side, groups: Longs | None) -> Labelled:
    """The rows with their copies. A class is no copy, and one number recurs by chance unless y does too."""
    target = y.label or Target(np.zeros(1), np.zeros(len(x.samples), np.int64))
    told_by = x.samples
    if x.label is not None and x.label.ordered:
        told_by = Vectors(np.hstack([x.scores, y.scores]))
    data = Labelled(told_by, target, numbered(told_by.keys()), groups)
    one_class_column = x.is_classes and x.samples.dimensions == 1
    return replace(data.counting("draws" if one_class_column else "shared"), samples=x.samples)


def _mixture_ratios(x: Floats, y: Floats, fold: Fold, rng: np.random.Generator) -> Floats:
    order = rng.permutation(len(fold.test))
    rows = np.concatenate([fold.fit, rng.permutation(fold.validation), fold.test[order]])
    ratios = pair_ratios(x[rows], y[rows], len(fold.fit), len(rows) - len(order), rng)
    return ratios[np.argsort(order)]


def _reference_ratios(data: Labelled, folds: list[Fold], rng: np.random.Generator) -> Floats:
    """p(y|x) / p(y) of each test row."""
    posteriors, scorer = [], Scorer(data, folds, rng)
    for fold in folds:
        rows, flexible = np.append(fold.fit, fold.validation), True
        if isinstance(data.samples, Vectors):  # where the flexible models are slow, and often needless
            flexible = fit_whole(data.samples.values[rows], data.target.take(rows), len(fold.fit)).flexible
        posteriors.append(built_in_posteriors(data, fold, rng, flexible))
    return np.exp2(scorer.gains(scorer.target.loss(np.vstack(posteriors))))


def _pooled(ratios: Floats, units: Longs, rng: np.random.Generator) -> Floats:
    """A weighted mean of the ratios. Each half of the units gets the weights that suit the other half."""
    halves, pooled = rng.permutation(units.max() + 1)[units] % 2 == 0, np.empty(len(units))
    for half in (halves, ~halves):
        pooled[half] = pooling_weights(ratios[:, ~half][:, : _MOST_ROWS[0]]) @ ratios[:, half]
    return pooled * (1 - 1 / len(pooled)) + 1 / len(pooled)  # which caps what one mistake can cost


def mutual_information(
    x: Any, y: Any, groups: Any = None, rng: int | np.random.Generator | None = 0
) -> Information:
    """How much two arrays tell about each other, in bits.

    Models are fitted on some rows and scored on the others. So the estimate is in expectation a lower bound,
    and can fall a little below 0. It warns if it comes near the most that these rows could show.

    Parameters
    ----------
    x, y : array of shape (n,) or (n, d), or a data frame
        Numbers, classes or both; values may be missing. If one side is a single column, the other may also
        be texts.
    groups : array of shape (n,), optional
        The rows of one group, such as a patient, are never both fitted on and scored.
    rng : int, Generator or None
        Seeds the folds and the models.

    Returns
    -------
    Information
        A float, with its 95% `interval` and its `ceiling`.

    Examples
    --------
    The sign of y is random, so it is not correlated with x. The truth is 0.59 bits.

    >>> x, noise, sign = np.random.default_rng(0).normal(size=(3, 2000))
    >>> bits = mutual_information(x, 0.9 * x * np.sign(sign) + 0.19**0.5 * noise)
    >>> bits.interval[0] < 0.59 < bits.interval[1]
    True
    """
    given = []
    for name, side in (("x", x), ("y", y)):
        try:
            given.append(_samples(side))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    n, members = len(given[0]), None if groups is None else sorted_ids(groups, "groups")[1]
    for name, other in (("y", given[1]), ("groups", members)):
        if other is not None and len(other) != n:
            raise ValueError(f"x has {n:,} rows and {name} has {len(other):,}; give them the same rows")
    if n < _LEAST_ROWS:
        raise ValueError(f"there are {n} rows, too few to hold some out; give at least {_LEAST_ROWS}")
    if members is not None and members.max() + 1 < _FOLDS:
        raise ValueError(
            f"there are {members.max() + 1} groups, too few to hold some out; give at least {_FOLDS}"
        )
    generator = np.random.default_rng(seed_of(rng))
    if n > _SAMPLED_ROWS:
        rows = np.sort(generator.choice(n, _SAMPLED_ROWS, replace=False))
        given = [samples.take(rows) for samples in given]
        members = None if members is None else members[rows]
    with one_blas_thread():
        # The side that is most like a label comes second: classes before a number, and few before many.
        sides = [_Side.of(samples, generator) for samples in given]
        sides.sort(key=lambda side: (side.is_classes, 1 / side.label.n_classes if side.label else 0))
        return _estimate(sides[0], sides[1], members, generator)


def _estimate(x: _Side, y: _Side, groups: Longs | None, rng: np.random.Generator) -> Information:
    if any(side.scores is not None and not side.scores.size for side in (x, y)):
        return Information(0)  # a constant tells nothing
    if y.label is None and (x.scores is None or y.scores is None):
        raise ValueError("texts can only be paired with one column; turn them into vectors first")
    data = _counted(x, y, groups)
    folds = [fold.thinned(*_MOST_ROWS, rng) for fold in make_folds(data, _FOLDS, rng)[0]]
    scorer = Scorer(data, folds, rng)
    ratios, ceiling = [np.ones(len(scorer.rows))], scorer.label_entropy
    # Between two columns of numbers, the reference would only repeat the mixtures.
    if y.label is not None and (y.is_classes or x.label is None):
        ratios.append(_reference_ratios(data, folds, rng))
    # Recurring numbers, such as ages, are classes whose order may matter.
    if y.label is not None and y.is_classes and y.label.n_classes > _FEW_CLASSES and x.label is None:
        ratios.append(_reference_ratios(replace(data, target=Target.of(data.labels, "number")), folds, rng))
    if x.scores is not None and not (y.is_classes and data.target.n_classes <= _FEW_CLASSES):
        ratios.append(np.concatenate([_mixture_ratios(x.scores, y.scores, fold, rng) for fold in folds]))
        if not y.is_classes:
            ceiling = np.log2(min(len(scorer.rows) / len(folds), LARGEST_BLOCK))
    gains = np.log2(_pooled(np.array(ratios), scorer.units, rng))
    bits = Information(gains.mean())
    low, high = interval(scorer.replicates(gains)).clip(max=max(ceiling, bits)).tolist()
    bits.interval, bits.ceiling = (low, high), float(ceiling)
    if not y.is_classes and bits > max(ceiling - _NEAR_BITS, ceiling / 2):
        warnings.warn(
            f"{bits:.2f} bits is near the ceiling of {ceiling:.2f} bits that these rows can show, so the "
            "true information may be much higher",
            stacklevel=3,
        )
    return bits
