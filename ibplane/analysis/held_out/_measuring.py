"""The one held-out loop: from the codes of a fold's rows to their losses, for schemes and layers alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._types import Floats
from ibplane.estimators import estimate_held_out
from ibplane.schemes import FoldRows


@dataclass(frozen=True, kw_only=True, eq=False)
class Losses:
    """A column for each code; a row for each test row, or one mean over the validation rows."""

    code_length: Floats
    label_loss: Floats
    correct: Floats
    validation_complexity: Floats
    validation_relevance: Floats


def measure(
    codes: Iterable[Any],
    fold: FoldRows,
    *,
    flexible: bool,
    shaped: bool = True,
    idle_trees: int | None = None,
    enough: Any = lambda _: False,
) -> Losses:
    """Fit a code model and a decoder to each code in turn, until `enough` holds of a validation estimate."""
    tests, validations = [], []
    for code in codes:
        test, validation = estimate_held_out(
            code,
            fold.target,
            fold.n_fit,
            fold.n_validation,
            flexible=flexible,
            shaped=shaped,
            idle_trees=idle_trees,
        )
        tests.append(test)
        validations.append(validation)
        if enough(validation):
            break
    return Losses(
        code_length=np.column_stack([test.code_length for test in tests]),
        label_loss=np.column_stack([test.label_loss for test in tests]),
        correct=np.column_stack([test.correct for test in tests]),
        validation_complexity=np.array([validation.complexity for validation in validations]),
        validation_relevance=np.array([validation.relevance for validation in validations]),
    )
