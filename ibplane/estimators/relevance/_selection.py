"""Held-out relevance: a calibrated decoder of the label from the code."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._learning import Logistic, blend, calibrate, fit_probe, smoothed_prior, tallies
from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import (
    SPARSE_SHARE,
    Reading,
    as_levels,
    depth_of,
    indicators,
    is_bits,
    size_of,
    spread_over,
)

_RIDGES = np.array([8, 0.5])
_TOLERANCE = 2e-4
_MANY_CLASSES = 16  # beyond these, a weight has less data of its own class and the ridges are halved
_TABLE_PRIORS = np.array([[256.0], [64], [16], [4], [1]])  # how many rows the logistic model is worth
# A more flexible decoder must gain this many nats in all on the validation rows, or luck would pick it.
_MARGIN = 1.0
_CHEAP_CELLS = 2**17  # set in all rows, for a model that is fitted whatever it promises
_CHEAP_BITS = 2**22  # in the fitting rows, for a second model beside the most promising
_SCREENED_CELLS = 2**21
_NARROW = 48  # columns, up to which dense products are faster at any density
_CLEARLY = 1.1  # times the promise of a reading with fewer columns


def _promise(features: Any, labels: Longs) -> float:
    """Roughly what a ridge model gains from these columns: S^2 / (S + d), if chi-squared is S + d."""
    n, sizes = len(labels), np.bincount(labels)
    by_class = tallies(labels, len(sizes)).T.tocsr()
    if sparse.issparse(features):  # an indicator for every value of every variable
        sums = (by_class @ features).tocoo()
        totals = np.bincount(sums.col, sums.data)
        statistic = n * (sums.data**2 / (sizes[sums.row] * totals[sums.col])).sum() - totals.sum()
        columns = int(np.count_nonzero(totals)) - features.nnz // n
    else:
        centred = features - features.mean(axis=0, dtype=np.float32)
        squares = np.maximum(np.einsum("nd,nd->d", centred, centred), 1e-9)
        statistic = n * (1 / np.maximum(sizes, 1)) @ (by_class @ centred) ** 2 @ (1 / squares)
        columns = len(squares)
    degrees = columns * (np.count_nonzero(sizes) - 1)
    return max(statistic - degrees, 0) ** 2 / max(statistic, 1)


def _chosen(values: Any, ways: list[Reading], labels: Longs) -> tuple[list[Reading], bool]:
    """The readings that deserve a linear model, and whether the columns as categories do."""
    if len(ways) == 1 and size_of(values) <= _CHEAP_CELLS:
        return ways, True
    rows = spread_over(np.arange(len(labels)), max(_SCREENED_CELLS // max(values.shape[1], 1), 500))
    sample, labels = values[rows], labels[rows]
    levels = as_levels(sample)
    sizes: dict[Reading, int] = {as_levels: levels.size}
    gains: dict[Reading, float] = {as_levels: _promise(levels, labels)}
    for read in ways:
        if read is not as_levels:
            features = read(sample)
            sizes[read], gains[read] = features.size, _promise(features, labels)
    highest, by_size = max(gains.values()), sorted(sizes, key=sizes.__getitem__)
    linear = [next(read for read in by_size if _CLEARLY * gains[read] >= highest)]
    # The promise is rough, so the columns as they stand and the finest fields get the benefit of the doubt.
    for read in dict.fromkeys([as_levels, by_size[-1]]):
        if read not in linear and gains[read] >= highest / 2 and sizes[read] <= _CHEAP_BITS:
            linear.append(read)
    if size_of(values) <= _CHEAP_CELLS or is_bits(levels):
        return linear, True
    # Fields that repeat each other inflate their promise, so categories are weighed against the levels.
    every_value = indicators(levels + np.uint16(1)).bits
    return linear, _promise(every_value, labels) > _CLEARLY * gains[as_levels]


def _of_indicators(bits: Any, ids: Longs, labels: Longs, n_fit: int, prior: Floats) -> Floats:
    """Logistic regression on bits, dense or sparse, in which equal codes share a row.

    A blend of a strong and a weak ridge is as good as a search for the best, and cheaper.
    """
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(ids[:n_fit]), prepend=-1))
    set_bits = size_of(bits) / len(ids)
    if bits.shape[1] > n_fit:  # such as hashed features, of which most never occur
        bits = bits[:, np.ravel(bits[:n_fit].sum(axis=0)) > 0]
    if sparse.issparse(bits) and bits.shape[1] <= _NARROW:
        bits = bits.toarray()
    counts, rest = tallies(labels[:n_fit], len(prior), ids[:n_fit]), bits[n_fit:]
    strong, weak = _RIDGES / (2 if len(prior) > _MANY_CLASSES else 1)
    ridges = [strong * max(set_bits / 16, 1), weak] if bits.shape[1] > 8 else [weak]
    model = Logistic(bits[firsts], counts, tolerance=_TOLERANCE)
    logits = [model.fit(ridge).logits(rest) for ridge in ridges]
    if len(logits) == 1:
        return logits[0]
    validation = labels[n_fit:]
    return calibrate([one[: len(validation)] for one in logits], validation, prior, doubt=0).logits(logits)


def _logits(
    codes: Codes, values: Any, ways: list[Reading], labels: Longs, n_fit: int, prior: Floats
) -> Iterator[Floats]:
    """Logits of the rows after the fitting rows, from each reading that may be the best."""

    def probed(features: Any) -> Floats:
        return fit_probe(features, labels, len(prior), n_fit).logits(features[n_fit:])

    def categorical(features: Any) -> Floats:
        narrow = not sparse.issparse(features) and is_bits(features) and features.shape[1] <= _NARROW
        bits = features.astype(np.float32) if narrow else indicators(features).bits
        return _of_indicators(bits, codes.ids, labels, n_fit, prior)

    if codes.vectors is not None:
        yield probed(codes.vectors)
        if (values.nnz if sparse.issparse(values) else values[:n_fit].size * depth_of(values)) > _CHEAP_BITS:
            return
    if sparse.issparse(values):
        yield categorical(values)
        if not is_bits(values):
            yield probed(values)
        return
    linear, as_categories = _chosen(values, ways, labels[:n_fit]) if ways else ([], True)
    for features in (read(values) for read in linear):
        few = features.shape[1] <= _NARROW or size_of(features) < SPARSE_SHARE * features.size
        yield categorical(features) if is_bits(features) and few else probed(features)
    if as_categories and (not is_bits(levels := as_levels(values)) or not linear):
        yield categorical(levels)


def _with_table(belief: Floats, ids: Longs, labels: Longs, n_fit: int) -> Floats:
    """Add the labels seen with each code, if that helps on the validation rows."""
    validation, n_classes = labels[n_fit:], belief.shape[1]
    cells, totals = ids[: len(labels)] * n_classes + labels, np.bincount(ids[:n_fit], minlength=ids.max() + 1)
    known = np.sort(cells[:n_fit])
    hits = np.searchsorted(known, cells[n_fit:], "right") - np.searchsorted(known, cells[n_fit:])
    chances = belief[np.arange(len(validation)), validation]
    scores = np.log(
        (hits + _TABLE_PRIORS * chances) / (totals[ids[n_fit : len(labels)]] + _TABLE_PRIORS)
    ).sum(axis=1)
    if scores.max() < np.log(chances).sum() + _MARGIN:
        return belief
    worth = _TABLE_PRIORS[scores.argmax(), 0]
    counts = sparse.csr_matrix((np.ones(n_fit), (ids[:n_fit], labels[:n_fit])), (len(totals), n_classes))
    return (counts[ids[n_fit:]].toarray() + worth * belief) / (totals[ids[n_fit:], None] + worth)


def decode(
    codes: Codes, values: Any, ways: list[Reading], labels: Longs, n_fit: int, n_classes: int
) -> Floats:
    """p(y|t) of the rows after the fitting rows, from the `labels` of the fitting and the validation rows.

    The decoder is a table of the labels seen with each code, smoothed towards a blend of logistic
    regressions, so it can be any of them.
    """
    prior, validation = smoothed_prior(labels, n_classes), labels[n_fit:]
    logits = list(_logits(codes, values, ways, labels, n_fit, prior))
    kept, calibration = blend([one[: len(validation)] for one in logits], validation, prior, doubt=1 / n_fit)
    belief = calibration.probabilities([logits[member] for member in kept])
    if (untaught := np.bincount(labels[:n_fit], minlength=n_classes) == 0).any():
        belief[:, untaught] = prior[untaught]  # the code says nothing of a class that no model has seen
        belief[:, ~untaught] *= prior[~untaught].sum() / belief[:, ~untaught].sum(axis=1, keepdims=True)
    return _with_table(belief, codes.ids, labels, n_fit)
