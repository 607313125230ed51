"""One fold, fitted in the same way for an analysis and for a `Predictor`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane._options import Options
from ibplane._samples import Fold, Labelled, Samples, Target
from ibplane._types import Longs
from ibplane.estimators import DECODER_ROWS, fit_whole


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


@dataclass(frozen=True, eq=False)
class FoldData:
    """All that a scheme and its decoder learn from in one fold, and the test rows that they then code."""

    fitting: Samples
    fitting_target: Target
    coded: Samples
    rows: FoldRows

    @classmethod
    def of(cls, data: Labelled, fold: Fold, options: Options) -> Self:
        rows, samples = (
            FoldRows.of(fold, data, options.generator("decoder")),
            data.samples.fitted_on(fold.fit),
        )
        return cls(samples.take(fold.fit), data.target.take(fold.fit), samples.take(rows.rows), rows)

    def whole(self) -> Any:
        """The decoder of the unquantised vectors, which also shows whether codes need flexible decoders."""
        known = np.arange(self.rows.n_fit + self.rows.n_validation)
        vectors = self.coded.take(known).views()["vectors"].plain()
        return fit_whole(vectors, self.rows.target.take(known), self.rows.n_fit)
