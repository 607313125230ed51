"""The linear decoders: of the vectors that a code decodes to, and of the code under its best readings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from ibplane._learning import Logistic, Probe, Ranges, fit_ranges, tallies
from ibplane._samples import COARSE_CLASSES
from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import (
    AS_THEY_STAND,
    SPARSE_SHARE,
    Categories,
    FittedReading,
    Reading,
    as_levels,
    dense,
    depth_of,
    indicators,
    is_bits,
    size_of,
    spread_over,
)
from ibplane.estimators.relevance._protocol import Decoder, Training

_RIDGES = np.array([8, 0.5])
_TOLERANCE = 2e-4
_MANY_CLASSES = 16  # beyond these, a weight has less data of its own class and the ridges are halved
_CHEAP_CELLS = 2**17  # set in all rows, for a model that is fitted whatever its screening score
_CHEAP_BITS = 2**22  # in the fitting rows, for a second model beside that of the best screening score
_SCREENED_CELLS = 2**21
_NARROW = 48  # columns, up to which dense products are faster at any density
_CLEARLY = 1.1  # times the screening score of a reading with fewer columns


def _screening_score(features: Any, labels: Longs) -> float:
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


def _chosen(values: Any, readings: list[Reading], labels: Longs) -> tuple[list[Reading], bool]:
    """The readings that deserve a linear model, and whether the columns as categories do."""
    if len(readings) == 1 and size_of(values) <= _CHEAP_CELLS:
        return readings, True
    rows = spread_over(np.arange(len(labels)), max(_SCREENED_CELLS // max(values.shape[1], 1), 500))
    sample, labels = values[rows], labels[rows]
    levels = as_levels(sample)
    sizes: dict[Reading, int] = {AS_THEY_STAND: levels.size}
    gains: dict[Reading, float] = {AS_THEY_STAND: _screening_score(levels, labels)}
    for read in readings:
        if read != AS_THEY_STAND:
            features = read(sample)
            sizes[read], gains[read] = features.size, _screening_score(features, labels)
    highest, by_size = max(gains.values()), sorted(sizes, key=sizes.__getitem__)
    linear = [next(read for read in by_size if _CLEARLY * gains[read] >= highest)]
    # The score is rough, so the columns as they stand and the finest fields get the benefit of the doubt.
    for read in dict.fromkeys([AS_THEY_STAND, by_size[-1]]):
        if read not in linear and gains[read] >= highest / 2 and sizes[read] <= _CHEAP_BITS:
            linear.append(read)
    if size_of(values) <= _CHEAP_CELLS or is_bits(levels):
        return linear, True
    # Fields that repeat each other inflate their score, so categories are weighed against the levels.
    every_value = indicators(levels + np.uint16(1)).bits
    return linear, _screening_score(every_value, labels) > _CLEARLY * gains[AS_THEY_STAND]


def _of_indicators(bits: Any, training: Training) -> Probe:
    """Logistic regression on bits, dense or sparse, in which equal codes share a row.

    A blend of a strong and a weak ridge is as good as a search for the best, and cheaper.
    """
    n_fit, n_classes = training.n_fit, training.target.n_classes
    ids, set_bits = training.codes.ids[:n_fit], size_of(bits) / bits.shape[0]
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))
    bits = dense(bits) if bits.shape[1] <= _NARROW else bits
    model = Logistic(
        bits[firsts],
        tallies(training.fitting_labels, n_classes, ids),
        training.target.scores,
        tolerance=_TOLERANCE,
    )
    strong, weak = _RIDGES / (2 if n_classes > _MANY_CLASSES and not training.target.ordered else 1)
    if bits.shape[1] <= 8:
        return Probe(*model.fit(weak).coefficients(), weak)
    validation, probes, logits = bits[n_fit:], [], []
    for ridge in (strong * max(set_bits / 16, 1), weak):
        probes.append(Probe(*model.fit(ridge).coefficients(), ridge))
        logits.append(model.logits(validation))
    return Probe.blended(probes, training.calibrate(logits))


@dataclass(frozen=True, eq=False)
class VectorProbe:
    """Logistic regression on the vectors that the code decodes to."""

    name: ClassVar[str] = "vector-probe"
    probe: Probe

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        if training.codes.vectors is not None:
            yield cls(training.probe(training.codes.vectors))

    def logits(self, codes: Codes) -> Floats:
        return self.probe.logits(codes.vectors)


@dataclass(frozen=True, eq=False)
class CodeRegression:
    """Logistic regression on the code's own columns, as levels or as categories."""

    name: ClassVar[str] = "code-regression"
    reading: FittedReading | None  # None for a sparse code
    categories: Categories | None  # None where the levels themselves are the features
    probe: Probe

    @classmethod
    def _categorical(cls, reading: FittedReading | None, levels: Any, training: Training) -> Self:
        if not sparse.issparse(levels) and is_bits(levels) and levels.shape[1] <= _NARROW:
            return cls(reading, None, _of_indicators(levels.astype(np.float32), training))
        found = indicators(levels)
        bits, categories = found.bits, None if is_bits(levels) else Categories(found.owner, found.value)
        if bits.shape[1] > training.n_fit:  # such as hashed features, of which most never occur
            used = np.ravel(bits[: training.n_fit].sum(axis=0)) > 0
            bits, categories = bits[:, used], Categories(found.owner[used], found.value[used])
        return cls(reading, categories, _of_indicators(bits, training))

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        values, is_sparse = training.codes.values, sparse.issparse(training.codes.values)
        if training.codes.vectors is not None:
            n_bits = values.nnz if is_sparse else values[: training.n_fit].size * depth_of(values)
            if n_bits > _CHEAP_BITS or not values.shape[1]:
                return
        if is_sparse:
            yield cls._categorical(None, values, training)
            if not is_bits(values):
                yield cls(None, None, training.probe(values))
            return
        labels = training.target.coarse(COARSE_CLASSES).labels[: training.n_fit]
        linear, as_categories = (
            _chosen(values, training.readings, labels) if training.readings else ([], True)
        )
        for reading, levels in (one.fit(values) for one in linear):
            few = levels.shape[1] <= _NARROW or size_of(levels) < SPARSE_SHARE * levels.size
            if is_bits(levels) and few:
                yield cls._categorical(reading, levels, training)
            else:
                yield cls(reading, None, training.probe(levels))
        # Of ordered levels, the trees find whatever a weight for each value would.
        if as_categories and not (linear and training.codes.ordered and training.flexible):
            reading, levels = AS_THEY_STAND.fit(values)
            if not (is_bits(levels) and linear):
                yield cls._categorical(reading, levels, training)

    def logits(self, codes: Codes) -> Floats:
        return self.probe.logits(_features(codes, self.reading, self.categories))


@dataclass(frozen=True, eq=False)
class RangeRegression:
    """For the codes of texts, where they change a numeric label's spread or split it into branches."""

    name: ClassVar[str] = "ranges"
    reading: FittedReading | None
    categories: Categories | None
    ranges: Ranges

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        if not training.target.ordered or not training.shaped or training.flexible:
            return
        for linear in [one for one in earlier if isinstance(one, CodeRegression)][-1:]:
            features = _features(training.codes, linear.reading, linear.categories)
            if ranges := fit_ranges(features, training.target, training.n_fit):
                yield cls(linear.reading, linear.categories, ranges)

    def logits(self, codes: Codes) -> Floats:
        return self.ranges.logits(_features(codes, self.reading, self.categories))


def _features(codes: Codes, reading: FittedReading | None, categories: Categories | None) -> Any:
    levels = codes.values if reading is None else reading(codes.values)
    return levels if categories is None else categories(levels)
