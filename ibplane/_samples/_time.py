"""Blocks of time, for dated rows whose labels resemble those of their neighbours.

A model could then score well by recognising the period of a row, which is of no use for the rows to come.
"""

import numpy as np

from ibplane._types import Floats, Longs

_FEWEST_BLOCKS = 10  # two for each of five folds
_FEWEST_RUNS = 16  # fewer give no usable correlation
# In standard errors: the resemblance that calls for blocks, and the one that shows how long it lasts. Among
# independent rows, the first is passed at some length of run in about one dataset of 500.
_CLEAR, _LASTING = 3.5, 2.0
_RUNS_IN_A_BLOCK = 8


def _resemblance(labels: Longs, run: int) -> float:
    """How alike the class shares of consecutive runs of so many rows are, in standard errors."""
    n_runs, n_classes = len(labels) // run, labels.max() + 1
    cells = np.arange(n_runs * run) // run * n_classes + labels[: n_runs * run]
    counts = np.bincount(cells, minlength=n_runs * n_classes).reshape(n_runs, n_classes)
    centred = counts - counts.mean(axis=0)
    products = (centred[:-1] * centred[1:]).sum(axis=1)
    return float(products.sum() / max(np.sqrt(products @ products), 1e-9))


def time_blocks(times: Floats, labels: Longs, units: Longs) -> Longs | None:
    """The block of each row, numbered in order of time; None if neighbours in time are not alike.

    Rows of one unit are kept together anyway, so only one row of each counts as a neighbour. Rows of one time
    share a block, and rows without a time join the first.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
    rows = shuffled[np.sort(np.unique(units[shuffled], return_index=True)[1])]
    rows = rows[np.argsort(times[rows], kind="stable")]
    runs = 2 ** np.arange((len(rows) // _FEWEST_RUNS).bit_length())
    resemblance = np.array([_resemblance(labels[rows], run) for run in runs])
    if not (resemblance > _CLEAR).any():
        return None
    count = max(len(rows) // (_RUNS_IN_A_BLOCK * runs[resemblance > _LASTING].max()), _FEWEST_BLOCKS)
    starts = np.unique(times[rows[len(rows) * np.arange(count) // count]])
    if len(starts) < _FEWEST_BLOCKS:  # a few dates are a category, and no order of time
        return None
    return np.searchsorted(starts[1:], np.nan_to_num(times, nan=-np.inf), "right")
