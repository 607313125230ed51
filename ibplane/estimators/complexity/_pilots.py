"""Trials on a few rows and columns, which rule out readings and models of a wide code cheaply."""

from typing import Any

import numpy as np

from ibplane.estimators.codes._readings import Reading, as_levels, dense, depth_of, readings, spread_over
from ibplane.estimators.complexity._autoregression import autoregressive_log_probability
from ibplane.estimators.complexity._chow_liu import forest_log_probability

MARGIN = 3.0  # nats on all validation rows by which a model must beat a simpler one
_PILOT_BITS = 128
_PILOT_ROWS = 4000, 400  # to fit and to compare
_TIED, _PLAUSIBLE = 1.001, 1.005  # times the shortest length in the pilot
_PILOT_COLUMNS = 64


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


def regression_share(values: Any, n_fit: int, n_validation: int, rows: int) -> float:
    """The regression's code length over the forest's, on the columns most often set."""
    picked = np.append(
        spread_over(np.arange(n_fit), rows), n_fit + spread_over(np.arange(n_validation), rows // 6)
    )
    sample, fitted = values[picked], min(rows, n_fit)
    columns = np.sort(np.argsort(-np.ravel((sample != 0).sum(axis=0)), kind="stable")[:_PILOT_COLUMNS])
    head = as_levels(dense(sample[:, columns]))
    regressed = autoregressive_log_probability(head, fitted, len(head) - fitted).sum()
    return (regressed - MARGIN) / (forest_log_probability(head, fitted).sum() - MARGIN)
