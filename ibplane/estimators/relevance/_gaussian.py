"""The decoder that takes each class's ordered levels for a Gaussian."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from ibplane._learning import Discriminant, discriminants
from ibplane._types import Floats
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.codes._readings import dense
from ibplane.estimators.relevance._protocol import Decoder, Training

_MOST_COLUMNS = 512  # time grows with their cube
_ROUNDING = 1 / 12  # the variance within a level


@dataclass(frozen=True, eq=False)
class GaussianDecoder:
    name: ClassVar[str] = "gaussian"
    model: Discriminant

    @classmethod
    def fit(cls, training: Training, earlier: Sequence[Decoder]) -> Iterator[Self]:
        if training.flexible and (values := training.codes.values).shape[1] <= _MOST_COLUMNS:
            fitting = dense(values[: training.n_fit]), training.fitting_labels
            yield from map(cls, discriminants(*fitting, training.prior, _ROUNDING))

    def logits(self, codes: Codes) -> Floats:
        return self.model.logits(dense(codes.values))
