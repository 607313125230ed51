"""One fold, fitted in the same way for an analysis and for a `Predictor`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ibplane._options import Options
from ibplane._samples import Fold, Labelled, Samples, Target
from ibplane._types import Longs
from ibplane.estimators import DECODER_ROWS


@dataclass(frozen=True, eq=False)
class FoldRows:
    """The rows of a fold that are coded: fitting, validation and test rows, in that order."""

    rows: Longs
    target: Target
    n_fit: int
    n_validation: int

    @classmethod
    def of(cls, fold: Fold, data: Labelled, rng: np.random.Generator) -> Self:
        few = fold.thinned(*DECODER_ROWS, rng)
        rows = np.concatenate([few.fit, few.validation, few.test])
        return cls(
            rows,
            data.target.fitted_on(np.concatenate([fold.fit, fold.validation])).take(rows),
            len(few.fit),
            len(few.validation),
        )
