"""The decoders that are not linear. They are fitted only where the data are known to need them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ibplane._learning import (
    Discriminant,
    Probe,
    RankScores,
    Shape,
    Trees,
    boost,
    boost_unrepeated,
    discriminants,
    fit_shape,
)
from ibplane._types import Floats
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import FittedReading, dense
from ibplane.estimators.relevance._protocol import Decoder, Training

_MOST_COLUMNS = 4096
# A table loses about half a nat for each entry, so with this many rows for each, at most 0.015 bits.
_ROWS_PER_ENTRY = 50
_RATE = 0.3  # of boosting; XGBoost's default
_GAUSSIAN_LEVELS, _GAUSSIAN_COORDINATES = 512, 64  # the most columns; the time grows with their cube
_ROUNDING = 1 / 12  # the variance within a level


def _numbers(codes: Codes, reading: FittedReading | None) -> Any:
    """The vectors that the code decodes to, or else its levels."""
    return dense(codes.vectors) if reading is None else reading(codes.values)


def _read(training: Training) -> Iterator[tuple[FittedReading | None, Any]]:
    """The reading and the numbers of `_numbers`, if a flexible decoder could find more than a table."""
    codes = training.codes
    entries = (codes.ids.max() + 1) * (training.target.n_classes - 1)
    source = codes.values if codes.vectors is None else codes.vectors
    if (
        not training.flexible
        or entries * _ROWS_PER_ENTRY <= training.n_fit
        or source.shape[1] > _MOST_COLUMNS
    ):
        return
    fitted, numbers = training.levels if codes.vectors is None else (None, dense(source))
    if numbers.shape[1]:
        yield fitted, numbers


@dataclass(frozen=True, eq=False)
class RankProbe:
    """Logistic regression on normal scores, for columns that are skewed or hold wild values."""

    name: ClassVar[str] = "rank-probe"
    reading: FittedReading | None
    scores: RankScores
    probe: Probe

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        for reading, numbers in _read(training):
            if scores := RankScores.of(numbers):
                yield cls(reading, scores, training.probe(scores(numbers)))

    def logits(self, codes: Codes) -> Floats:
        return self.probe.logits(self.scores(_numbers(codes, self.reading)))


@dataclass(frozen=True, eq=False)
class GaussianDecoder:
    """Takes each class for a Gaussian, and so sees classes that differ in spread or in correlation."""

    name: ClassVar[str] = "gaussian"
    reading: FittedReading | None
    model: Discriminant

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        for reading, numbers in _read(training) if not training.target.ordered else ():
            if numbers.shape[1] <= (_GAUSSIAN_LEVELS if reading else _GAUSSIAN_COORDINATES):
                fitting = numbers[: training.n_fit], training.fitting_labels, training.prior
                yield from (
                    cls(reading, model) for model in discriminants(*fitting, _ROUNDING if reading else None)
                )

    def logits(self, codes: Codes) -> Floats:
        return self.model.logits(_numbers(codes, self.reading))


@dataclass(frozen=True, eq=False)
class TreeDecoder:
    """Boosted trees that learn what the best earlier decoder misses, and so stop early if that is nothing."""

    name: ClassVar[str] = "trees"
    reading: FittedReading | None
    trees: Trees

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        for reading, numbers in _read(training):
            linear = [one for one in earlier if not isinstance(one, GaussianDecoder)]
            logits = [one.logits(training.codes) for one in linear]
            calibrations = [training.calibrate([one[training.n_fit :]]) for one in logits]
            best = int(np.argmax([one.log_likelihood for one in calibrations]))
            base = calibrations[best].logits([logits[best]])
            trees = boost(
                numbers, training.target, training.n_fit, rate=_RATE, base=base, idle=training.idle_trees
            )
            if len(trees.links):
                yield cls(reading, trees)
            if unrepeated := boost_unrepeated(numbers, training.target, training.n_fit, rate=_RATE):
                yield cls(reading, unrepeated)

    def logits(self, codes: Codes) -> Floats:
        return self.trees.logits(_numbers(codes, self.reading))


@dataclass(frozen=True, eq=False)
class ShapeDecoder:
    """A Gaussian mixture, for a number that changes in spread, has branches, or is often one value."""

    name: ClassVar[str] = "shape"
    reading: FittedReading | None
    shape: Shape

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        # A code that decodes to two coordinates, such as a mean and a spread, is quick to fit in any case.
        vectors = training.codes.vectors
        wanted = training.shaped or (vectors is not None and vectors.shape[1] <= 2)
        for reading, numbers in _read(training) if training.target.ordered and wanted else ():
            if shape := fit_shape(numbers, training.target, training.n_fit):
                yield cls(reading, shape)

    def logits(self, codes: Codes) -> Floats:
        return self.shape.logits(_numbers(codes, self.reading))
