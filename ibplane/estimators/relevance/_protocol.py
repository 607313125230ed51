"""What a decoder is, and what it learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

from ibplane._learning import Calibration, Probe, Spread, calibrate, fit_probe, smoothed_prior
from ibplane._samples import Target
from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import AS_THEY_STAND, FittedReading, Levels, Reading, dense


@dataclass(frozen=True, eq=False)
class Training:
    """Codes with their labels: the fitting rows, and then the validation rows."""

    codes: Codes
    target: Target
    n_fit: int
    readings: list[Reading]  # the likely ones; none where the code's columns are plain categories
    flexible: bool  # whether non-linear decoders are worth their time
    idle_trees: int | None = None  # as in `boost`
    shaped: bool = True  # whether a model of any shape is, for a numeric label

    @property
    def fitting_labels(self) -> Longs:
        return self.target.labels[: self.n_fit]

    @property
    def validation_labels(self) -> Longs:
        return self.target.labels[self.n_fit :]

    @cached_property
    def prior(self) -> Floats:
        return smoothed_prior(self.target.labels, self.target.n_classes)

    @cached_property
    def levels(self) -> tuple[FittedReading, Levels]:
        """The code under its likeliest reading, which several decoders share."""
        return (*self.readings, AS_THEY_STAND)[0].fit(dense(self.codes.values))

    def probe(self, features: object) -> Probe:
        """A linear model of features of all these rows, whose ridge the validation rows choose."""
        return fit_probe(features, self.target, self.n_fit)

    def calibrate(self, logits: list[Floats]) -> Calibration | Spread:
        """The weights that make the validation rows likeliest, from each model's logits of those rows."""
        return calibrate(logits, self.validation_labels, self.prior, hedge=0)


class Decoder(Protocol):
    """A model of the label given the code.

    It is a dataclass whose fields are arrays, numbers or other such dataclasses, and it is stored as those.
    """

    name: ClassVar[str]  # in a saved file

    @classmethod
    def fit(cls, training: Training, earlier: Sequence["Decoder"]) -> Iterable["Decoder"]:
        """Each way in which this decoder suits the code, fitted; none if it does not suit.

        `earlier` are the decoders fitted so far. The validation rows may tune, but must not teach.
        """

    def logits(self, codes: Codes) -> Floats:
        """ln p(y|t), up to a constant in each row, of any codes of the same scheme and size.

        Where the target has `scores`, it may give one column instead: the predicted score.
        """
