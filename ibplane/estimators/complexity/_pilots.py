"""Trials on a few rows and columns, which rule out readings of a wide code cheaply."""

from typing import Any

import numpy as np

from ibplane.estimators.codes._readings import Reading, depth_of, readings, spread_over
from ibplane.estimators.complexity._autoregression import autoregressive_log_probability

MARGIN = 3.0  # nats on all validation rows by which a model must beat a simpler one
_PILOT_BITS = 128
_PILOT_ROWS = 4000, 400  # to fit and to compare
_TIED, _PLAUSIBLE = 1.001, 1.005  # times the shortest length in the pilot


def _pilot(values: Any, n_fit: int, n_validation: int) -> tuple[Any, int]:
    """Some columns of some rows, on which to compare models cheaply, and how many rows are to fit."""
    fit = spread_over(values[:n_fit], _PILOT_ROWS[0])
    rows = np.vstack([fit, spread_over(values[n_fit : n_fit + n_validation], _PILOT_ROWS[1])])
    first = np.argmax(fit.max(axis=0) > fit.min(axis=0)) // 8 * 8
    return rows[:, first : first + -(-_PILOT_BITS // max(depth_of(values), 1))], len(fit)


def likely_readings(values: Any, n_fit: int, n_validation: int) -> list[Reading]:
    """The readings under which the code is about as short as under any, the best first."""
    options = readings(values)
    if len(options) == 1:
        return options
    head, fitted = _pilot(values, n_fit, n_validation)
    lengths = np.array(
        [-autoregressive_log_probability(read(head), fitted, len(head) - fitted).sum() for read in options]
    )
    best = int(np.argmax(lengths <= _TIED * lengths.min()))  # wider fields cost less time
    limit = np.inf if values.shape[1] * depth_of(values) <= _PILOT_BITS else _PLAUSIBLE * lengths.min()
    return [options[best], *(read for at, read in enumerate(options) if at != best and lengths[at] <= limit)]
