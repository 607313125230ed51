"""What each kind of sample must offer: models of its label, and a space for the KDE."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ibplane._samples import Target
from ibplane._types import Floats

Views = dict[str, Any]  # matrices with a row for each sample, made without labels
Model = Callable[[Views], Floats]  # to logits
# Fits on the first so many rows. It is called for the fitting rows, where the rest may tune it, and then,
# if it is kept, for all.
Learner = Callable[[int], Model]

SPACE_ROWS = 10_000  # the space's axes are fitted on at most this many samples
FALSE_FINDS = 0.05  # the chance that a test keeps any feature that tells nothing
COMPONENTS = 32


class Models(Protocol):
    name: str

    def views(self, samples: Any) -> Views: ...

    def learners(
        self, views: Views, target: Target, rng: np.random.Generator, flexible: bool
    ) -> list[Learner]:
        """The candidates for the reference's blend. `flexible` says that a linear model is not enough."""

    def space(self, samples: Any, rng: np.random.Generator) -> Floats:
        """X as a few numbers, made without labels or scheme."""
